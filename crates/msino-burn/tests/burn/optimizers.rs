//! The objective, the step cap and the optimisers.

use burn::{
    optim::{AdamConfig, Optimizer as _},
    tensor::{Device, Tensor},
};
use faer::{Mat, Side};
use msino_burn::{
    Adam, Architecture, Batching, Channels, CustomCap, FusedPasses, Jet, MetricDescent, Objective, Optimizer,
    Sgd, SobolevLabels, SobolevLoss, SobolevObjective, SparseOperator, SparseTerm, SpectralCap,
    frobenius_norm, layerwise_norm,
};
use msino_geometry::{Sphere, Surface, TriangleMesh};

use crate::{jets::sample, oracle, support::*};

pub fn shape(width: usize) -> Architecture {
    Architecture { width, depth: 2, ..Architecture::new(3, 1) }
}

/// Fits `scale`·sin(2z) to the values and gradients at `points`.
pub fn objective(
    shape: Architecture,
    points: &[f64],
    scale: f64,
    beta: f64,
    device: &Device,
) -> SobolevObjective<FusedPasses> {
    let seeds = Jet::seeds(&Sphere::new(2, 1.0).unwrap(), points, Channels::all(2), device);
    let (height, slope) =
        (seeds.value().narrow(1, 2, 1) * 2.0, seeds.gradient().unwrap().narrow(2, 2, 1) * 2.0);
    let labels = SobolevLabels::new(height.clone().sin() * scale)
        .with_gradients(height.cos().unsqueeze() * slope * scale);
    SobolevObjective {
        passes: FusedPasses::new(shape),
        labels: SobolevLoss { lambda: 0.5, beta }.targets(&labels, seeds.channels()),
        seeds,
        sparse_terms: Vec::new(),
    }
}

pub fn points(count: usize) -> Vec<f64> {
    sample(&Sphere::new(2, 1.0).unwrap(), count)
}

fn loss(objective: &dyn Objective, parameters: &Tensor<1>) -> f64 {
    numbers(objective.terms(parameters)).iter().sum()
}

/// With a mesh penalty too, against a Jacobian of `f64` finite differences and a dense eigensolver.
#[test]
fn the_gradient_and_the_cap_match_dense_algebra() {
    let (shape, surface) = (shape(6), Surface::Mesh(TriangleMesh::icosphere(1)));
    for device in devices() {
        let mut objective = objective(shape, &points(20), 1.0, 0.01, &device);
        let vertices = surface.vertices().as_flattened();
        objective.sparse_terms.push(SparseTerm {
            seeds: Jet::new(tensor(vertices, [1, 42, 3], &device), Channels::VALUE),
            operator: SparseOperator::new(surface.laplacian(), &device),
            targets: Tensor::zeros([42, 1], &device),
            weights: Tensor::full([42, 1], 0.002, &device),
            shared: None,
        });
        let parameters = shape.initial_parameters(2.0, &mut generator(3), &device);

        let (start, seeds) = (numbers(parameters.clone()), numbers(objective.seeds.stack()));
        let (targets, weights) =
            (numbers(objective.labels.targets.clone()), numbers(objective.labels.weights.clone()));
        let residuals = |parameters: &[f64]| -> Vec<f64> {
            let pointwise =
                oracle::moved(&oracle::jets(shape, Channels::all(2), parameters, &seeds), &targets, -1.0);
            let mesh = surface.laplacian().apply(&oracle::jets(shape, Channels::VALUE, parameters, vertices));
            let weights = weights.iter().chain(&[0.002; 42]);
            pointwise
                .iter()
                .chain(&mesh)
                .zip(weights)
                .map(|(residual, weight)| residual * weight.sqrt())
                .collect()
        };
        let column = |index: usize| {
            oracle::differences(1e-3, |t| {
                let mut moved = start.clone();
                moved[index] += t;
                residuals(&moved)
            })
            .0
        };
        let (jacobian, at_start): (Vec<_>, _) = ((0..start.len()).map(column).collect(), residuals(&start));

        let (terms, gradient) = objective.gradient(&parameters);
        assert_close(&[numbers(terms).iter().sum()], &[dot(&at_start, &at_start)], 1e-5, "loss");
        assert_close(&[loss(&objective, &parameters)], &[dot(&at_start, &at_start)], 1e-5, "loss alone");
        let expected: Vec<f64> = jacobian.iter().map(|column| 2.0 * dot(column, &at_start)).collect();
        assert_close(&numbers(gradient), &expected, 1e-5, "gradient");

        // A diagonal metric, whose inverse has entries 1, 2, 3, 1, …
        let scales: Vec<f64> = (0..start.len()).map(|index| (index % 3 + 1) as f64).collect();
        for scales in [vec![1.0; start.len()], scales] {
            let matrix = Mat::from_fn(start.len(), start.len(), |i, j| {
                2.0 * dot(&jacobian[i], &jacobian[j]) * (scales[i] * scales[j]).sqrt()
            });
            let largest = *matrix.self_adjoint_eigenvalues(Side::Lower).unwrap().last().unwrap();
            let inverse_metric = |vector| vector * tensor(&scales, [scales.len()], &device);
            let cap = SpectralCap::new(&objective, &parameters, &inverse_metric, &mut generator(0));
            assert_close(&numbers(cap.estimate()), &[largest], 1e-3, "largest eigenvalue");
        }
    }
}

