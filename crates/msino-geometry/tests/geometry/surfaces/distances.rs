use msino_geometry::{HeatMethod, SurfaceError, Triangulation};

use super::*;

fn distances(mesh: &TriangleMesh, triangulation: Triangulation, sources: &[usize]) -> Vec<f64> {
    HeatMethod::new(mesh, triangulation).unwrap().distances(sources).unwrap()
}

#[test]
fn distances_from_the_poles_are_arcs() {
    let sphere = TriangleMesh::icosphere(4);
    let from_north = sample(sphere.vertices(), |[_, _, z]| z.acos());
    let from_either = sample(sphere.vertices(), |[_, _, z]| z.abs().acos());
    for triangulation in [Triangulation::Given, Triangulation::Delaunay] {
        assert!(relative_error(&distances(&sphere, triangulation, &[10]), &from_north) < 0.02);
        assert!(relative_error(&distances(&sphere, triangulation, &[10, 11]), &from_either) < 0.03);
    }
}

#[test]
fn delaunay_triangles_rescue_a_sheared_sheet() {
    let mesh = mesh(sheet(60, 20, |x, y| [x + 3.0 * y, y, 0.0]));
    let exact = sample(mesh.vertices(), |[x, y, _]| (x - 60.0).hypot(y - 10.0));
    let error = |triangulation| relative_error(&distances(&mesh, triangulation, &[10 * 61 + 30]), &exact);
    assert!(error(Triangulation::Delaunay) < 0.03);
    assert!(error(Triangulation::Delaunay) < error(Triangulation::Given));
}

#[test]
fn heat_reaches_the_end_of_a_long_strip() {
    let strip = mesh(sheet(5000, 1, |x, y| [x, y, 0.0]));
    let found = distances(&strip, Triangulation::Delaunay, &[0]);
    assert!(relative_error(&found, &sample(strip.vertices(), |[x, y, _]| x.hypot(y))) < 1e-3);
}

#[test]
fn other_components_are_infinitely_far() {
    let solver = HeatMethod::new(&mesh(untidy()), Triangulation::Delaunay).unwrap();
    let found = solver.distances(&[0, 50]).unwrap();
    assert!(found[1..43].iter().all(|distance| (0.1..6.0).contains(distance)));
    assert_eq!(found[43..50], [f64::INFINITY; 7]);
    assert_eq!((found[0], found[50]), (0.0, 0.0));
    assert_eq!(solver.distances(&[51]), Err(SurfaceError::NoSuchVertex { vertex: 51, vertices: 51 }));
}
