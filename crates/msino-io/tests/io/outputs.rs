//! Predictions in every format.

use std::path::Path;

use msino_geometry::{Domain, Sphere};
use msino_io::{Answers, FileOptions, Output, Queries, Result, Table, read_surface};

use crate::arrays::{ply_with_values, small_mesh};
use crate::fixtures::{TRIANGLES, VALUES, VERTICES};
use crate::netcdf::{curvilinear, packed};
use crate::support::{assert_refused, table, with_file, words};

fn write(path: &Path, points: &Table, domain: &Domain, names: &str, values: &[f64]) -> Result<()> {
    let output = Output::new(path, points, domain)?;
    let mut predictions = Queries::from_table(points, domain)?.into_table(Answers {
        names: &words(names),
        values,
        ..Answers::default()
    });
    predictions.push_column("extrapolated", vec![0.0; points.len()])?;
    output.write(&predictions)
}

fn points(bytes: Vec<u8>) -> Table {
    with_file("points", bytes, |path| FileOptions::default().read_points(path)).unwrap()
}

fn sphere() -> Domain {
    Domain::Sphere(Sphere::new(2, 1.0).unwrap())
}

#[test]
fn values_on_a_mesh_read_back() {
    let (folder, mesh) = (tempfile::tempdir().unwrap(), Domain::Surface(small_mesh()));
    for points in [points(ply_with_values(true)), table("vertex\n0\n1\n2\n3\n4\n").unwrap()] {
        for name in
            ["a.csv", "a.csv.gz", "a.gii", "A.GII.GZ", "a.mgh", "a.mgz", "lh.smooth", "a.curv", "a.ply"]
        {
            let path = folder.path().join(name);
            write(&path, &points, &mesh, "u", &VALUES).unwrap();
            assert_eq!(Table::read(&path).unwrap().column("u").unwrap(), VALUES, "{name}");
        }
        let surface = read_surface(folder.path().join("a.ply")).unwrap();
        assert!(surface.vertices() == VERTICES && surface.triangles() == TRIANGLES);
    }
}

#[test]
fn a_grid_keeps_its_shape_and_its_coordinates() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.nc");
    let stations = table("lat,lon\n1,2\n3,4\n").unwrap();
    for (points, shape) in
        [(points(packed()), &[3, 2][..]), (points(curvilinear(4, true)), &[4, 9]), (stations, &[2])]
    {
        let values: Vec<f64> = (0..points.len()).map(|row| row as f64 / 3.0).collect();
        write(&path, &points, &sphere(), "u", &values).unwrap();
        let found = Table::read(&path).unwrap();
        assert_eq!(found.column("u").unwrap(), values);
        assert!(["lat", "lon"].iter().all(|name| found.column(name) == points.column(name)));
        assert_eq!(netcdf_reader::NcFile::open(&path).unwrap().variable("u").unwrap().shape(), shape);
    }
}

#[test]
fn npy_and_vtk_follow_their_specifications() {
    let (folder, pole) = (tempfile::tempdir().unwrap(), table("lat,lon\n90,0\n").unwrap());
    let bytes = |name: &str| {
        write(&folder.path().join(name), &pole, &sphere(), "u", &[7.0]).unwrap();
        std::fs::read(folder.path().join(name)).unwrap()
    };
    assert_eq!(
        bytes("a.npy")[127..],
        [b"\n", &[90.0, 0.0, 7.0, 0.0].map(f64::to_le_bytes).concat()[..]].concat()
    );
    assert_eq!(Table::read(folder.path().join("a.npy")).unwrap().column("u").unwrap(), [90.0, 0.0, 7.0, 0.0]);
    let tail: [&[u8]; _] = [
        &1f64.to_be_bytes(),
        b"\nCELLS 1 2\n\0\0\0\x01\0\0\0\0\nCELL_TYPES 1\n\0\0\0\x01\nPOINT_DATA 1\nSCALARS u double 1\nLOOKUP_TABLE default\n",
        &7f64.to_be_bytes(),
        b"\nSCALARS extrapolated double 1\nLOOKUP_TABLE default\n\0\0\0\0\0\0\0\0\n",
    ];
    assert!(bytes("a.vtk").ends_with(&tail.concat()));
}

#[test]
fn a_format_that_cannot_hold_the_predictions_writes_nothing() {
    let (folder, mesh) = (tempfile::tempdir().unwrap(), Domain::Surface(small_mesh()));
    let refuse = |name: &str, text: &str, domain: &Domain, cause: &str| {
        let points = table(text).unwrap();
        assert_refused(
            write(&folder.path().join(name), &points, domain, "a b", &vec![0.0; 2 * points.len()]),
            &[name, cause],
        );
    };
    refuse("a.xlsx", "vertex\n0\n", &mesh, ".npy");
    refuse("a.gii", "vertex\n1\n0\n2\n3\n4\n", &mesh, "every vertex");
    refuse("lh.both", "vertex\n0\n1\n2\n3\n4\n", &mesh, "one number");
    refuse("a.ply", "qw,qx,qy,qz\n1,0,0,0\n", &Domain::So3, "no place");
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_gives_a_message() {
    let (folder, points) = (tempfile::tempdir().unwrap(), points(ply_with_values(true)));
    for name in ["a.csv", "a.npy", "a.nc", "a.gii", "a.mgz", "a.curv", "a.ply", "a.vtk"] {
        let path = folder.path().join(name);
        std::os::unix::fs::symlink("/dev/full", &path).unwrap();
        assert_refused(
            write(&path, &points, &Domain::Surface(small_mesh()), "u", &VALUES),
            &[name, "No space left"],
        );
    }
}

#[test]
fn a_value_never_has_the_name_of_a_point_column() {
    let (folder, points) = (tempfile::tempdir().unwrap(), table("x,y,z\n0,0,1\n").unwrap());
    let path = |name| folder.path().join(name);
    for name in ["a.csv", "a.ply", "a.nc"] {
        write(&path(name), &points, &sphere(), "z", &[7.0]).unwrap();
    }
    assert_eq!(Table::read(path("a.csv")).unwrap().names(), ["x", "y", "z", "z_value", "extrapolated"]);
    assert!(netcdf_reader::NcFile::open(path("a.nc")).unwrap().variable("z_value").is_ok());
}