#[test]
fn a_sparse_term_that_shares_the_batch_gives_the_same_gradient() {
    let (shape, surface) = (shape(6), Surface::Mesh(TriangleMesh::icosphere(1)));
    let vertices = surface.vertices().as_flattened();
    for (device, batch) in devices().into_iter().flat_map(|device| [(device.clone(), 42), (device, 30)]) {
        let parameters = shape.initial_parameters(2.0, &mut generator(3), &device);
        let [apart, shared] = [false, true].map(|shares_batch| {
            let mut objective = objective(shape, &vertices[..3 * batch], 1.0, 0.0, &device);
            // Some values are missing.
            objective.labels.weights = objective.labels.weights.slice_fill([0..1, 3..9], 0.0);
            objective.sparse_terms.push(SparseTerm {
                seeds: Jet::at_vertices(&surface, Channels::VALUE, &device),
                operator: SparseOperator::new(surface.laplacian(), &device),
                targets: Tensor::zeros([42, 1], &device),
                weights: Tensor::full([42, 1], 0.002, &device),
                shared: shares_batch.then(Default::default),
            });
            let (terms, gradient) = objective.gradient(&parameters);
            [numbers(terms), numbers(gradient)]
        });
        assert_close(&shared[0], &apart[0], 1e-5, "terms");
        assert_close(&shared[1], &apart[1], 1e-5, "gradient");
    }
}

/// With no hidden layer the Gauss-Newton matrix is the Kronecker product exactly.
#[test]
fn the_metric_blocks_of_a_linear_model_are_exact() {
    let shape = Architecture { depth: 0, ..shape(1) };
    for device in devices() {
        let objective = objective(shape, &points(30), 1.0, 0.1, &device);
        let [parameters, direction] =
            [0, 1].map(|seed| shape.initial_parameters(1.0, &mut generator(seed), &device));
        let block = objective.metric_blocks(&parameters, &mut generator(0)).remove(0);
        let msino_burn::MetricBlock::Kronecker { inputs, outputs } = block else { panic!("{block:?}") };
        let [inputs, outputs] = [inputs, outputs].map(|factor| factor.to_device(&device));
        let product = inputs.matmul(direction.clone().reshape([4, 1])).matmul(outputs);
        assert_close(
            &numbers(product),
            &numbers(objective.gauss_newton(&parameters, &direction)),
            1e-5,
            "G·v",
        );
    }
}

fn train(optimizer: &mut dyn Optimizer, objective: &dyn Objective, steps: usize) -> f64 {
    (0..steps).for_each(|_| optimizer.step(objective, objective, 1.0));
    optimizer.progress();
    loss(objective, &optimizer.parameters())
}

#[test]
fn adam_takes_the_steps_of_burns_adam() {
    for device in devices() {
        let objective = objective(shape(16), &points(100), 1.0, 0.0, &device);
        let start = shape(16).initial_parameters(1.5, &mut generator(0), &device);
        let (mut ours, theirs) =
            (Adam::new(start.clone(), 0.01), AdamConfig::new().with_epsilon(1e-8).build());
        let (mut parameters, mut state) = (start.clone(), None);
        for _ in 0..5 {
            ours.step(&objective, &objective, 1.0);
            (parameters, state) =
                theirs.step(0.01, parameters.clone(), objective.gradient(&parameters).1, state);
        }
        assert_close(&numbers(ours.parameters() - start.clone()), &numbers(parameters - start), 1e-4, "adam");
    }
}

