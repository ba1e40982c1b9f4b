//! Values at the vertices, from GIFTI and FreeSurfer files.

use std::sync::Arc;

use msino_geometry::Surface;
use msino_io::{On, Result, Samples, Table, read_table};

use crate::fixtures::{Array, TRIANGLES, VALUES, VERTICES, gifti, meshes, morphometry, overlay};
use crate::support::{assert_refused, gzip, on, with_file};

fn read(name: &str, bytes: impl AsRef<[u8]>) -> Result<Table> {
    with_file(name, bytes, |path| read_table(path))
}

fn on_mesh(table: &Table) -> Result<(Samples, Vec<String>)> {
    let surface = Surface::new(VERTICES.into(), TRIANGLES.into()).unwrap();
    Samples::from_table(table, &on(On::Surface(Arc::new(surface))))
}

#[test]
fn thickness_loses_its_zeros_in_every_format_and_nothing_else_does() {
    let shape = gifti(&[Array::new("SHAPE", &VALUES)]);
    for (extension, bytes) in
        [("", morphometry(&VALUES)), (".mgz", gzip(&overlay(&VALUES))), (".gii", shape.into())]
    {
        let curvature = on_mesh(&read(&format!("lh.curv{extension}"), &bytes).unwrap()).unwrap().0;
        assert_eq!(curvature.values, VALUES);
        let (thickness, lines) =
            on_mesh(&read(&format!("lh.thickness{extension}"), &bytes).unwrap()).unwrap();
        assert_eq!(thickness.values, [2.5, -1.0, 3.25]);
        assert_eq!(thickness.points, curvature.select(&[0, 2, 3]).points);
        assert!(lines.iter().any(|line| line.contains("2 zeros") && line.contains("medial wall")));
    }
}

#[test]
fn a_file_of_another_length_is_refused() {
    for count in [4, 6] {
        let table = read("lh.curv", morphometry(&vec![1.0; count])).unwrap();
        assert_refused(on_mesh(&table), &["lh.curv", &format!("{count} vertices"), "has 5"]);
    }
    let uneven = gifti(&[Array::new("NONE", &VALUES), Array::new("NONE", &[1.0])]);
    assert_refused(read("a.gii", uneven), &["array 2"]);
}

#[test]
fn values_of_the_other_hemisphere_are_refused() {
    let (name, bytes) = meshes().into_iter().find(|(name, _)| *name == "lh.white").unwrap();
    let left = on(with_file(name, bytes, |path| On::parse(path.to_str().unwrap()).unwrap()));
    let on_left = |name, bytes: Vec<u8>| Samples::from_table(&read(name, bytes).unwrap(), &left);
    let shape = gifti(&[Array::new("SHAPE", &VALUES)]);
    let entry = "<MD><Name>AnatomicalStructurePrimary</Name><Value>CortexRight</Value></MD>";
    let marked = shape.replace("<MetaData/>", &format!("<MetaData>{entry}</MetaData>"));
    for (name, bytes) in [
        ("rh.curv", morphometry(&VALUES)),
        ("sub-01_hemi-R_curv.shape.gii", shape.into()),
        ("curv.gii", marked.into()),
    ] {
        assert_refused(on_left(name, bytes), &[name, "right hemisphere", "left"]);
    }
    for name in ["lh.curv", "curv", "lh.rh.curv", "bright.curv"] {
        assert_eq!(on_left(name, morphometry(&VALUES)).unwrap().0.values, VALUES);
    }
}

#[test]
fn several_arrays_and_wide_arrays_give_several_columns() {
    let wide = Array { width: 2, by_column: true, ..Array::new("NONE", &[1.0, 2.0, 3.0, 4.0]) };
    let table = read("a.func.gii", gifti(&[wide, Array::new("NONE", &[5.0, 6.0])])).unwrap();
    assert_eq!(table.names(), ["vertex", "u1", "u2", "u3"]);
    let columns = ["u1", "u2", "u3"].map(|name| table.column(name).unwrap());
    assert_eq!(columns, [[1.0, 3.0], [2.0, 4.0], [5.0, 6.0]]);
}

#[test]
fn text_with_a_row_on_each_line_is_read_by_rows() {
    let array = Array { width: 2, by_column: true, encoding: "ASCII", ..Array::new("NONE", &[0.0; 6]) };
    let file = gifti(&[array]).replace(&["0"; 6].join("\n  "), "1 2\n3 4\n5 6");
    assert_eq!(read("a.gii", file).unwrap().column("u1").unwrap(), [1.0, 3.0, 5.0]);
}

#[test]
fn node_indices_make_a_file_sparse() {
    let sparse = gifti(&[Array::new("NODE_INDEX", &[4.0, 1.0]), Array::new("SHAPE", &[7.0, 8.0])]);
    let samples = on_mesh(&read("a.gii", sparse).unwrap()).unwrap().0;
    assert_eq!((samples.points[0], samples.points[6], samples.values), (4.0, 1.0, vec![7.0, 8.0]));
}

#[test]
fn external_data_is_read_from_the_same_folder() {
    let array = Array { encoding: "ExternalFileBinary", big: true, ..Array::new("SHAPE", &VALUES) };
    with_file("a.gii", gifti(&[array]), |path| {
        assert_refused(read_table(path), &["a&b.dat"]);
        std::fs::write(path.with_file_name("a&b.dat"), morphometry(&VALUES)).unwrap();
        assert_eq!(read_table(path).unwrap().column("u").unwrap(), VALUES);
    });
}
