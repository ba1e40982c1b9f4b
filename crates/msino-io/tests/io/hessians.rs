//! Hessian columns against second differences along geodesics, on every smooth domain.
//!
//! The axes' vectors come from differences too, of moving in the table's own coordinates.

use msino_geometry::{Embedding, Manifold};
use msino_io::{Answers, Queries, Samples, Table};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::cases::{Case, Form, ROWS, basis, cases, columns_of, difference, field};
use crate::gradients::check as check_gradients;
use crate::support::{assert_close, dot};

const VALUES: [&str; 2] = ["u", "v"];
const STEP: f64 = 4e-3;
const TOLERANCE: f64 = 1e-6;

type Columns = Vec<(String, Vec<f64>)>;

/// By polarisation of fourth-order differences.
fn hessian(manifold: &dyn Manifold, point: &[f64], [a, b]: [&[f64]; 2], output: usize) -> f64 {
    let lengths = [a, b].map(|vector| dot(vector, vector).sqrt());
    let second = |sign: f64| {
        let at = |step: f64| {
            let unit = |(a, b): (&f64, &f64)| a / lengths[0] + sign * b / lengths[1];
            let tangent: Vec<_> = a.iter().zip(b).map(|pair| step * unit(pair)).collect();
            let mut reached = point.to_vec();
            manifold.exp(point, &tangent, &mut reached);
            field(&reached, output)
        };
        let central = |step: f64| (at(step) - 2.0 * at(0.0) + at(-step)) / (step * step);
        (4.0 * central(STEP) - central(2.0 * STEP)) / 3.0
    };
    lengths[0] * lengths[1] * (second(1.0) - second(-1.0)) / 4.0
}

/// Points, values and gradients, and then the Hessians' entries for axes i ≤ j.
fn all_columns(case: &Case, rng: &mut StdRng) -> Columns {
    let mut columns = case.columns(rng);
    let manifold = case.read(columns.clone(), &VALUES).domain.manifold().unwrap();
    let site = |row: usize| {
        let given = columns[..case.columns.len()].iter().map(|column| column.1[row]);
        let given: Vec<_> = given.collect();
        let point = case.moved(&given, 0, 0.0);
        let velocity = |axis: usize, component: usize| {
            difference(|step| {
                let mut tangent = vec![0.0; manifold.dimension()];
                manifold.log(&point, &case.moved(&given, axis, step), &mut tangent);
                tangent[component]
            })
        };
        let vector = |axis| (0..manifold.dimension()).map(|component| velocity(axis, component)).collect();
        let vectors: Vec<Vec<f64>> = (0..case.axes.len()).map(vector).collect();
        (point, vectors)
    };
    let sites: Vec<_> = (0..ROWS).map(site).collect();
    for (output, name) in VALUES.into_iter().enumerate() {
        for (i, first) in case.axes.iter().enumerate() {
            for (j, second) in case.axes.iter().enumerate().skip(i) {
                let cells = sites
                    .iter()
                    .map(|(point, axes)| hessian(&*manifold, point, [&axes[i], &axes[j]], output));
                columns.push((format!("d2{name}_d{first}_d{second}"), cells.collect()));
            }
        }
    }
    columns
}

/// Checks every label, and counts the Hessians' entries on and above the diagonal.
fn check(samples: &Samples) -> usize {
    samples.validate().unwrap();
    if samples.gradients.is_some() {
        check_gradients(samples);
    }
    let manifold = samples.domain.manifold().unwrap();
    let (dimension, outputs) = (manifold.dimension(), samples.names.len());
    let mut count = 0;
    for sample in (0..samples.len()).map(|index| samples.select(&[index])) {
        let basis = basis(&sample);
        let labels = sample.hessians.iter().flatten().enumerate();
        for (slot, &label) in labels.filter(|(_, label)| !label.is_nan()) {
            let (row, column) = (slot / outputs / dimension, slot / outputs % dimension);
            let pair = [&basis[row][..], &basis[column]];
            let expected = hessian(&*manifold, &sample.points, pair, slot % outputs);
            assert_close(&[label], &[expected], TOLERANCE);
            count += usize::from(row <= column);
        }
    }
    count
}

/// The points, and the other columns with these names.
fn keep(case: &Case, columns: &Columns, names: &[String]) -> Columns {
    let kept = |name: &String| case.columns.contains(&name.as_str()) || names.contains(name);
    columns.iter().filter(|column| kept(&column.0)).cloned().collect()
}

fn is_oblique(case: &Case) -> bool {
    matches!(case.form, Form::OnSphere(_))
}