#[test]
fn the_metric_beats_adam_and_plain_steps_on_every_device() {
    for device in devices() {
        let objective = objective(shape(16), &points(100), 1.0, 0.0, &device);
        let start = shape(16).initial_parameters(1.5, &mut generator(0), &device);
        let metric = train(&mut MetricDescent::new(start.clone(), Batching::Full, 0), &objective, 100);
        let adam = train(&mut Adam::new(start.clone(), 0.02), &objective, 100);
        let sgd = train(&mut Sgd::new(start.clone(), 0), &objective, 100);
        assert!(adam.max(sgd) < 0.1 * loss(&objective, &start), "adam {adam}, sgd {sgd}");
        assert!(metric < 0.1 * adam.min(sgd), "metric {metric}, adam {adam}, sgd {sgd}");
    }
}

#[test]
fn plain_steps_never_raise_the_loss() {
    let device = Device::flex();
    let objective = objective(shape(16), &points(50), 1000.0, 0.1, &device);
    let mut optimizer = Sgd::new(shape(16).initial_parameters(10.0, &mut generator(0), &device), 0);
    let losses: Vec<f64> = (0..100).map(|_| train(&mut optimizer, &objective, 1)).collect();
    assert!(losses.is_sorted_by(|before, after| after <= before) && losses[99] < losses[0], "{losses:?}");
}

#[test]
fn hostile_settings_do_not_diverge() {
    const STEPS: usize = 200;
    let (device, points) = (Device::flex(), points(128));
    let mut failures = Vec::new();
    // Small batches with huge labels and no β are the hardest, and get more seeds.
    for seed in (0..500).filter(|seed| *seed < 100 || seed & 14 == 12) {
        let pick = |bit: u32, choices: [f64; 2]| choices[(seed as usize >> bit) & 1];
        let (frequency, beta, scale) = (pick(0, [3.0, 30.0]), pick(1, [0.0, 1.0]), pick(2, [1.0, 1e4]));
        let (batching, batch, momentum) =
            if seed & 8 == 0 { (Batching::Full, 128, 0.99) } else { (Batching::Minibatch, 8, 0.9) };
        let whole = objective(shape(16), &points, scale, beta, &device);
        let batches: Vec<_> = points
            .chunks(3 * batch)
            .map(|points| objective(shape(16), points, scale, beta, &device))
            .collect();
        let start = shape(16).initial_parameters(frequency, &mut generator(seed), &device);
        let cap = || -> Option<CustomCap> {
            let seeds = whole.seeds.clone();
            match seed % 3 {
                0 => None,
                1 => Some(Box::new(|parameters| 1.5 * layerwise_norm(shape(16), parameters))),
                _ => Some(Box::new(move |parameters| {
                    1.5 * frobenius_norm(&FusedPasses::new(shape(16)), parameters, &seeds)
                })),
            }
        };
        let optimizers: [&mut dyn Optimizer; 2] = [
            &mut Sgd::new(start.clone(), seed).with_cap(cap()),
            &mut MetricDescent::new(start.clone(), batching, seed).with_cap(cap()).with_momentum(momentum),
        ];
        for optimizer in optimizers {
            batches.iter().cycle().take(STEPS).for_each(|batch| optimizer.step(batch, batch, 1.0));
            let rejected = optimizer.progress().rejected_steps;
            let (first, last) = (loss(&whole, &start), loss(&whole, &optimizer.parameters()));
            if !(last < first && rejected < STEPS / 5) {
                failures.push(format!(
                    "seed {seed}: from {first:.3e} to {last:.3e}, with {rejected} steps rejected"
                ));
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn a_poisoned_batch_is_rolled_back() {
    let device = Device::flex();
    let [clean, poisoned] = [1.0, 1e30].map(|scale| objective(shape(16), &points(50), scale, 0.0, &device));
    let mut optimizer = MetricDescent::new(
        shape(16).initial_parameters(1.5, &mut generator(0), &device),
        Batching::Minibatch,
        0,
    );
    let before = train(&mut optimizer, &clean, 25);
    optimizer.step(&poisoned, &poisoned, 1.0);
    assert!(train(&mut optimizer, &clean, 100) < before);
    assert!(optimizer.progress().rejected_steps > 0);
}
