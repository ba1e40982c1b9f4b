//! Gradient columns against finite differences, on every smooth domain.
//!
//! Labels are differences in the table's own coordinates. Samples must then match differences
//! along the domain's geodesics.

use msino_geometry::{Domain, Embedding, So3, Torus};
use msino_io::{On, Queries, Reading, Samples, Table};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::support::{assert_close, dot, on};

const ROWS: usize = 20;
const STEP: f64 = 1e-5;
const TOLERANCE: f64 = 1e-7;

/// Two smooth functions of a stored point, with period 2π in each number.
fn field(point: &[f64], output: usize) -> f64 {
    let term = |(index, number): (usize, &f64)| {
        (number + (index * (output + 1)) as f64).sin() * point[0].cos()
    };
    point.iter().enumerate().map(term).sum()
}

fn difference(function: impl Fn(f64) -> f64) -> f64 {
    (function(STEP) - function(-STEP)) / (2.0 * STEP)
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// With the length of a radian.
    LatLon(f64),
    /// With the distance from the origin.
    OnSphere(f64),
    Quaternion,
    Matrix,
    Plain,
}

struct Case {
    reading: Reading,
    form: Form,
    columns: Vec<&'static str>,
    axes: Vec<&'static str>,
}

fn cases() -> Vec<Case> {
    const MATRIX: &str = "r11 r12 r13 r21 r22 r23 r31 r32 r33";
    let radius = |radius| Reading {
        radius: Some(radius),
        ..on(On::Sphere)
    };
    let scaled = Reading {
        length_scale: Some(0.3),
        ..Reading::default()
    };
    let uneven = On::Domain(Domain::Torus(Torus::with_radii(vec![0.5, 3.0]).unwrap()));
    let cases = [
        (
            Reading::default(),
            Form::LatLon(1.0),
            "lat lon",
            "east north",
        ),
        (
            radius(2.5),
            Form::LatLon(2.5),
            "lat lon time",
            "east north time",
        ),
        (on(On::Sphere), Form::OnSphere(1.0), "x y z", "x y z"),
        (on(On::Sphere), Form::OnSphere(4.0), "x y z", "x y z"),
        (radius(4.0), Form::OnSphere(4.0), "x y z", "x y z"),
        (radius(4.0), Form::OnSphere(1.0), "x y z", "x y z"),
        (
            on(On::Sphere),
            Form::OnSphere(2.0),
            "x1 x2 x3 x4",
            "x1 x2 x3 x4",
        ),
        (
            Reading::default(),
            Form::Quaternion,
            "qw qx qy qz",
            "rx ry rz",
        ),
        (Reading::default(), Form::Matrix, MATRIX, "rx ry rz"),
        (
            scaled,
            Form::Quaternion,
            "qw qx qy qz tx ty tz time",
            "rx ry rz tx ty tz time",
        ),
        (on(On::Torus), Form::Plain, "x1 x2 x3", "x1 x2 x3"),
        (on(uneven), Form::Plain, "x1 x2", "x1 x2"),
        (
            on(On::Hyperbolic),
            Form::Plain,
            "x1 x2 x3 time",
            "x1 x2 x3 time",
        ),
        (on(On::Euclidean), Form::Plain, "x y", "x y"),
    ];
    let words = |text: &'static str| text.split(' ').collect();
    cases
        .map(|(reading, form, columns, axes)| Case {
            reading,
            form,
            columns: words(columns),
            axes: words(axes),
        })
        .into()
}

impl Case {
    fn draw(&self, rng: &mut StdRng) -> Vec<f64> {
        let mut given: Vec<f64> = self
            .columns
            .iter()
            .map(|_| rng.random_range(-0.55..0.55))
            .collect();
        match self.form {
            Form::LatLon(_) => (given[0], given[1]) = (given[0] * 150.0, given[1] * 600.0),
            Form::OnSphere(radius) => {
                given = unit(&given).iter().map(|number| number * radius).collect()
            }
            Form::Matrix => given = So3::group_exp(&[0, 1, 2].map(|axis| 4.0 * given[axis])).into(),
            Form::Quaternion | Form::Plain => {}
        }
        given
    }

