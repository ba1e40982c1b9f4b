//! Gradients from neighbouring values, against closed forms.

use std::sync::Arc;

use msino_geometry::{Domain, Euclidean, Surface, TriangleMesh};
use msino_io::{GradientEstimator, On, Reading, Samples, Table};

use crate::support::{assert_close, assert_refused, dot, on};

/// Adds u = sin 3x + yz to a table of unit vectors, and reads it with its exact gradient on the sphere.
fn labelled(mut table: Table, positions: &[[f64; 3]], reading: &Reading) -> Samples {
    table.push_column("u", positions.iter().map(|[x, y, z]| (3.0 * x).sin() + y * z).collect()).unwrap();
    for (axis, name) in ["du_dx", "du_dy", "du_dz"].into_iter().enumerate() {
        let tangential = |position @ &[x, y, z]: &[f64; 3]| {
            let ambient = [3.0 * (3.0 * x).cos(), z, y];
            ambient[axis] - dot(&ambient, position) * position[axis]
        };
        table.push_column(name, positions.iter().map(tangential).collect()).unwrap();
    }
    Samples::from_table(&table, reading).unwrap().0
}

/// With a row at each pole.
fn grid(rows: usize) -> Samples {
    let step = 180.0 / rows as f64;
    let place = |cell: usize| ((cell / (2 * rows)) as f64 * step - 90.0, (cell % (2 * rows)) as f64 * step);
    let places = (0..2 * rows * (rows + 1)).map(place);
    let positions =
        places.clone().map(|(lat, lon)| msino_geometry::Sphere::point_from_lat_lon(lat, lon).unwrap());
    let (lat, lon) = places.unzip();
    labelled(
        Table::from_columns([("lat", lat), ("lon", lon)]).unwrap(),
        &positions.collect::<Vec<_>>(),
        &Reading::default(),
    )
}

fn mesh(level: usize) -> Samples {
    let surface = Arc::new(Surface::Mesh(TriangleMesh::icosphere(level)));
    let vertices = (0..surface.vertices().len()).map(|vertex| vertex as f64).collect();
    labelled(
        Table::from_columns([("vertex", vertices)]).unwrap(),
        surface.vertices(),
        &on(On::Surface(surface.clone())),
    )
}

/// The largest error over the rows, whose gradients reach a length of 3.
fn worst_error(samples: &Samples, is_used: fn(usize) -> bool) -> f64 {
    let rows: Vec<usize> = (0..samples.len()).filter(|&row| is_used(row)).collect();
    let found = GradientEstimator::new(samples).unwrap().gradients(&samples.values, &rows);
    let exact = samples.gradients.as_ref().unwrap();
    let error =
        |&row: &usize| (found[2 * row] - exact[2 * row]).hypot(found[2 * row + 1] - exact[2 * row + 1]);
    rows.iter().map(error).max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap()
}

#[test]
fn the_error_falls_with_the_square_of_the_spacing() {
    for (coarse, fine) in [(grid(72), grid(144)), (mesh(4), mesh(5))] {
        let [coarse_error, fine_error] = [&coarse, &fine].map(|samples| worst_error(samples, |_| true));
        let thinned_error = worst_error(&coarse, |row| row % 7 != 3);
        println!("{}: {coarse_error} {fine_error} {thinned_error}", fine.domain.name());
        assert!(coarse_error < 0.03 && fine_error < coarse_error / 3.0 && thinned_error < 0.06);
    }
}

#[test]
fn held_back_values_are_never_read() {
    let samples = mesh(2);
    let (estimator, is_held) =
        (GradientEstimator::new(&samples).unwrap(), |row: usize| row.is_multiple_of(5));
    let rows: Vec<usize> = (0..samples.len()).filter(|&row| !is_held(row)).collect();
    let spoilt: Vec<f64> = samples
        .values
        .iter()
        .enumerate()
        .map(|(row, &value)| if is_held(row) { 1e9 } else { value })
        .collect();
    let gradients = estimator.gradients(&spoilt, &rows);
    assert_close(&gradients, &estimator.gradients(&samples.values, &rows), 0.0);
    assert!(gradients.iter().enumerate().all(|(index, label)| label.is_nan() == is_held(index / 2)));
}

#[test]
fn each_output_has_its_own_missing_values() {
    let points: Vec<f64> = (0..36).flat_map(|cell| [f64::from(cell / 6), f64::from(cell % 6)]).collect();
    let mut values: Vec<f64> =
        points.chunks(2).flat_map(|point| [point[0] * point[1], 2.0 * point[0] - point[1]]).collect();
    values[1] = f64::NAN;
    let samples = Samples::new(Domain::Euclidean(Euclidean::new(2).unwrap()), points, values).unwrap();
    let estimator = GradientEstimator::new(&samples).unwrap();
    let gradients = estimator.gradients(&samples.values, &(0..36).collect::<Vec<_>>());
    // The cell (1, 2), and then the corner.
    assert_close(&gradients[4 * 8..][..4], &[2.0, 2.0, 1.0, -1.0], 1e-3);
    assert_close(&gradients[..4], &[0.0, f64::NAN, 0.0, f64::NAN], 1e-2);
    let along_one_line = estimator.gradients(&samples.values, &[6, 7, 8, 9]);
    assert!(along_one_line.iter().all(|label| label.is_nan()));
}

#[test]
fn other_dimensions_are_refused() {
    let line = Samples::new(Domain::Euclidean(Euclidean::new(1).unwrap()), vec![0.0, 1.0], vec![0.0, 1.0]);
    assert_refused(GradientEstimator::new(&line.unwrap()), &["two dimensions"]);
}
