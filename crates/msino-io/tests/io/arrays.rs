//! Values from npy arrays and PLY vertex properties.

use std::sync::Arc;

use msino_geometry::{Surface, SurfacePoint};
use msino_io::{FileOptions, On, Reading, Result, Samples, Table};

use crate::fixtures::{TRIANGLES, VALUES, VERTICES};
use crate::support::{assert_refused, fixture, on, with_file, words};

/// Version 2 of the format.
pub fn npy(kind: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': {kind}, 'fortran_order': False, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x02\x00", &(header.len() as u32).to_le_bytes()[..], header.as_bytes(), data].concat()
}

/// The small mesh, with a colour and `Depth`.
pub fn ply_with_values(is_binary: bool) -> Vec<u8> {
    let format = if is_binary { "binary_big_endian" } else { "ascii" };
    let mut bytes = format!(
        "ply\nformat {format} 1.0\nelement vertex 5\nproperty uchar red\nproperty double x\nproperty double y\n\
         property double z\nproperty double Depth\nelement face 3\nproperty list uchar int vertex_indices\nend_header\n"
    )
    .into_bytes();
    for ([x, y, z], value) in VERTICES.into_iter().zip(VALUES) {
        let binary = [&[9], [x, y, z, value].map(f64::to_be_bytes).as_flattened()].concat();
        bytes.extend(if is_binary { binary } else { format!("9 {x} {y} {z} {value}\n").into() });
    }
    for [a, b, c] in TRIANGLES {
        let binary = [&[3], [a, b, c].map(u32::to_be_bytes).as_flattened()].concat();
        bytes.extend(if is_binary { binary } else { format!("3 {a} {b} {c}\n").into() });
    }
    bytes
}

pub fn small_mesh() -> Arc<Surface> {
    Arc::new(Surface::new(VERTICES.into(), TRIANGLES.into()).unwrap())
}

fn read(bytes: Vec<u8>) -> Result<Table> {
    with_file("values", bytes, |path| Table::read(path))
}

#[test]
fn numpy_files_read_in_any_type_and_order() {
    let named = FileOptions { columns: words("lat lon Höhe"), ..FileOptions::default() };
    for table in [Table::read(fixture("structured.npy")), named.read_table(fixture("fortran.npy"))] {
        let table = table.unwrap();
        let columns = ["lat", "lon", "Höhe"].map(|name| table.column(name).unwrap());
        assert_eq!(columns, [[10.0, 30.0], [20.0, 40.0], [1.5, 2.5]]);
    }
    let matrix = read(npy("'|i1'", "(2, 2)", &[1, 2, 3, 0xff])).unwrap();
    assert_eq!(matrix.column("u2").unwrap(), [2.0, -1.0]);
}

#[test]
fn a_plain_list_holds_a_value_for_every_vertex() {
    let data = VALUES.map(f64::to_le_bytes).concat();
    let text = VALUES.map(|value| format!("{value:e}\r\n")).concat();
    let reading = on(On::Surface(small_mesh()));
    for bytes in [npy("'<f8'", "(5,)", &data), npy("'<f8'", "(1, 5, 1)", &data), text.into()] {
        assert_eq!(Samples::from_table(&read(bytes).unwrap(), &reading).unwrap().0.values, VALUES);
    }
    let short = read(npy("'<f8'", "(4,)", &data)).unwrap();
    assert_refused(Samples::from_table(&short, &reading), &["4 vertices", "has 5"]);
}

#[test]
fn other_arrays_are_refused_with_their_cause() {
    for (kind, shape, cause) in [
        ("'|O'", "(2,)", "`|O`"),
        ("'<c16'", "(2,)", "`<c16`"),
        ("'|u1'", "(2, 2, 2)", "shape"),
        ("'|u1'", "(0,)", "no values"),
        ("[('a', '<f4', (3,))]", "(2,)", "nested"),
    ] {
        assert_refused(read(npy(kind, shape, &[0; 64])), &[cause]);
    }
    let options = FileOptions { columns: words("lat lon"), ..FileOptions::default() };
    assert_refused(options.read_table(fixture("fortran.npy")), &["2 names", "3 columns"]);
}

#[test]
fn a_ply_file_brings_its_values_and_its_surface() {
    for is_binary in [false, true] {
        let table = read(ply_with_values(is_binary)).unwrap();
        let (samples, _) = Samples::from_table(&table, &Reading::default()).unwrap();
        assert_eq!((&samples.names[..], &samples.values[..]), (&words("Depth")[..], &VALUES[..]));
        assert_eq!(samples.domain.surface().unwrap().triangles(), TRIANGLES);
        let red = Reading { values: words("red"), ..Reading::default() };
        assert_eq!(Samples::from_table(&table, &red).unwrap().0.values, [9.0; 5]);
    }
}

#[test]
fn on_a_mesh_of_another_numbering_positions_place_the_values() {
    let reversed = VERTICES.into_iter().rev().collect();
    let reversed = Arc::new(
        Surface::new(reversed, TRIANGLES.map(|corners| corners.map(|corner| 4 - corner)).into()).unwrap(),
    );
    let table = read(ply_with_values(true)).unwrap();
    let (samples, _) = Samples::from_table(&table, &on(On::Surface(reversed.clone()))).unwrap();
    let positions = samples.points.chunks(6).map(|point| reversed.position(&SurfacePoint::from_slice(point)));
    crate::support::assert_close(&positions.flatten().collect::<Vec<_>>(), VERTICES.as_flattened(), 1e-12);
}

#[test]
fn text_ply_must_hold_no_more_than_its_header_says() {
    let header = "ply\nformat ascii 1.0\nelement vertex 2\nproperty float x\nproperty float y\nproperty float z\nend_header\n";
    let read = |body| with_file("a.ply", format!("{header}{body}"), |path| msino_io::read_surface(path));
    for body in ["0 0 0 255\n1 0 0 255\n", "0 0 0\n1 0 0\n\n0 1 0\n"] {
        assert_refused(read(body), &["line 9", "more numbers follow"]);
    }
}
