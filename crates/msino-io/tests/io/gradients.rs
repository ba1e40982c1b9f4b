//! Gradient columns against finite differences, on every smooth domain.
//!
//! Labels are differences in the table's own coordinates. Samples must then match differences
//! along the domain's geodesics.

use msino_geometry::{Embedding, So3};
use msino_io::{Answers, Queries, Samples, Table};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::cases::{Form, ROWS, basis, cases, columns_of, difference, field};
use crate::support::assert_close;

const TOLERANCE: f64 = 1e-7;

/// Checks every label and every basis, and counts the derivative labels.
pub fn check(samples: &Samples) -> usize {
    samples.validate().unwrap();
    let manifold = samples.domain.manifold().unwrap();
    let outputs = samples.names.len();
    let mut count = 0;
    for index in 0..samples.len() {
        let sample = samples.select(&[index]);
        let basis = basis(&sample);
        let Samples { points, values, gradients, .. } = sample;
        for (output, value) in values.into_iter().enumerate().filter(|(_, value)| !value.is_nan()) {
            assert_close(&[value], &[field(&points, output)], 1e-12);
        }
        for (slot, label) in gradients.unwrap().into_iter().enumerate().filter(|(_, label)| !label.is_nan()) {
            let expected = difference(|step| {
                let tangent: Vec<_> = basis[slot / outputs].iter().map(|number| number * step).collect();
                let mut reached = points.clone();
                manifold.exp(&points, &tangent, &mut reached);
                field(&reached, slot % outputs)
            });
            assert_close(&[label], &[expected], TOLERANCE);
            count += 1;
        }
    }
    count
}

#[test]
fn whole_gradients_are_in_the_frame_and_predictions_invert_them() {
    let mut rng = StdRng::seed_from_u64(3);
    for case in cases() {
        let columns = case.columns(&mut rng);
        let samples = case.read(columns.clone(), &["u", "v"]);
        assert!(samples.directions.is_none());
        assert_eq!((samples.len(), check(&samples)), (ROWS, ROWS * samples.domain.dimension() * 2));

        let table = Table::from_columns(columns.clone()).unwrap();
        let queries = Queries::from_table(&table, &samples.domain).unwrap();
        assert_eq!(queries.points, samples.points);
        let (gradients, laplacians) = (samples.gradients.as_deref(), Some(&samples.values[..]));
        let predicted = queries.into_table(Answers {
            names: &samples.names,
            values: &samples.values,
            gradients,
            laplacians,
            ..Answers::default()
        });
        assert_eq!(
            predicted.names(),
            [table.names(), &["laplacian_u".into(), "laplacian_v".into()]].concat()
        );
        for (name, expected) in &columns {
            assert_close(predicted.column(name).unwrap(), expected, TOLERANCE);
        }
        assert_eq!(predicted.column("laplacian_v"), table.column("v"));
        assert_close(
            &case.read(columns_of(&predicted), &["u", "v"]).gradients.unwrap(),
            gradients.unwrap(),
            1e-13,
        );
    }
}

#[test]
fn the_derivatives_that_are_there_count_when_others_are_missing() {
    let mut rng = StdRng::seed_from_u64(4);
    for case in cases() {
        let mut columns = case.columns(&mut rng);
        let mut given = 0;
        for cell in columns[case.columns.len() + 2..].iter_mut().flat_map(|column| &mut column.1) {
            if rng.random_bool(0.4) { *cell = f64::NAN } else { given += 1 }
        }
        let count = check(&case.read(columns, &["u", "v"]));
        // Ambient axes outnumber the tangent directions.
        let ambient = matches!(case.form, Form::OnSphere(_));
        assert!(if ambient { 3 * count >= 2 * given } else { count == given }, "{count} of {given}");
    }
}

#[test]
fn directional_derivatives_come_first_and_may_stand_beside_gradients() {
    let mut rng = StdRng::seed_from_u64(5);
    for case in cases() {
        let mut columns = case.columns(&mut rng);
        let mut directional = vec![0.0; ROWS];
        for (axis, name) in case.axes.iter().enumerate() {
            let speeds: Vec<f64> = (0..ROWS).map(|_| rng.random_range(-3.0..3.0)).collect();
            let derivatives = &columns[case.columns.len() + 2 + axis].1;
            (0..ROWS).for_each(|row| directional[row] += speeds[row] * derivatives[row]);
            columns.push((format!("along_{name}"), speeds));
        }
        columns.push(("du_dalong".to_owned(), directional));
        let both = case.read(columns.clone(), &["u"]);
        let dimension = both.domain.dimension();
        assert_eq!((both.len(), check(&both)), (2 * ROWS, ROWS * (dimension + 1)));
        assert_eq!(both.values.iter().filter(|value| value.is_nan()).count(), ROWS);

        columns.retain(|(name, _)| !name.starts_with("du_") || name == "du_dalong");
        let alone = case.read(columns, &["u"]);
        assert_eq!((alone.len(), check(&alone)), (ROWS, ROWS));
        assert!(alone.gradients.unwrap().iter().step_by(dimension).all(|label| !label.is_nan()));
    }
}

#[test]
fn forces_and_torques_are_minus_the_gradient_in_the_world() {
    let mut rng = StdRng::seed_from_u64(6);
    let case = cases().into_iter().find(|case| case.columns.contains(&"tx")).unwrap();
    let mut columns = case.columns(&mut rng);
    columns.truncate(case.columns.len() + 1);
    let rows: Vec<Vec<f64>> =
        (0..ROWS).map(|row| columns[..8].iter().map(|column| column.1[row]).collect()).collect();
    for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
        let turned_in_world = |given: &[f64], step: f64| {
            let point = case.moved(given, 0, 0.0);
            let turn = So3::group_exp(&[0, 1, 2].map(|other| if other == axis { step } else { 0.0 }));
            field(&[&So3::compose(&turn, point[..9].try_into().unwrap()), &point[9..]].concat(), 0)
        };
        let torques = rows.iter().map(|given| -difference(|step| turned_in_world(given, step)));
        columns.push((format!("torque_{name}"), torques.collect()));
        columns.push((
            format!("force_{name}"),
            rows.iter().map(|given| -case.derivative(given, 3 + axis, 0)).collect(),
        ));
    }
    assert_eq!(check(&case.read(columns.clone(), &[])), ROWS * 6);
    columns.retain(|(name, _)| name != "torque_y" && name != "u");
    assert_eq!(check(&case.read(columns, &[])), ROWS * 5);
}
