//! Tables as people save them.

use std::fmt::Write;

use msino_io::{Reading, Table, write_atomically};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::support::{assert_close, assert_refused, gzip, samples, table, with_file};

const CLEAN: &str = "lat,lon,u\n10.5,-20.25,1.5\n-30,40,\n5,6,2e-3\n";

#[test]
fn every_dialect_gives_the_clean_result() {
    let utf16 = format!("\u{feff}{}", CLEAN.replace(',', "\t"));
    let mut files = vec![
        gzip(CLEAN.as_bytes()),
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        b"site,lat,lon,u\nZ\xfcrich,10.5,-20.25,1.5\nb,-30,40,\nc,5,6,2e-3\n".to_vec(),
    ];
    let texts: [&str; _] = [
        &CLEAN.replace(',', ";"),
        &CLEAN.replace(',', "\t"),
        &CLEAN.replace(',', "|"),
        &CLEAN.replace(',', " , "),
        &CLEAN.replace(',', ";").replace('.', ","),
        &CLEAN.replace('\n', "\r\n"),
        &CLEAN.replace('\n', "\r"),
        &CLEAN.replace('\n', "\n\n,,\n  \n"),
        &CLEAN.replace('\n', ",,\n"),
        &CLEAN.replace("-20", "\u{2212}20"),
        &CLEAN.replace("40,", "40,#N/A"),
        &CLEAN.replace("u\n", "u\ndegrees_north,degrees_east,m/s2\n"),
        &CLEAN.replace("\n5", "\n# a remark\n5"),
        &CLEAN.replace("lat,lon", "Latitude,LONGITUDE"),
        CLEAN.trim_end(),
        &format!("\u{feff}{CLEAN}"),
        &format!("# {CLEAN}"),
        &format!("sep=,\n{CLEAN}"),
        &format!("Heights by lat lon\nStations, north, 2024\n,,\n{CLEAN}"),
        "# lat lon u\n 10.5  -20.25   1.5\n-30     40      NaN\n  5      6      2e-3\n",
        ",lat,lon,u\n7,10.5,-20.25,1.5\n0,-30,40,\n3,5,6,2e-3\n",
        "No.,lat,lon,u\n1,10.5,-20.25,1.5\n2,-30,40,\n3,5,6,2e-3\n",
        "\"\",\"lat\",\"lon\",\"u\"\n\"1\",\"10,5\",\"-20,25\",\"1,5\"\n\"2\",-30,40,NA\n\"3\",5,6,2e-3\n",
        "u,note,lon,lat\n1.5,\"two\nlines, \"\"quoted\"\"\",-20.25,10.5\n,x,40,-30\n2e-3,5\" pipe,6,5\n",
    ];
    files.extend(texts.map(Vec::from));
    let clean = samples(CLEAN, &Reading::default()).unwrap().0;
    assert_eq!(clean.values, [1.5, 0.002]);
    for file in files {
        println!("{:?}", String::from_utf8_lossy(&file));
        let found = samples(&file, &Reading::default()).unwrap().0;
        assert_eq!((&found.points, &found.values), (&clean.points, &clean.values));
    }
}

