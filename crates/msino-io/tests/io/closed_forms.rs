//! Gradients on surfaces, and gradients measured elsewhere, against closed forms.

use std::f64::consts::FRAC_1_SQRT_2;
use std::fmt::Write;
use std::sync::Arc;

use msino_geometry::{Surface, SurfacePoint, TriangleMesh};
use msino_io::{Answers, On, Queries, Reading, Table};

use crate::support::{assert_close, assert_refused, dot, on, samples, table};

/// The gradient columns that predictions with the samples' own labels would have.
fn round_trip(text: &str, reading: &Reading, names: &[&str]) -> Vec<f64> {
    let found = samples(text, reading).unwrap().0;
    assert!(found.directions.is_none());
    let queries = Queries::from_table(&table(text).unwrap(), &found.domain).unwrap();
    let predicted: Table = queries.into_table(Answers {
        names: &found.names,
        values: &found.values,
        gradients: found.gradients.as_deref(),
        ..Answers::default()
    });
    names.iter().flat_map(|name| predicted.column(name).unwrap().to_vec()).collect()
}

/// A grid in the plane z = 2x - y, as a mesh and as a cloud.
pub fn planes() -> [Arc<Surface>; 2] {
    let vertices: Vec<_> = (0..36)
        .map(|index| [f64::from(index % 6), f64::from(index / 6)])
        .map(|[x, y]| [x, y, 2.0 * x - y])
        .collect();
    let corners = (0..29).filter(|index| index % 6 < 5);
    let triangles = corners.flat_map(|at| [[at, at + 1, at + 7], [at, at + 7, at + 6]]).collect();
    [triangles, Vec::new()].map(|triangles| Arc::new(Surface::new(vertices.clone(), triangles).unwrap()))
}

#[test]
fn surface_gradients_lose_their_normal_part() {
    // u = x + 3y + 5z has the tangent gradient (1, 3, 5) + (2, -1, -1).
    let tangent = [3.0, 2.0, 4.0];
    for surface in planes() {
        let reading = on(On::Surface(surface));
        for text in [
            "vertex,u,du_dx,du_dy,du_dz\n14,0,1,3,5\n",
            "x,y,z,u,force_x,force_y,force_z\n2.3,1.1,3.5,0,-1,-3,-5\n",
            "vertex,u,du_dx,du_dy\n14,0,3,2\n",
            "vertex,at_vertex,u,du_dx,du_dy,du_dz\n14,22,0,1,3,5\n",
            "vertex,time,at_vertex,u,du_dx,du_dy,du_dz,du_dtime\n14,1,22,0,1,3,5,9\n",
        ] {
            assert_close(&round_trip(text, &reading, &["du_dx", "du_dy", "du_dz"]), &tangent, 1e-12);
        }
    }
}

#[test]
fn surface_gradients_match_differences_of_the_embedding() {
    let surface = Arc::new(Surface::Mesh(TriangleMesh::icosphere(2)));
    let field = |[x, y, z]: [f64; 3]| (2.0 * x).sin() + y * z;
    let mut text = "vertex,u,du_dx,du_dy,du_dz\n".to_owned();
    for (vertex, &[x, y, z]) in surface.vertices().iter().enumerate() {
        writeln!(text, "{vertex},{},{},{z},{y}", field([x, y, z]), 2.0 * (2.0 * x).cos()).unwrap();
    }
    let found = samples(&text, &on(On::Surface(surface.clone()))).unwrap().0;
    let differences = found.points.chunks(6).map(SurfacePoint::from_slice).flat_map(|point| {
        let moved = |vector: [f64; 3], step: f64| {
            field([0, 1, 2].map(|axis| surface.position(&point)[axis] + step * vector[axis]))
        };
        surface.frame(&point).map(|vector| (moved(vector, 1e-5) - moved(vector, -1e-5)) / 2e-5)
    });
    assert_close(&found.gradients.unwrap(), &differences.collect::<Vec<_>>(), 1e-8);
}

