//! TUM, EuRoC and KITTI files, and their labels.

use msino_io::{FileOptions, Reading, Result, Samples, Table, TrajectoryFormat};

use crate::support::{assert_close, assert_refused, table, with_file, words};

/// Each holds the identity and then a turn about z, at (1, 2, 3) and (4, 5, 6), with the labels 7 and 8.
pub const TUM: &str = "# a walk\n0.5 1 2 3 0 0 0 1 7\n1.5 4 5 6 0 0 0.6 0.8 8\n";
pub const EUROC: &str = "#timestamp [ns], p_RS_R_x [m], p_RS_R_y [m], p_RS_R_z [m], q_RS_w [], q_RS_x [], \
                         q_RS_y [], q_RS_z [], u [m s^-1]\r\n5,1,2,3,1,0,0,0,7\r\n15,4,5,6,0.8,0,0,0.6,8\r\n";
pub const KITTI: &str = "1 0 0 1 0 1 0 2 0 0 1 3 7\n0.28 -0.96 0 4 0.96 0.28 0 5 0 0 1 6 8\n";

fn read(name: &str, text: &str, trajectory: Option<TrajectoryFormat>) -> Result<Table> {
    with_file(name, text, |path| FileOptions { trajectory, ..FileOptions::default() }.read_table(path))
}

fn samples(table: &Table) -> Samples {
    Samples::from_table(table, &Reading::default()).unwrap().0
}

#[test]
fn every_layout_gives_the_same_poses() {
    let expected = samples(&table("r11,r12,r13,r21,r22,r23,r31,r32,r33,tx,ty,tz,u\n1,0,0,0,1,0,0,0,1,1,2,3,7\n0.28,-0.96,0,0.96,0.28,0,0,0,1,4,5,6,8\n").unwrap());
    let headless_euroc = EUROC.split_once('\n').unwrap().1;
    for (name, text, format) in [
        ("a.txt", TUM, Some(TrajectoryFormat::Tum)),
        ("a.tum", TUM, None),
        ("a.txt", &TUM.replace("a walk", "timestamp tx ty tz qx qy qz qw u"), None),
        ("a.txt", &TUM.replace("a walk", "timestamp x y z qx qy qz qw u"), None),
        ("a.csv", EUROC, None),
        ("a.csv", headless_euroc, Some(TrajectoryFormat::Euroc)),
        ("a.txt", KITTI, None),
    ] {
        let table = read(name, text, format).unwrap();
        let found = samples(&table);
        assert!(table.is_trajectory() && found.names == ["u"] && found.values == [7.0, 8.0], "{text}");
        assert_close(&found.points, &expected.points, 1e-12);
    }
}

#[test]
fn the_order_of_a_quaternion_is_never_guessed() {
    assert_refused(read("a.txt", TUM, None), &["--format tum", "--format euroc"]);
    assert_refused(read("a.csv", EUROC, Some(TrajectoryFormat::Tum)), &["`qw`", "contradicts"]);
    assert_refused(read("a.txt", TUM, Some(TrajectoryFormat::Kitti)), &["too few"]);
    assert_refused(read("a.txt", &KITTI.replace('0', "9"), None), &["no header"]);
    assert_refused(read("a.tum", &format!("{TUM}2.5 1 2\n"), None), &["line 4"]);
}

fn walk(rows: usize) -> Table {
    let lines: String = (0..rows).map(|row| format!("{row} {row} 0 0 0 0 0 1 {}\n", row % 2)).collect();
    read("a.tum", &lines, None).unwrap()
}

#[test]
fn samples_are_grouped_in_contiguous_blocks() {
    let groups = samples(&walk(320)).groups.unwrap();
    assert!(groups.is_sorted() && groups.chunk_by(|a, b| a == b).all(|block| block.len() == 10));
    let by_hand = Reading { group: Some("u".into()), values: words("timestamp"), ..Reading::default() };
    assert_eq!(Samples::from_table(&walk(4), &by_hand).unwrap().0.groups.unwrap(), [0, 1, 0, 1]);
}

#[test]
fn labels_match_by_time_or_by_order() {
    let join = |text: &str| {
        let mut poses = walk(5);
        poses.join(table(text)?).map(|()| (poses.column("cost").unwrap().to_vec(), samples(&poses).names))
    };
    let (sparse, names) = join("timestamp,cost\n0.9,1\n3.2,3\n9,9\n").unwrap();
    assert_close(&sparse, &[f64::NAN, 1.0, f64::NAN, 3.0, f64::NAN], 0.0);
    assert_eq!(names, ["cost"]);
    let dense: String = (0..20).map(|step| format!("{},{step}\n", 0.25 * f64::from(step) + 0.01)).collect();
    assert_eq!(join(&format!("time,cost\n{dense}")).unwrap().0, [0.0, 4.0, 8.0, 12.0, 16.0]);
    assert_eq!(join("cost\n5\n6\n7\n8\n9\n").unwrap().0, [5.0, 6.0, 7.0, 8.0, 9.0]);

    assert_refused(join("cost\n5\n6\n"), &["data.csv", "2 rows", "5 points"]);
    assert_refused(join("timestamp,cost\n1e9,1\n2e9,1\n"), &["1000000000 to", "0 to 4"]);
    assert_refused(join("timestamp,cost\n2,1\n1,1\n"), &["line 3", "backwards"]);
    assert_refused(join("timestamp,cost\n1,1\n2,1o\n"), &["line 3", "1o"]);
    assert_refused(join("timestamp,u\n1,1\n"), &["both files", "`u`"]);
}

#[test]
fn a_stated_order_is_never_overridden() {
    let rows = TUM.split_once('\n').unwrap().1;
    let named = |trajectory| {
        let columns = words("timestamp tx ty tz qw qx qy qz u");
        with_file("a.tum", rows, |path| {
            FileOptions { columns, trajectory, ..FileOptions::default() }.read_table(path)
        })
    };
    assert_eq!(named(None).unwrap().column("qz").unwrap(), [1.0, 0.8]);
    assert_refused(named(Some(TrajectoryFormat::Tum)), &["contradicts"]);
    for parts in ["q_w q_x q_y q_z", "rot.W rot.X rot.Y rot.Z", "w_q x_q y_q z_q"] {
        let text = format!("timestamp p_x p_y p_z {parts} u\n{rows}");
        assert_refused(read("a.txt", &text, Some(TrajectoryFormat::Tum)), &["contradicts"]);
        assert!(read("a.txt", &text, Some(TrajectoryFormat::Euroc)).is_ok());
    }
}