    /// The stored point, after moving `step` units along an axis.
    fn moved(&self, given: &[f64], axis: usize, step: f64) -> Vec<f64> {
        let mut given = given.to_vec();
        let steps = |index: usize| if index == axis { step } else { 0.0 };
        // Axes that are columns too.
        if let Some(column) = self
            .columns
            .iter()
            .position(|&name| name == self.axes[axis])
        {
            given[column] += step;
        }
        let turned = |rotation| So3::compose(&rotation, &So3::group_exp(&[0, 1, 2].map(steps)));
        match self.form {
            Form::LatLon(radian) => {
                let latitude = given[0].to_radians() + steps(1) / radian;
                let longitude = given[1].to_radians() + steps(0) / radian / latitude.cos();
                let point = [
                    latitude.cos() * longitude.cos(),
                    latitude.cos() * longitude.sin(),
                    latitude.sin(),
                ];
                [&point, &given[2..]].concat()
            }
            Form::OnSphere(_) => unit(&given),
            Form::Quaternion => [
                &turned(So3::from_quaternion(given[..4].try_into().unwrap()).unwrap()),
                &given[4..],
            ]
            .concat(),
            Form::Matrix => turned(given.try_into().unwrap()).into(),
            Form::Plain => given,
        }
    }

    fn derivative(&self, given: &[f64], axis: usize, output: usize) -> f64 {
        difference(|step| field(&self.moved(given, axis, step), output))
    }

    /// Points, the values `u` and `v`, and all their derivatives.
    fn columns(&self, rng: &mut StdRng) -> Vec<(String, Vec<f64>)> {
        let rows: Vec<_> = (0..ROWS).map(|_| self.draw(rng)).collect();
        let mut columns = Vec::new();
        let mut push = |name: String, cell: &dyn Fn(&[f64]) -> f64| {
            columns.push((name, rows.iter().map(|row| cell(row)).collect()))
        };
        for (index, name) in self.columns.iter().enumerate() {
            push(name.to_string(), &|row| row[index]);
        }
        for (output, name) in ["u", "v"].into_iter().enumerate() {
            push(name.to_owned(), &|row| {
                field(&self.moved(row, 0, 0.0), output)
            });
        }
        for (output, name) in ["u", "v"].into_iter().enumerate() {
            for (axis, axis_name) in self.axes.iter().enumerate() {
                push(format!("d{name}_d{axis_name}"), &|row| {
                    self.derivative(row, axis, output)
                });
            }
        }
        columns
    }

    fn read(&self, columns: Vec<(String, Vec<f64>)>, values: &[&str]) -> Samples {
        println!(
            "{:?}",
            columns.iter().map(|column| &column.0).collect::<Vec<_>>()
        );
        let values = values.iter().map(|name| name.to_string()).collect();
        let reading = Reading {
            values,
            ..self.reading.clone()
        };
        Samples::from_table(&Table::from_columns(columns).unwrap(), &reading)
            .unwrap()
            .0
    }
}

fn unit(vector: &[f64]) -> Vec<f64> {
    vector
        .iter()
        .map(|number| number / dot(vector, vector).sqrt())
        .collect()
}

