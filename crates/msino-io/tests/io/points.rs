//! Point columns, and the domain that they give.

use std::sync::Arc;

use msino_geometry::{Domain, Embedding, Euclidean, Sphere, Surface, SurfacePoint, TriangleMesh};
use msino_io::{On, Queries, Reading, Samples};

use crate::support::{assert_close, assert_refused, on, samples, table};

const MATRIX: &str = "r11,r12,r13,r21,r22,r23,r31,r32,r33,u";

fn icosphere(subdivisions: usize) -> Arc<Surface> {
    Arc::new(Surface::Mesh(TriangleMesh::icosphere(subdivisions)))
}

#[test]
fn rotations_are_body_to_world_whatever_their_form_or_sign() {
    let quarter_turn_about_z = [0.0, -1.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0];
    let points =
        samples("qz,qx,qy,qw,u\n0.7,0,0,0.7,1\n-0.7,0,0,-0.7,1\n", &Reading::default()).unwrap().0.points;
    assert_close(&points[..9], &quarter_turn_about_z, 1e-15);
    assert_eq!(points[..9], points[9..]);
    let rounded =
        samples(format!("{MATRIX}\n0,-1.001,0,0.999,0,0,0,0,1,5\n"), &Reading::default()).unwrap().0;
    assert_close(&rounded.points, &quarter_turn_about_z, 1e-12);
}

#[test]
fn points_outside_the_domain_are_refused_by_line() {
    let mesh = on(On::Surface(icosphere(2)));
    let radius = Reading { radius: Some(5.0), ..on(On::Sphere) };
    let cases = [
        (Reading::default(), "lat,lon,u\n0,0,1\n91,0,1", "latitude"),
        (Reading::default(), "lat,lon,u\n0,0,1\n0,-999,1", "longitude"),
        (Reading::default(), "lat,lon,u\n0,0,1\n,0,1", "`lat` is missing"),
        (Reading::default(), "qw,qx,qy,qz,u\n1,0,0,0,1\n0,0,0,0,1", "zero"),
        (Reading::default(), &format!("{MATRIX}\n\n1,0,0,0,1,0,0,0,-1,1"), "reflection"),
        (on(On::Sphere), "x,y,z,u\n1,0,0,1\n0,1.1,0,1\n0,0,1,1", "not on the sphere of radius 1"),
        (on(On::Sphere), "x,y,z,u\n1,0,0,1\n0,0,0,1", "not on the sphere"),
        (radius, "x,y,z,u\n\n0,4,0,1", "radius 5"),
        (on(On::Hyperbolic), "x1,x2,u\n0,0,1\n0.8,0.8,1", "norm"),
        (mesh.clone(), "vertex,u\n161,1\n162,1", "no vertex 162"),
        (mesh.clone(), "vertex,u\n0,1\n1.5,1", "no vertex 1.5"),
        (mesh.clone(), "vertex,u\n0,1\n-1,1", "no vertex -1"),
        (mesh, "x,y,z,u\n0,0,1,1\n0,0,1.5,1", "from the surface"),
    ];
    for (reading, text, cause) in cases {
        assert_refused(samples(text, &reading), &["data.csv, line 3", cause]);
    }
}

#[test]
fn a_shared_radius_becomes_the_spheres() {
    let text = "x,y,z,u\n100,0,0,1\n0,60,80,2\n";
    let (found, lines) = samples(text, &on(On::Sphere)).unwrap();
    assert!(matches!(found.domain, Domain::Sphere(sphere) if sphere.radius() == 100.0));
    assert_close(&found.points, &[1.0, 0.0, 0.0, 0.0, 0.6, 0.8], 1e-15);
    assert!(lines.contains("--radius 100"), "{lines}");
    assert_refused(samples("x,y,z,u,du_deast\n100,0,0,1,2\n", &on(On::Sphere)), &["per radian", "--radius"]);
}

