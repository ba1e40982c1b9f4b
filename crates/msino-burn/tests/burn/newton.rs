//! Hessian products, the Newton method and the diagnostics.

use burn::tensor::{Device, Tensor};
use faer::{Mat, Side};
use msino_burn::{
    Architecture, Channels, DiagnosticContext, Diagnostics, FusedPasses, Jet, Newton, Objective, Optimizer,
    Passes, SobolevObjective, WeightedTargets, frobenius_norm, hessian_range, layerwise_norm,
};
use msino_geometry::Sphere;

use crate::{
    optimizers::{objective, points, shape},
    oracle,
    support::*,
};

/// A network of two units, and an objective whose minimum is exactly at these parameters.
fn teacher(device: &Device) -> (Architecture, Vec<f64>, SobolevObjective<FusedPasses>) {
    let shape = Architecture { depth: 1, ..shape(2) };
    let minimum = vec![2.0, -1.0, 1.0, 2.5, -1.5, 1.0, 0.3, -0.8, 1.0, 0.8, 0.2];
    let (passes, seeds) = (
        FusedPasses::new(shape),
        Jet::seeds(&Sphere::new(2, 1.0).unwrap(), &points(64), Channels::gradient(2), device),
    );
    let targets = passes.forward(&tensor(&minimum, [11], device), &seeds).stack();
    let labels = WeightedTargets { weights: targets.ones_like() / 64.0, targets };
    (shape, minimum, SobolevObjective { passes, seeds, labels, sparse_terms: Vec::new() })
}

#[test]
fn newton_converges_quadratically() {
    for device in devices() {
        let (_, minimum, objective) = teacher(&device);
        let direction = uniform(11, &mut generator(0));
        let distance = |parameters: Tensor<1>| {
            let offset = oracle::moved(&numbers(parameters), &minimum, -1.0);
            dot(&offset, &offset).sqrt()
        };
        // A linear method's error would fall only in proportion to its start.
        for start in [0.1, 0.03, 0.01] {
            let mut newton =
                Newton::new(tensor(&oracle::moved(&minimum, &direction, start), [11], &device), 30, 0);
            let before = distance(newton.parameters());
            newton.step(&objective, &objective, 1.0);
            let after = distance(newton.parameters());
            assert!(after < 0.1 * before * before, "from {before} to {after}");
        }
    }
}

#[test]
fn hessian_products_and_eigenvalues_match_dense_differences() {
    let shape = Architecture { depth: 1, ..shape(4) };
    for device in devices() {
        let objective = objective(shape, &points(12), 3.0, 0.01, &device);
        let parameters = shape.initial_parameters(2.0, &mut generator(1), &device);
        let [start, seeds] = [numbers(parameters.clone()), numbers(objective.seeds.stack())];
        let [targets, weights] =
            [&objective.labels.targets, &objective.labels.weights].map(|stack| numbers(stack.clone()));
        let entry = |i: usize, j: usize| {
            let loss = |along_i: f64, along_j: f64| {
                let mut moved = start.clone();
                moved[i] += along_i;
                moved[j] += along_j;
                let residuals =
                    oracle::moved(&oracle::jets(shape, Channels::all(2), &moved, &seeds), &targets, -1.0);
                residuals
                    .iter()
                    .zip(&weights)
                    .map(|(residual, weight)| weight * residual * residual)
                    .sum::<f64>()
            };
            let h = 3e-3;
            (loss(h, h) - loss(h, -h) - loss(-h, h) + loss(-h, -h)) / (4.0 * h * h)
        };
        let dense = Mat::from_fn(start.len(), start.len(), entry);
        let direction = uniform(start.len(), &mut generator(2));
        let expected = Vec::from_iter(
            (0..start.len()).map(|row| dot(&Vec::from_iter(dense.row(row).iter().copied()), &direction)),
        );
        assert_close(
            &numbers(objective.hessian(&parameters, &tensor(&direction, [start.len()], &device))),
            &expected,
            1e-3,
            "H·v",
        );

        let values = dense.self_adjoint_eigenvalues(Side::Lower).unwrap();
        let range = hessian_range(&objective, &parameters, 21, &mut generator(0));
        assert!(values[0] < 0.0);
        assert_close(&[range.least], &[values[0]], 1e-2, "least eigenvalue");
        assert_close(&[range.greatest], &[values[values.len() - 1]], 1e-3, "greatest eigenvalue");
    }
}

#[test]
fn the_papers_norms_match_their_definitions() {
    let device = Device::flex();
    // Singular values 3 and 4, then a column of length 13.
    let small = Architecture { inputs: 2, depth: 1, ..shape(2) };
    let norm = layerwise_norm(small, &tensor(&[0.0, 3.0, -4.0, 0.0, 9.0, 9.0, 5.0, 12.0, 9.0], [9], &device));
    assert_close(&[norm], &[52.0], 1e-9, "S");

    let shape = Architecture { outputs: 2, ..shape(5) };
    let (parameters, points) = (shape.initial_parameters(2.0, &mut generator(0), &device), points(10));
    let squares = (0..shape.parameter_count()).map(|index| {
        let (column, _) = oracle::differences(1e-3, |t| {
            let mut moved = numbers(parameters.clone());
            moved[index] += t;
            oracle::jets(shape, Channels::VALUE, &moved, &points)
        });
        dot(&column, &column) / 10.0
    });
    let seeds = Jet::new(tensor(&points, [1, 10, 3], &device), Channels::VALUE);
    assert_close(
        &[frobenius_norm(&FusedPasses::new(shape), &parameters, &seeds)],
        &[squares.sum()],
        1e-5,
        "Frobenius",
    );
}

#[test]
fn diagnostics_near_a_strict_minimum_agree_with_each_other() {
    let device = Device::flex();
    let (architecture, minimum, whole) = teacher(&device);
    let parameters = tensor(&oracle::moved(&minimum, &uniform(11, &mut generator(0)), 0.01), [11], &device);
    let doubled = SobolevObjective {
        labels: WeightedTargets { weights: whole.labels.weights.clone() * 2.0, ..whole.labels.clone() },
        ..whole.clone()
    };
    let context = DiagnosticContext {
        architecture,
        seeds: &whole.seeds,
        minibatches: &[&whole, &doubled],
        lambda: 1.0,
        curvature_constant: 1.5,
    };
    let found = Diagnostics::measure(&whole, &parameters, context, &mut generator(0));
    let gradient = numbers(whole.gradient(&parameters).1);
    // Near a minimum of zero loss, H is G and the PL ratio lies within its spectrum.
    assert_close(&[found.measured_smoothness], &[found.hessian.greatest], 0.02, "L");
    assert_close(&[found.gradient_variance.unwrap()], &[dot(&gradient, &gradient) / 2.0], 1e-4, "variance");
    assert!(found.hessian.least < found.pl_ratio && found.pl_ratio < found.hessian.greatest, "{found:?}");
    assert!((0.98..=2.0).contains(&found.descent_ratio) && found.step_ratio < 0.5, "{found:?}");
    assert!(
        found.convexity_radius.unwrap() >= 1e-3 && found.paper_smoothness == 3.0 * found.layerwise_norm,
        "{found:?}"
    );
}