/// Checks every label and every basis, and counts the derivative labels.
fn check(samples: &Samples) -> usize {
    samples.validate().unwrap();
    let manifold = samples.domain.manifold().unwrap();
    let (dimension, outputs) = (manifold.dimension(), samples.names.len());
    let identity: Vec<_> = (0..dimension * dimension)
        .map(|entry| f64::from(entry % (dimension + 1) == 0))
        .collect();
    let mut count = 0;
    for index in 0..samples.len() {
        let Samples {
            points,
            values,
            gradients,
            directions,
            ..
        } = samples.select(&[index]);
        let basis: Vec<_> = directions
            .as_ref()
            .unwrap_or(&identity)
            .chunks(dimension)
            .collect();
        let products: Vec<_> = basis
            .iter()
            .flat_map(|a| basis.iter().map(|b| dot(a, b)))
            .collect();
        assert_close(&products, &identity, 1e-12);
        for (output, value) in values
            .into_iter()
            .enumerate()
            .filter(|(_, value)| !value.is_nan())
        {
            assert_close(&[value], &[field(&points, output)], 1e-12);
        }
        for (slot, label) in gradients
            .unwrap()
            .into_iter()
            .enumerate()
            .filter(|(_, label)| !label.is_nan())
        {
            let expected = difference(|step| {
                let tangent: Vec<_> = basis[slot / outputs]
                    .iter()
                    .map(|number| number * step)
                    .collect();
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
        assert_eq!(
            (samples.len(), check(&samples)),
            (ROWS, ROWS * samples.domain.dimension() * 2)
        );

        let table = Table::from_columns(columns.clone()).unwrap();
        let queries = Queries::from_table(&table, &samples.domain).unwrap();
        assert_eq!(queries.points, samples.points);
        let (gradients, laplacians) = (samples.gradients.as_deref(), Some(&samples.values[..]));
        let predicted = queries.into_table(&samples.names, &samples.values, gradients, laplacians);
        assert_eq!(
            predicted.names(),
            [table.names(), &["laplacian_u".into(), "laplacian_v".into()]].concat()
        );
        for (name, expected) in &columns {
            assert_close(predicted.column(name).unwrap(), expected, TOLERANCE);
        }
        assert_eq!(predicted.column("laplacian_v"), table.column("v"));
        assert_close(
            &case
                .read(columns_of(&predicted), &["u", "v"])
                .gradients
                .unwrap(),
            gradients.unwrap(),
            1e-13,
        );
    }
}

fn columns_of(table: &Table) -> Vec<(String, Vec<f64>)> {
    table
        .names()
        .iter()
        .map(|name| (name.clone(), table.column(name).unwrap().to_vec()))
        .collect()
}

#[test]
fn the_derivatives_that_are_there_count_when_others_are_missing() {
    let mut rng = StdRng::seed_from_u64(4);
    for case in cases() {
        let mut columns = case.columns(&mut rng);
        let mut given = 0;
        for cell in columns[case.columns.len() + 2..]
            .iter_mut()
            .flat_map(|column| &mut column.1)
        {
            if rng.random_bool(0.4) {
                *cell = f64::NAN
            } else {
                given += 1
            }
        }
        let count = check(&case.read(columns, &["u", "v"]));
        // Ambient axes outnumber the tangent directions.
        let ambient = matches!(case.form, Form::OnSphere(_));
        assert!(
            if ambient {
                3 * count >= 2 * given
            } else {
                count == given
            },
            "{count} of {given}"
        );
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
        assert_eq!(
            (both.len(), check(&both)),
            (2 * ROWS, ROWS * (dimension + 1))
        );
        assert_eq!(
            both.values.iter().filter(|value| value.is_nan()).count(),
            ROWS
        );

        columns.retain(|(name, _)| !name.starts_with("du_") || name == "du_dalong");
        let alone = case.read(columns, &["u"]);
        assert_eq!((alone.len(), check(&alone)), (ROWS, ROWS));
        assert!(
            alone
                .gradients
                .unwrap()
                .iter()
                .step_by(dimension)
                .all(|label| !label.is_nan())
        );
    }
}

#[test]
fn forces_and_torques_are_minus_the_gradient_in_the_world() {
    let mut rng = StdRng::seed_from_u64(6);
    let case = cases()
        .into_iter()
        .find(|case| case.columns.contains(&"tx"))
        .unwrap();
    let mut columns = case.columns(&mut rng);
    columns.truncate(case.columns.len() + 1);
    let rows: Vec<Vec<f64>> = (0..ROWS)
        .map(|row| columns[..8].iter().map(|column| column.1[row]).collect())
        .collect();
    for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
        let turned_in_world = |given: &[f64], step: f64| {
            let point = case.moved(given, 0, 0.0);
            let turn =
                So3::group_exp(&[0, 1, 2].map(|other| if other == axis { step } else { 0.0 }));
            field(
                &[
                    &So3::compose(&turn, point[..9].try_into().unwrap()),
                    &point[9..],
                ]
                .concat(),
                0,
            )
        };
        let torques = rows
            .iter()
            .map(|given| -difference(|step| turned_in_world(given, step)));
        columns.push((format!("torque_{name}"), torques.collect()));
        columns.push((
            format!("force_{name}"),
            rows.iter()
                .map(|given| -case.derivative(given, 3 + axis, 0))
                .collect(),
        ));
    }
    assert_eq!(check(&case.read(columns.clone(), &[])), ROWS * 6);
    columns.retain(|(name, _)| name != "torque_y" && name != "u");
    assert_eq!(check(&case.read(columns, &[])), ROWS * 5);
}