#[test]
fn a_finer_mesh_lies_on_a_coarser_one() {
    let (coarse, fine) = (icosphere(1), icosphere(3));
    let rows: String = fine.vertices().iter().map(|[x, y, z]| format!("{x},{y},{z}\n")).collect();
    let queries =
        Queries::from_table(&table(format!("x,y,z\n{rows}")).unwrap(), &Domain::Surface(coarse.clone()))
            .unwrap();
    assert_eq!(queries.len(), fine.vertices().len());
    for (point, given) in queries.points.chunks(6).zip(fine.vertices()) {
        assert_close(&coarse.position(&SurfacePoint::from_slice(point)), given, 0.07);
    }
}

#[test]
fn the_domain_must_be_decided_and_complete() {
    let cases = [
        (Reading::default(), "x,y,z,u\n1,0,0,1", "--on"),
        (Reading::default(), "vertex,u\n1,1", "--on"),
        (Reading::default(), "lat,u\n1,1", "`lon`"),
        (Reading::default(), "qw,qx,qy,u\n1,0,0,1", "`qz`"),
        (Reading::default(), "qw,qx,qy,qz,tx,ty,u\n1,0,0,0,1,1,1", "`tz`"),
        (on(On::Torus), "x1,x3,u\n1,1,1", "`x2`"),
        (on(On::Torus), "x0,x1,u\n1,1,1", "`x0`"),
        (on(On::Euclidean), "x1,x900,u\n1,1,1", "limit"),
        (Reading { radius: Some(2.0), ..on(On::Torus) }, "x1,u\n1,1", "--radius"),
        (Reading { radius: Some(-2.0), ..on(On::Sphere) }, "lat,lon,u\n1,1,1", "positive"),
        (Reading { length_scale: Some(2.0), ..on(On::Sphere) }, "lat,lon,u\n1,1,1", "--length-scale"),
        (on(On::Domain(Domain::Euclidean(Euclidean::new(1).unwrap()))), "x1,x2,u\n1,1,1", "1 coordinates"),
    ];
    for (reading, text, cause) in cases {
        assert_refused(samples(text, &reading), &["data.csv", cause]);
    }
}

#[test]
fn time_joins_a_named_domain_but_never_a_fitted_one() {
    let (text, mesh) = ("vertex,time,u\n3,0.5,1\n", icosphere(0));
    let timed = samples(text, &on(On::Surface(mesh.clone()))).unwrap().0;
    assert_eq!((timed.domain.dimension(), timed.points[6]), (3, 0.5));
    let exact = Reading { values: vec!["u".into()], ..on(On::Domain(Domain::Surface(mesh))) };
    assert_eq!(samples(text, &exact).unwrap().0.domain.dimension(), 2);
    assert_refused(
        Queries::from_table(&table("vertex\n3\n").unwrap(), &timed.domain),
        &["data.csv", "`time`"],
    );
}

#[test]
fn samples_from_arrays_are_checked() {
    let new = |points: &[f64], values: &[f64]| {
        Samples::new(Domain::Sphere(Sphere::new(2, 1.0).unwrap()), points.into(), values.into())
    };
    let poles = [0.0, 0.0, 1.0, 0.0, 0.0, -1.0];
    let good = || new(&poles, &[1.0, f64::NAN]).unwrap();
    assert_eq!(new(&poles, &[1.0; 4]).unwrap().names, ["u1", "u2"]);
    assert_refused(new(&[], &[]), &["at least one"]);
    assert_refused(new(&poles[..5], &[1.0]), &["points hold 5"]);
    assert_refused(new(&poles, &[1.0; 3]), &["values hold 3"]);
    assert_refused(new(&poles, &[1.0, f64::INFINITY]), &["row 1", "inf"]);
    assert_refused(new(&[0.0, 0.0, 2.0], &[1.0]), &["row 0", "not a point of the sphere"]);
    assert_refused(good().with_gradients(vec![0.0; 6]), &["gradients hold 6"]);
    assert_refused(good().with_weights(vec![1.0, -1.0]), &["row 1", "weights"]);
    assert_refused(good().with_weights(vec![0.0, 0.0]), &["every weight"]);
    let off_mesh =
        Samples::new(Domain::Surface(icosphere(0)), vec![12.0, 0.0, 0.0, 1.0, 0.0, 0.0], vec![1.0]);
    assert_refused(off_mesh, &["not a point"]);
}
