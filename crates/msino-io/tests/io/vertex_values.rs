//! Values at the vertices, from GIFTI and FreeSurfer files.

use std::sync::Arc;

use msino_geometry::{Surface, SurfacePoint};
use msino_io::{FileOptions, Hemisphere, On, Reading, Result, Samples, Table, read_table};

use crate::fixtures::{Array, TRIANGLES, VALUES, VERTICES, gifti, meshes, morphometry, overlay};
use crate::support::{assert_close, assert_refused, gzip, on, with_file};

fn read(name: &str, bytes: impl AsRef<[u8]>) -> Result<Table> {
    with_file(name, bytes, |path| read_table(path))
}

fn text_list() -> String {
    VALUES.map(|value| format!("{value}\n")).concat()
}

fn on_mesh(table: &Table) -> Result<(Samples, Vec<String>)> {
    let surface = Surface::new(VERTICES.into(), TRIANGLES.into()).unwrap();
    Samples::from_table(table, &on(On::Surface(Arc::new(surface))))
}

#[test]
fn thickness_loses_its_zeros_in_every_format_and_nothing_else_does() {
    let shape = gifti(&[Array::new("SHAPE", &VALUES)]);
    for (extension, bytes) in [
        ("", morphometry(&VALUES)),
        (".mgz", gzip(&overlay(&VALUES))),
        (".gii", shape.into()),
        (".txt", text_list().into()),
    ] {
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
        ("rh.curv.txt", text_list().into()),
        ("rh.curv.csv", "vertex,u\n0,1\n".into()),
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

#[test]
fn a_mesh_in_any_format_has_the_hemisphere_of_its_name() {
    for (name, bytes) in meshes().into_iter().filter(|(name, _)| name.starts_with("a.")) {
        let found = with_file(&format!("lh.{name}"), bytes, |path| On::parse(path.to_str().unwrap()));
        assert!(matches!(found, Ok(On::Cortex(_, Hemisphere::Left))), "{name}");
    }
}

#[test]
fn thickness_is_named_by_a_files_metadata_and_has_a_wall_only_on_a_surface() {
    let entry = "<MetaData><MD><Name>Name</Name><Value>thickness</Value></MD></MetaData><DataArray";
    let file = gifti(&[Array::new("SHAPE", &VALUES)]).replace("<DataArray", entry);
    assert_eq!(on_mesh(&read("a.gii", file).unwrap()).unwrap().0.values, [2.5, -1.0, 3.25]);
    let mut places = Table::from_columns([("lat", vec![0.0; 5]), ("lon", vec![0.0; 5])]).unwrap();
    places.join(read("ice_thickness.txt", text_list()).unwrap()).unwrap();
    assert_eq!(Samples::from_table(&places, &Reading::default()).unwrap().0.values, VALUES);
}

#[test]
fn a_gifti_mesh_with_values_keeps_its_positions() {
    let reversed: Vec<_> = VERTICES.into_iter().rev().flatten().collect();
    let corners: Vec<_> = TRIANGLES.as_flattened().iter().map(|&corner| f64::from(4 - corner)).collect();
    let wide = |intent, numbers| Array { width: 3, ..Array::new(intent, numbers) };
    let file =
        gifti(&[wide("POINTSET", &reversed), wide("TRIANGLE", &corners), Array::new("SHAPE", &VALUES)]);
    let table = read("a.gii", &file).unwrap();
    assert_eq!(Samples::from_table(&table, &Reading::default()).unwrap().0.values, VALUES);
    let samples = on_mesh(&table).unwrap().0;
    let surface = samples.domain.surface().unwrap();
    let positions =
        samples.points.chunks(6).flat_map(|point| surface.position(&SurfacePoint::from_slice(point)));
    assert_close(&positions.collect::<Vec<_>>(), &reversed, 1e-12);
    let points = with_file("a.gii", file, |path| FileOptions::default().read_points(path)).unwrap();
    assert_eq!(points.names(), ["x", "y", "z"]);
}

#[test]
fn a_label_file_may_start_with_any_comment() {
    let table = read("lh.a.label", "#\n2\n3 0 1 0 0.0\n1 1 0 0 0.0\n").unwrap();
    assert_eq!(table.column("vertex").unwrap(), [3.0, 1.0]);
}

#[test]
fn vertices_must_not_contradict_their_positions() {
    let fit = |first: usize, lift: f64| {
        let row =
            |(vertex, [x, y, z]): (usize, &[f64; 3])| format!("{},{x},{y},{},1\n", vertex + first, z + lift);
        let rows: String = VERTICES[..4].iter().enumerate().map(row).collect();
        on_mesh(&read("a.csv", format!("vertex,x,y,z,u\n{rows}"))?)
    };
    assert!(fit(0, 0.0).is_ok() && fit(0, 9.0).is_ok());
    assert_refused(fit(1, 0.0), &["line 2", "`vertex` is 1", "vertex 0"]);
}