#[test]
fn whole_hessians_are_in_the_frame_and_predictions_invert_them() {
    let mut rng = StdRng::seed_from_u64(11);
    for case in cases() {
        let columns = all_columns(&case, &mut rng);
        let samples = case.read(columns.clone(), &VALUES);
        let dimension = samples.domain.dimension();
        assert!(samples.directions.is_none());
        assert_eq!((samples.len(), check(&samples)), (ROWS, ROWS * dimension * (dimension + 1)));

        let table = Table::from_columns(columns.clone()).unwrap();
        let predicted = Queries::from_table(&table, &samples.domain).unwrap().into_table(Answers {
            names: &samples.names,
            rotation: None,
            values: &samples.values,
            gradients: samples.gradients.as_deref(),
            laplacians: Some(&samples.values),
            hessians: samples.hessians.as_deref(),
        });
        let mut names = table.names().to_vec();
        let first = names.iter().position(|name| name.starts_with("d2")).unwrap();
        names.splice(first..first, VALUES.map(|name| format!("laplacian_{name}")));
        assert_eq!(predicted.names(), names);
        for (name, expected) in &columns {
            assert_close(predicted.column(name).unwrap(), expected, TOLERANCE);
        }
        let again = case.read(columns_of(&predicted), &VALUES);
        assert_close(&again.hessians.unwrap(), &samples.hessians.unwrap(), 1e-13);
        assert_eq!(again.laplacians.unwrap(), samples.values);
    }
}

#[test]
fn any_entries_along_perpendicular_axes_all_count() {
    let mut rng = StdRng::seed_from_u64(12);
    for case in cases().into_iter().filter(|case| !is_oblique(case)) {
        let mut columns = all_columns(&case, &mut rng);
        // Gradient labels, and Hessian labels.
        let mut given = [0, 0];
        for (name, cells) in &mut columns[case.columns.len() + 2..] {
            for cell in cells {
                if rng.random_bool(0.5) {
                    *cell = f64::NAN;
                } else {
                    given[usize::from(name.starts_with("d2"))] += 1;
                }
            }
        }
        let samples = case.read(columns, &VALUES);
        assert_eq!([check_gradients(&samples), check(&samples)], given);
    }
}

#[test]
fn one_entry_shares_its_sample_with_a_gradient_along_it_or_a_whole_one() {
    let mut rng = StdRng::seed_from_u64(13);
    for case in cases() {
        let columns = all_columns(&case, &mut rng);
        let axis = case.axes[0];
        let whole: Vec<_> = case.axes.iter().map(|axis| format!("du_d{axis}")).collect();
        // A sphere's own axis needs a tangent part.
        let usable = |&row: &usize| match case.form {
            Form::OnSphere(radius) => (columns[0].1[row] / radius).powi(2) < 0.99,
            _ => true,
        };
        for gradient in [&[], &whole[..1], &whole] {
            let names = [gradient, &["u".to_owned(), format!("d2u_d{axis}_d{axis}")]].concat();
            let samples = case.read(keep(&case, &columns, &names), &[]);
            assert_eq!((samples.len(), check(&samples)), (ROWS, (0..ROWS).filter(usable).count()));
            if gradient == whole {
                assert_eq!(check_gradients(&samples), ROWS * samples.domain.dimension());
            }
        }
    }
}

#[test]
fn oblique_axes_take_further_samples_where_one_basis_cannot_hold_them() {
    let mut rng = StdRng::seed_from_u64(14);
    for case in cases().into_iter().filter(is_oblique) {
        let columns = all_columns(&case, &mut rng);
        let read = |pairs: &[[usize; 2]]| {
            let name = |&[i, j]: &[usize; 2]| format!("d2u_d{}_d{}", case.axes[i], case.axes[j]);
            let names: Vec<_> = pairs.iter().map(name).collect();
            case.read(keep(&case, &columns, &names), &[])
        };
        let diagonal = read(&[[0, 0], [1, 1], [2, 2]]);
        assert_eq!(check(&diagonal), diagonal.len());
        assert!(diagonal.len() >= 3 * ROWS - 2);
        let block = read(&[[0, 0], [0, 1], [1, 1]]);
        assert_eq!(block.len(), ROWS);
        assert!(check(&block) > 2 * ROWS);
        assert!(check(&read(&[[0, 0], [0, 1], [1, 1], [2, 2]])) > check(&block));
    }
}

#[test]
fn a_directional_derivative_leaves_a_hessian_its_directions() {
    let mut rng = StdRng::seed_from_u64(15);
    for case in cases() {
        let mut columns = all_columns(&case, &mut rng);
        let table = Table::from_columns(columns.clone()).unwrap();
        columns.retain(|(name, _)| !name.starts_with("du_"));
        let mut directional = vec![0.0; ROWS];
        for axis in &case.axes {
            let slopes = table.column(&format!("du_d{axis}")).unwrap();
            directional.iter_mut().zip(slopes).for_each(|(sum, slope)| *sum += slope);
            columns.push((format!("along_{axis}"), vec![1.0; ROWS]));
        }
        columns.push(("du_dalong".to_owned(), directional));
        let samples = case.read(columns, &["u"]);
        let dimension = samples.domain.dimension();
        assert_eq!(
            (samples.len(), check_gradients(&samples), check(&samples)),
            (2 * ROWS, ROWS, ROWS * dimension * (dimension + 1) / 2)
        );
    }
}