#[test]
fn faults_name_the_file_line_and_cause() {
    let cases: [(&str, &[&str]); _] = [
        ("", &["empty"]),
        ("lat,lon,u\n", &["line 1", "no rows"]),
        ("1,2,3\n4,5,6\n", &["no header"]),
        ("lat,lon,u\n1,2,3\n4,5\n", &["line 3", "3 columns", "has 2"]),
        ("lat,lon,u\n1,5,2,5,3,5\n", &["line 2", "quotes"]),
        ("lat,lon,lat\n1,2,3\n", &["line 1", "two columns", "`lat`"]),
        ("Title\r\n\r\nlat,lon,u\r\n\r\n1,2,3\r\n\r\n4,5,oops\r\n", &["line 7", "`u`", "`oops`"]),
        ("lat,lon,u\r1,2,3\r\r4,5,oops\r", &["line 4"]),
        ("lat,lon,u,note\n1,2,3,\"a\nb\"\n4,5N,6,c\n", &["line 4", "`5N`"]),
        ("lat,lon,u,note\n1,2,3,\"open\n4,5,6,c\n", &["line 2", "never closed"]),
        ("lat,lon,u\n1,2,3 K\n", &["line 2", "`3 K`"]),
        ("lat,lon,u\n1.5,2,\"1,234\"\n", &["line 2", "`1,234`", "thousands"]),
        ("lat;lon;u\n1,5;2;1.234\n", &["line 2", "`1.234`", "thousands"]),
        ("lat;lon;u\n1;2;0,5\n3;4;1.234\n", &["line 3", "points and commas"]),
        ("lat,lon,u\n1,2,inf\n", &["line 2", "infinite"]),
        ("lat,lon,u\n1,2,3\nTotal,,3\n", &["line 3", "`Total`"]),
        ("site,lat,lon,u\na,1,2,3\nb,1,2,3\nTotal,2,4,6\n", &["line 4", "`Total`"]),
        ("lat,lon,u\n1,2,\n", &["`u` holds no numbers"]),
        ("PK\x03\x04", &["Spreadsheet"]),
        ("\x01\0\x02\0", &["not a text table"]),
    ];
    for (text, words) in cases {
        assert_refused(samples(text, &Reading::default()), &[words, &["data.csv"]].concat());
    }
    assert_refused(Table::read("no-such-file.csv"), &["no-such-file.csv"]);
}

#[test]
fn long_tables_keep_their_order_lines_and_groups() {
    const ROWS: usize = 700_000;
    let mut text = "x1;u;site\r\n".to_owned();
    for row in 0..ROWS {
        write!(text, "{row};{row},5;site {}\r\n\r\n", row % 7).unwrap();
    }
    assert!(text.len() > 16 << 20, "the file must be large enough to be mapped");
    let reading = Reading { group: Some("site".into()), ..crate::support::on(msino_io::On::Euclidean) };
    let found = samples(&text, &reading).unwrap().0;
    assert!(found.values.iter().copied().eq((0..ROWS).map(|row| row as f64 + 0.5)));
    assert!(found.groups.unwrap().into_iter().eq((0..ROWS as u64).map(|row| row % 7)));
    let line = format!("line {}", 2 * ROWS + 2);
    assert_refused(samples(format!("{text}1;bad;a"), &reading), &[&line, "`bad`"]);
    assert_refused(samples(format!("{text};1;a"), &reading), &[&line, "`x1` is missing"]);
}

#[test]
fn quoted_line_breaks_may_cross_blocks() {
    let row = format!("1,\"{}\",2\n", "3,4,5\n".repeat(99));
    let text = format!("x,note,u\n{}", row.repeat(2000));
    assert_eq!(table(&text).unwrap().column("u").unwrap(), [2.0; 2000]);
    assert_refused(table(format!("{text}1,2")), &["line 200002"]);
}

#[test]
fn numbers_round_as_the_standard_library_rounds_them() {
    let mut rng = StdRng::seed_from_u64(7);
    let digits = |rng: &mut StdRng, least| -> String {
        (0..rng.random_range(least..13)).map(|_| rng.random_range('0'..='9')).collect()
    };
    let mut cells: Vec<_> = (0..50_000)
        .map(|row| format!("{}{}.{}", ["", "-"][row % 2], digits(&mut rng, 0), digits(&mut rng, 1)))
        .collect();
    cells.extend(["9007199254740993", "18446744073709551617", "-0", "5.", "+1.5", "1e3"].map(String::from));
    let expected: Vec<f64> = cells.iter().map(|cell| cell.parse().unwrap()).collect();
    let text = format!("x;u\n1;{}", cells.join("\n1;"));
    for text in [text.replace('.', ","), text] {
        assert_close(table(text).unwrap().column("u").unwrap(), &expected, 0.0);
    }
    assert_eq!(table("vertex;u\n7;2,125\n").unwrap().column("u").unwrap(), [2.125]);
}

