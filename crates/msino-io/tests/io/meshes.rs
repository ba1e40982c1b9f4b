//! Every mesh and cloud format.

use msino_geometry::Surface;
use msino_io::{Result, read_surface, read_table};

use crate::fixtures::{TRIANGLES, VERTICES, meshes};
use crate::support::{assert_refused, gzip, with_file};

fn read(name: &str, bytes: impl AsRef<[u8]>) -> Result<Surface> {
    with_file(name, bytes, |path| read_surface(path))
}

#[test]
fn every_format_gives_the_same_mesh_plain_or_gzipped() {
    for (name, bytes) in meshes() {
        println!("{name}: {}", String::from_utf8_lossy(&bytes));
        for surface in [read(name, &bytes), read(&format!("{name}.gz"), gzip(&bytes))] {
            let surface = surface.unwrap();
            assert_eq!((surface.vertices(), surface.triangles()), (&VERTICES[..], &TRIANGLES[..]));
        }
    }
}

#[test]
fn repeated_and_unused_vertices_keep_their_places() {
    let surface = read("a.obj", "v 9 9 9\nv 0 0 0\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 3 4 5\n").unwrap();
    assert_eq!((surface.vertices().len(), surface.triangles()), (5, &[[2, 3, 4]][..]));
}

#[test]
fn clouds_come_from_xyz_ply_and_tables() {
    let ply = "ply\nformat ascii 1.0\nelement vertex 3\nproperty double x\nproperty double y\nproperty double z\n\
               element face 0\nend_header\n4500000.125 2 3\n4 5 6\n7 8 0.1\n";
    for (name, text) in [
        ("a.xyz", "# scan\n4500000.125 2 3 255 0 0\n\n4\t5\t6\r\n7 8 0.1"),
        ("a.xyz", "4500000.125,2,3\n4, 5, 6\n7 , 8 , 0.1\n"),
        ("a.xyz", "//id,Z,Y,X\n0,3,2,4500000.125\n1,6,5,4\n2,0.1,8,7\n"),
        ("a.pts", "3\n4500000.125 2 3\n4 5 6\n7 8 0.1\n"),
        ("a.csv", "x;y;z\n4500000,125;2;3\n4;5;6\n7;8;0,1\n"),
        ("a.ply", ply),
    ] {
        let cloud = read(name, text).unwrap();
        assert!(matches!(cloud, Surface::Cloud(_)));
        assert_eq!(cloud.vertices(), [[4_500_000.125, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, 0.1]]);
    }
}

#[test]
fn faults_name_the_file_line_and_cause() {
    let ply = "ply\nformat ascii 1.0\nelement vertex 1\nproperty float x\nproperty float y\n";
    let cases: [(&str, &str, &[&str]); _] = [
        ("a.obj", "v 0 0 0\nv 1 0 0\nf 1 2 3\n", &["line 3", "vertex 3"]),
        ("a.obj", "v 0 0 0\nf 1 0 1\n", &["line 2", "vertex 0"]),
        ("a.obj", "v 0 0 0\nf 1 -2 1\n", &["line 2", "vertex -2"]),
        ("a.obj", "v 0 0 0\nv 1 nan 0\n", &["line 2", "not finite"]),
        ("a.obj", "v 0,5 0 0\n", &["line 1", "`0,5`"]),
        ("a.obj", "<html>\n", &["no vertices"]),
        ("a.off", "OFF\n1 1 0\n0 0 0\n3 0 0 1\n", &["line 4", "no vertex 1"]),
        ("a.off", "4OFF\n1 0 0\n0 0 0 1\n", &["line 1", "three dimensions"]),
        ("a.xyz", "1 2 3\n1,5 2,5 3,5\n", &["line 2", "`1,5`"]),
        ("a.ply", &format!("{ply}end_header\n0 0\n"), &["`z`"]),
        ("a.ply", &format!("{ply}property real z\n"), &["line 6", "`real`"]),
        ("a.ply", &format!("{ply}property float z\nend_header\n0 0 x\n"), &["line 8", "`x`"]),
        ("a.csv", "lat,lon,u\n1,2,3\n", &["not a mesh"]),
    ];
    for (name, text, words) in cases {
        assert_refused(read(name, text), &[words, &[name]].concat());
    }
    assert_refused(with_file("a.obj", "v 0 0 0\n", |path| read_table(path)), &["--on"]);
}
