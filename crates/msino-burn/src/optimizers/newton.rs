//! The two-step Newton-Sobolev method, without forming a matrix.

use burn::{store::RecordError, tensor::Tensor};
use rand::{SeedableRng, rngs::ChaCha8Rng};
use serde::{Deserialize, Serialize};

use super::{Optimizer, Progress};
use crate::{
    Objective,
    kronecker::KroneckerMetric,
    state,
    vectors::{dot, download},
};

/// The share of the first-order decrease that a step must deliver.
const SUFFICIENT_DECREASE: f64 = 1e-4;
const MOST_HALVINGS: usize = 8;
/// The damping is this multiple of the gradient's length at first, so it vanishes at a minimum.
const FIRST_DAMPING: f64 = 0.01;
/// Conjugate gradients stop when their residual has fallen this far, which is all that `f32` gives.
const TOLERANCE: f64 = 1e-6;

/// A damped Gauss-Newton step, then a safeguarded Newton step, each by preconditioned conjugate
/// gradients.
///
/// It needs the same objective at every step, and is best near a minimum, where it converges
/// quadratically. Neither stage is taken unless it lowers the loss.
#[derive(Serialize, Deserialize)]
pub struct Newton {
    #[serde(with = "state::tensors")]
    parameters: Tensor<1>,
    iterations: usize,
    damping_factor: f64,
    #[serde(with = "state::generator")]
    random: ChaCha8Rng,
    progress: Progress,
}

/// What one stage did.
struct Stage {
    terms: Vec<f64>,
    /// The accepted fraction of the solved step, or zero.
    size: f64,
}

impl Newton {
    /// The cost of one conjugate-gradient iteration in both stages, in gradients.
    pub const GRADIENTS_PER_ITERATION: f64 = 4.5;

    /// Starts from these parameters, with at most `iterations` conjugate gradients in the first
    /// stage and half as many in the second.
    pub fn new(parameters: Tensor<1>, iterations: usize, seed: u64) -> Self {
        Self {
            parameters,
            iterations,
            damping_factor: FIRST_DAMPING,
            random: ChaCha8Rng::seed_from_u64(seed),
            progress: Progress::default(),
        }
    }

    /// Solves (A + μI)δ = −∇ for the matrix A that `product` applies, and searches along δ.
    fn stage(
        &mut self,
        objective: &dyn Objective,
        iterations: usize,
        product: impl Fn(&Tensor<1>, &Tensor<1>) -> Tensor<1>,
    ) -> Stage {
        let (terms, gradient) = objective.gradient(&self.parameters);
        let mut stage = Stage { terms: download(terms), size: 0.0 };
        let loss: f64 = stage.terms.iter().sum();
        let damping = self.damping_factor * dot(&gradient, &gradient).sqrt();
        let factors = objective.metric_blocks(&self.parameters, &mut self.random);
        let Some(metric) = KroneckerMetric::new(factors, damping + loss, &self.parameters) else {
            return stage;
        };
        let damped = |vector: &Tensor<1>| product(&self.parameters, vector) + vector.clone() * damping;
        let step = conjugate_gradients(damped, |vector| metric.solve(vector), -gradient.clone(), iterations);

        let slope = dot(&gradient, &step);
        for size in (0..=MOST_HALVINGS).map(|halvings| 0.5f64.powi(halvings as i32)) {
            let trial = self.parameters.clone() + step.clone() * size;
            // Written so that NaN fails.
            if slope < 0.0
                && download(objective.terms(&trial)).iter().sum::<f64>()
                    <= loss + SUFFICIENT_DECREASE * size * slope
            {
                (self.parameters, stage.size) = (trial, size);
                break;
            }
        }
        stage
    }
}

/// Solves A·x = `right`. It stops early where A is not positive, which leaves x a descent direction.
fn conjugate_gradients(
    product: impl Fn(&Tensor<1>) -> Tensor<1>,
    precondition: impl Fn(Tensor<1>) -> Tensor<1>,
    right: Tensor<1>,
    iterations: usize,
) -> Tensor<1> {
    let (mut solution, mut direction, mut residual) =
        (right.zeros_like(), precondition(right.clone()), right);
    let mut energy = dot(&residual, &direction);
    let enough = energy * TOLERANCE.powi(2);
    for _ in 0..iterations {
        let image = product(&direction);
        let size = energy / dot(&direction, &image);
        if !(size > 0.0 && size.is_finite()) {
            break;
        }
        solution = solution + direction.clone() * size;
        residual = residual - image * size;
        let preconditioned = precondition(residual.clone());
        let previous = std::mem::replace(&mut energy, dot(&residual, &preconditioned));
        if energy <= enough {
            break;
        }
        direction = preconditioned + direction * (energy / previous);
    }
    solution
}

impl Optimizer for Newton {
    /// The line search sets the step size, so `sample` and `rate` play no part.
    fn step(&mut self, objective: &dyn Objective, _: &dyn Objective, _: f64) {
        let first = self.stage(objective, self.iterations, |at, vector| objective.gauss_newton(at, vector));
        self.damping_factor =
            (self.damping_factor * if first.size == 1.0 { 0.25 } else { 4.0 }).clamp(1e-8, 1e8);
        let second =
            self.stage(objective, self.iterations.div_ceil(2), |at, vector| objective.hessian(at, vector));
        self.progress.rejected_steps += usize::from(first.size + second.size == 0.0);
        (self.progress.terms, self.progress.step_size) = (first.terms, first.size);
    }

    fn progress(&mut self) -> Progress {
        self.progress.clone()
    }

    fn save(&self) -> Vec<u8> {
        state::to_bytes(self)
    }

    fn load(&mut self, saved: &[u8]) -> Result<(), RecordError> {
        *self = state::from_bytes(saved, &self.parameters.device())?;
        Ok(())
    }

    fn parameters(&self) -> Tensor<1> {
        self.parameters.clone()
    }
}