#[test]
fn sphere_gradients_are_transported_along_the_great_circle() {
    let (from, to, vector) = ([0.6, 0.0, 0.8], [0.0, -0.28, 0.96], [-0.8, 2.0, 0.6]);
    let share = dot(&to, &vector) / (1.0 + dot(&from, &to));
    let expected = [0, 1, 2].map(|axis| vector[axis] - share * (from[axis] + to[axis]));
    let text = "x,y,z,at_x,at_y,at_z,u,du_dx,du_dy,du_dz\n0,-0.28,0.96,0.6,0,0.8,1,-0.8,2,0.6\n";
    assert_close(&round_trip(text, &on(On::Sphere), &["du_dx", "du_dy", "du_dz"]), &expected, 1e-12);

    // Across the pole both compass directions turn round. Empty cells mean the point itself.
    let text =
        "lat,lon,at_lat,at_lon,u,du_deast,du_dnorth\n80,0,85,180,1,2,3\n10,20,,,1,2,3\n90,0,90,90,1,2,3\n";
    let found = round_trip(text, &Reading::default(), &["du_deast", "du_dnorth"]);
    assert_close(&found, &[-2.0, 2.0, -3.0, -3.0, 3.0, 2.0], 1e-12);
    assert_refused(
        samples(text.replace("20,,", "20,5,"), &Reading::default()),
        &["line 3", "`at_`", "missing"],
    );
}

#[test]
fn rotation_gradients_turn_by_half_the_angle() {
    let text = "qw,qx,qy,qz,at_qw,at_qx,at_qy,at_qz,u,du_drx,du_dry,du_drz\n1,0,0,1,1,0,0,0,7,1,0,5\n";
    let found = round_trip(text, &Reading::default(), &["du_drx", "du_dry", "du_drz"]);
    assert_close(&found, &[FRAC_1_SQRT_2, -FRAC_1_SQRT_2, 5.0], 1e-12);
}

#[test]
fn hyperbolic_gradients_keep_their_length_along_a_diameter() {
    let text = "x1,x2,at_x1,at_x2,u,du_dx1,du_dx2\n0.5,0,0,0,1,3,6\n";
    assert_close(&round_trip(text, &on(On::Hyperbolic), &["du_dx1", "du_dx2"]), &[4.0, 8.0], 1e-12);
}

#[test]
fn a_trajectory_at_rest_gives_no_derivative() {
    let text = "x1,x2,u,du_dalong,along_x1,along_x2\n0,0,1,0.1,0,0\n1,1,2,10,3,4\n2,2,3,,,\n";
    let found = samples(text, &on(On::Euclidean)).unwrap().0;
    let nan = f64::NAN;
    assert_close(&found.gradients.unwrap(), &[nan, nan, 2.0, nan, nan, nan], 1e-15);
    assert_close(&found.directions.unwrap()[4..6], &[0.6, 0.8], 1e-15);
    assert_refused(samples(text.replace("3,4", "3,"), &on(On::Euclidean)), &["line 3", "`along_x2`"]);
}

#[test]
fn rare_labels_keep_their_rows_in_a_long_table() {
    let mut text = "x1,x2,u,du_dalong,along_x1,along_x2\n".to_owned();
    for row in 0..20_000 {
        writeln!(text, "{row},0,1,{},3,4", if row == 9000 { "10" } else { "" }).unwrap();
    }
    let found = samples(&text, &on(On::Euclidean)).unwrap().0;
    found.validate().unwrap();
    let picked = found.select(&[0, 9000, 19_999]);
    assert_close(&picked.gradients.unwrap()[1..4], &[f64::NAN, 2.0, f64::NAN], 1e-15);
    let directions = picked.directions.unwrap();
    assert_close(&directions[..6], &[1.0, 0.0, 0.0, 1.0, 0.6, 0.8], 1e-15);
    assert_eq!(directions[8..], [1.0, 0.0, 0.0, 1.0]);
}
