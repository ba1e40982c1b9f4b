//! Rows left out by a mask.

use msino_io::{On, Reading, Result, Samples, Table};

use crate::arrays::{npy, small_mesh};
use crate::fixtures::morphometry;
use crate::netcdf::File;
use crate::support::{assert_refused, on, table, with_file};

pub const LABEL: &str = "#!ascii label  , from subject a vox2ras=TkReg\n2\n3 0 1 0 0.0\n1 1 0 0 0.0\n";

fn masked(data: (&str, &[u8]), mask: (&str, &[u8]), reading: &Reading) -> Result<Vec<f64>> {
    let [table, mask] = [data, mask].map(|(name, bytes)| with_file(name, bytes, |path| Table::read(path)));
    let mut table = table?;
    table.mask(&mask?, None)?;
    Ok(Samples::from_table(&table, reading)?.0.values)
}

#[test]
fn every_form_of_mask_keeps_the_same_vertices() {
    let (values, reading) = (morphometry(&[10.0, 11.0, 12.0, 13.0, 14.0]), on(On::Surface(small_mesh())));
    let masks: [(&str, Vec<u8>); _] = [
        ("lh.cortex.label", LABEL.into()),
        ("a.npy", npy("'|b1'", "(5,)", &[0, 1, 0, 1, 0])),
        ("lh.mask", morphometry(&[0.0, 2.0, f64::NAN, -1.0, 0.0])),
        ("a.txt", "0\n1\n0\n1\n0\n".into()),
        ("a.csv", "vertex,keep\n3,1\n2,0\n1,1\n".into()),
        ("a.csv", "vertex\n3\n1\n".into()),
    ];
    for (name, mask) in &masks {
        assert_eq!(masked(("lh.curv", &values), (name, mask), &reading).unwrap(), [11.0, 13.0], "{name}");
        let shuffled = b"vertex,u\n4,14\n3,13\n0,10\n";
        assert_eq!(masked(("a.csv", shuffled), (name, mask), &reading).unwrap(), [13.0], "{name}");
    }
    for (name, mask, cause) in [
        ("rh.cortex.label", LABEL, "right hemisphere"),
        ("lh.cortex.label", &LABEL.replace("\n3 ", "\n5 "), "different surfaces"),
        ("lh.cortex.label", &LABEL.replace("\n2\n", "\n3\n"), "claims 3"),
        ("a.txt", "0\n1\n0\n1\n", "4 values"),
        ("a.txt", "0\n0\n0\n0\n0\n", "no row"),
        ("a.csv", "vertex,a,b\n1,1,1\n", "FILE:NAME"),
    ] {
        assert_refused(masked(("lh.curv", &values), (name, mask.as_bytes()), &reading), &[name, cause]);
    }
}

#[test]
fn a_grid_takes_a_mask_of_the_same_cells() {
    let grid = |latitudes: &[f64], west: f64, numbers: &[f64]| {
        File::regular(latitudes, &[west, 0.0, 10.0], &[]).with("u", "lat lon", numbers, vec![]).bytes()
    };
    let (data, flags) = (grid(&[5.0, -5.0], -10.0, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]), [0, 1, 1, 1, 0, 0]);
    let apply = |mask: &[u8]| masked(("a.nc", &data), ("mask", mask), &Reading::default());
    assert_eq!(apply(&grid(&[5.0, -5.0], 350.0, &flags.map(f64::from))).unwrap(), [2.0, 3.0, 4.0]);
    assert_eq!(apply(&npy("'|u1'", "(2, 3)", &flags)).unwrap(), [2.0, 3.0, 4.0]);
    assert_refused(apply(&grid(&[-5.0, 5.0], -10.0, &flags.map(f64::from))), &["`lat` is -5"]);
    assert_refused(apply(&npy("'|u1'", "(3, 2)", &flags)), &["one column"]);
}

#[test]
fn places_are_compared_under_any_of_their_names() {
    let data = "latitude,lng,u\n1,2,7\n3,4,8\n";
    let apply =
        |mask: &str| masked(("a.csv", data.as_bytes()), ("b.csv", mask.as_bytes()), &Reading::default());
    let join = |labels: &str| {
        let mut points = table(data)?;
        points.join(table(labels)?).map(|()| points.names().join(","))
    };
    let (same, turned) = ("Lat,longitude,keep\n1,2,0\n3,4,1\n", "Lat,longitude,keep\n3,4,1\n1,2,0\n");
    assert_eq!(apply(same).unwrap(), [8.0]);
    assert_eq!(join(same).unwrap(), "latitude,lng,u,keep");
    assert_refused(apply(turned), &["`Lat` is 3"]);
    assert_refused(join(turned), &["`Lat` is 3"]);
}

#[test]
fn a_list_fits_the_rows_or_the_vertices() {
    let reading = on(On::Surface(small_mesh()));
    let apply =
        |data: &str, mask: &str| masked(("a.csv", data.as_bytes()), ("a.txt", mask.as_bytes()), &reading);
    assert_eq!(apply("vertex,u\n4,14\n0,10\n", "1\n0\n").unwrap(), [14.0]);
    assert_eq!(apply("vertex,u\n0,10\n1,11\n", "1\n0\n").unwrap(), [10.0]);
    assert_refused(apply("vertex,u\n1,11\n0,10\n", "1\n0\n"), &["by row or by vertex"]);
    assert_refused(apply("vertex,u\n1,11\n0,10\n", &"1\n".repeat(6)), &["6 values", "2 rows", "5 vertices"]);
}

#[test]
fn the_index_that_pandas_writes_is_no_label() {
    let join = |labels: &str| {
        let mut points = table(",lat,lon\n0,1,2\n1,3,4\n")?;
        points.join(table(labels)?)?;
        Samples::from_table(&points, &Reading::default())
    };
    assert_eq!(join(",u\n0,7\n1,8\n").unwrap().0.values, [7.0, 8.0]);
    assert_refused(join(",u\n1,8\n0,7\n"), &["different orders"]);
}