#[test]
fn written_tables_read_back_exactly() {
    let mut rng = StdRng::seed_from_u64(1);
    let mut numbers: Vec<f64> = (0..10_000).map(|_| f64::from_bits(rng.random())).collect();
    numbers.extend([f64::NAN, 0.0, 3.0, 1e16, 1.234, f64::MIN_POSITIVE]);
    let name = "a, \"b\"";
    let written = Table::from_columns([("x", numbers.clone()), (name, vec![1.234; numbers.len()])]).unwrap();
    let mut text = Vec::new();
    written.write_csv(&mut text).unwrap();
    let read = table(text).unwrap();
    assert_eq!(read.names(), ["x", name]);
    assert_close(read.column("x").unwrap(), &numbers, 0.0);
    assert_eq!(read.column(name), written.column(name));
}

#[test]
fn columns_must_differ_in_name_and_agree_in_length() {
    assert_refused(Table::from_columns([("a", vec![1.0]), ("a", vec![2.0])]), &["two columns"]);
    assert_refused(Table::from_columns([("a", vec![1.0]), ("b", vec![])]), &["`b` has 0 rows"]);
}

#[test]
fn a_failed_write_leaves_the_old_file_and_nothing_else() {
    with_file("model", "old", |path| {
        let failed = write_atomically(path, |out| {
            out.write_all(&[0; 100_000])?;
            Err(std::io::Error::other("disk full"))
        });
        assert_refused(failed, &["model", "disk full"]);
        assert_eq!(std::fs::read(path).unwrap(), b"old");
        assert_eq!(std::fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
        write_atomically(path, |out| out.write_all(b"new")).unwrap();
        assert_eq!(std::fs::read(path).unwrap(), b"new");
    });
}

#[test]
fn commented_rows_are_skipped_but_ids_and_colours_are_data() {
    for text in [
        "site,x,u\na,1,1\n#b,5,99\n# c,6,99\nd,2,2\n",
        "x,u\n#5,99\n1,1\n2,2\n#6,99\n",
        "x u\n1 1\n#5 99\n#6 99\n2 2\n",
    ] {
        let table = table(text).unwrap();
        assert!(["x", "u"].iter().all(|name| table.column(name).unwrap() == [1.0, 2.0]), "{text}");
        assert!(table.notes().iter().any(|note| note.contains("skipped 2 rows")));
    }
    for [first, second] in
        [["#ff0000", "#00ff00"], ["#1", ""], ["#N/A", "5"], ["\"#1\"", "b"], ["#REF!", "b"]]
    {
        let text = format!("id,x,u\n{first},0,1\n{second},0,2\n");
        assert_eq!(table(text).unwrap().column("u").unwrap(), [1.0, 2.0], "{first}");
    }
    assert_refused(table("id,x,u\n#1,0,1\n#2,0,2\nc,0,3\n"), &["2 rows start with `#`"]);
}

#[test]
fn a_second_header_drops_no_data() {
    let later = format!("lat,lon,u,site\n{}", "4,5,6,a\n".repeat(5));
    for rows in [1, 2, 150] {
        let text = format!("lat,lon,u\n{}{later}", "1,2,3\n".repeat(rows));
        assert_refused(table(text), &[&format!("lines 1 and {}", rows + 2)]);
    }
    assert_eq!(table(format!("lat,lon\n47,8\n\n{later}")).unwrap().len(), 5);
}

#[test]
fn thousands_are_not_taken_for_decimals() {
    for text in [
        "lat;lon;u\n1;2;987\n3;4;1.004\n",
        "lat;lon;u\n1;2;987\n3;4;1,004\n",
        "lat;lon;u\n1;2;\n3;4;1.004\n",
        "lat\tlon\tu\n1\t2\t987\n3\t4\t1.004\n",
    ] {
        assert_refused(samples(text, &Reading::default()), &["line 3", "thousands"]);
    }
    for text in ["lat;lon;u\n1.125;2;987\n3;4;1.004\n", "x;u\n0.5;987\n3;1.004\n"] {
        for text in [text, &text.replace('.', ",")] {
            assert_eq!(table(text).unwrap().column("u").unwrap(), [987.0, 1.004]);
        }
    }
}
