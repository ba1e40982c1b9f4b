//! The optimiser that the settings ask for.

use burn::tensor::Tensor;
use msino_burn::{
    Adam, CustomCap, FusedPasses, MetricDescent, Newton, Optimizer, Sgd, frobenius_norm, layerwise_norm,
};

use super::{
    problem::{Problem, Recipe},
    source::Source,
};
use crate::{Cap, OptimizerKind};

/// Momentum multiplies a minibatch's noise, so it stays below 1 − this/(the batch's rows), or else 0.9.
const MOMENTUM_ROWS: f64 = 16.0;
const ADAM_WARM_UP: f64 = 40.0;
/// Conjugate gradients in a Newton step.
pub(super) const NEWTON_ITERATIONS: std::ops::RangeInclusive<usize> = 8..=48;

fn custom_cap(problem: &Problem, recipe: &Recipe, source: &mut Source) -> Option<CustomCap> {
    let (shape, factor) = (problem.architecture(recipe), 1.0 + recipe.loss.lambda);
    match problem.settings.cap {
        Cap::Spectral => None,
        Cap::Layerwise => {
            let constant = problem.curvature_constant();
            Some(Box::new(move |parameters| constant * factor * layerwise_norm(shape, parameters)))
        }
        Cap::Frobenius => {
            let seeds = source.sample(256).seeds;
            Some(Box::new(move |parameters| {
                factor * frobenius_norm(&FusedPasses::new(shape), parameters, &seeds)
            }))
        }
    }
}

pub(super) fn build(
    problem: &Problem,
    recipe: &Recipe,
    source: &mut Source,
    start: Tensor<1>,
    seed: u64,
) -> Box<dyn Optimizer> {
    let cap = custom_cap(problem, recipe, source);
    let rows = (source.batch_size() * source.rows_per_sample) as f64;
    let damping = if source.is_full_batch() { 0.0 } else { MOMENTUM_ROWS / rows };
    let momentum = source.batching().momentum().min(1.0 - damping.min(0.1));
    match problem.settings.optimizer {
        OptimizerKind::Metric => {
            Box::new(MetricDescent::new(start, source.batching(), seed).with_cap(cap).with_momentum(momentum))
        }
        OptimizerKind::Sgd => Box::new(Sgd::new(start, seed).with_cap(cap)),
        OptimizerKind::Newton => Box::new(Newton::new(start, *NEWTON_ITERATIONS.end(), seed)),
        OptimizerKind::Adam => Box::new(Adam::new(start, problem.settings.learning_rate)),
    }
}

/// The share of its largest step that the optimiser takes, before any decay.
pub(super) fn peak_rate(kind: OptimizerKind, step: usize) -> f64 {
    match kind {
        OptimizerKind::Adam => ((step + 1) as f64 / ADAM_WARM_UP).min(1.0),
        _ => 1.0,
    }
}
