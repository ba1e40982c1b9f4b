//! The step cap: the squared spectral norm of the residuals' Jacobian, by power iteration.

use burn::tensor::Tensor;
use rand::Rng;
use serde::{Deserialize, Serialize};

use crate::{
    Objective, state,
    update::{FLOOR, Update},
    vectors::random_signs,
};

/// Rows (channels × samples) on which the estimate is made, when the batch has many more.
const FEWEST_ROWS: usize = 768;
/// Iterations that start the estimate.
const WARM_UP: usize = 20;
/// The estimate falls no faster than this from one step to the next, since one batch can miss the
/// stiffest direction.
const SLOWEST_FALL: f32 = 0.9;

/// A running estimate of L, the largest eigenvalue of P⁻¹G, for a metric P on the parameters.
///
/// A gradient step P⁻¹∇ of size at most 1/L cannot raise the Gauss-Newton model of the loss.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SpectralCap {
    /// The probe v, with vᵀPv = 1.
    #[serde(with = "state::tensors")]
    probe: Tensor<1>,
    /// P·v, from which the probe is made again when P changes.
    #[serde(with = "state::tensors")]
    lowered: Tensor<1>,
    #[serde(with = "state::tensors")]
    estimate: Tensor<1>,
}

impl SpectralCap {
    /// How many of a batch's samples suffice for the estimate, if that is at most half of them.
    pub fn sample_size(batch: usize, channels: usize) -> Option<usize> {
        Some(FEWEST_ROWS.div_ceil(channels).max(batch / 32)).filter(|count| 2 * count <= batch)
    }

    /// Starts the estimate from a random probe. `inverse_metric` applies P⁻¹.
    pub fn new(
        objective: &dyn Objective,
        parameters: &Tensor<1>,
        inverse_metric: &dyn Fn(Tensor<1>) -> Tensor<1>,
        random: &mut dyn Rng,
    ) -> Self {
        let signs = random_signs(parameters.dims(), random, parameters);
        let zero = Tensor::zeros([1], (&parameters.device(), parameters.dtype()));
        let mut cap = Self { probe: signs.clone(), lowered: signs, estimate: zero.clone() };
        cap.change_metric(inverse_metric);
        for _ in 0..WARM_UP {
            cap.estimate = zero.clone();
            cap.update(objective, parameters, inverse_metric);
        }
        cap
    }

    /// One power iteration.
    pub fn update(
        &mut self,
        objective: &dyn Objective,
        parameters: &Tensor<1>,
        inverse_metric: &dyn Fn(Tensor<1>) -> Tensor<1>,
    ) {
        self.lowered = objective.gauss_newton(parameters, &self.probe);
        self.estimate = self.normalize(inverse_metric);
    }

    /// One power iteration on `sample`, and the terms and gradient of `objective`.
    pub(super) fn update_with_gradient(
        &mut self,
        objective: &dyn Objective,
        sample: &dyn Objective,
        parameters: &Tensor<1>,
        inverse_metric: &dyn Fn(Tensor<1>) -> Tensor<1>,
    ) -> (Tensor<1>, Tensor<1>) {
        let gradient;
        (gradient, self.lowered) = match is_same(objective, sample) {
            true => objective.gradient_and_gauss_newton(parameters, &self.probe),
            false => (objective.gradient(parameters), sample.gauss_newton(parameters, &self.probe)),
        };
        self.estimate = self.normalize(inverse_metric);
        gradient
    }

    /// The estimate of L, as one number on the device.
    pub fn estimate(&self) -> Tensor<1> {
        self.estimate.clone()
    }

    /// Carries the probe over to a new metric.
    pub(super) fn change_metric(&mut self, inverse_metric: &dyn Fn(Tensor<1>) -> Tensor<1>) {
        self.normalize(inverse_metric);
    }

    /// Raises the estimate, after a step proved too long.
    pub(super) fn raise(&mut self, factor: f64) {
        self.estimate = self.estimate.clone() * factor;
    }

    /// Makes the probe from `lowered`, and returns the estimate that its length gives.
    fn normalize(&mut self, inverse_metric: &dyn Fn(Tensor<1>) -> Tensor<1>) -> Tensor<1> {
        let raised = inverse_metric(self.lowered.clone());
        let estimate;
        [self.probe, self.lowered, estimate] =
            Update::Normalize { fall: SLOWEST_FALL }.apply([&raised, &self.lowered, &self.estimate]);
        estimate
    }
}

/// An objective can share its address with one that it wraps, so the types are compared too. A false
/// answer for one object would only cost time.
fn is_same(one: &dyn Objective, other: &dyn Objective) -> bool {
    std::ptr::eq(one, other)
}

/// Whether an estimate comes from a probe that has vanished or overflowed, and must start again.
pub(super) fn is_lost(estimate: f64) -> bool {
    !(estimate > 2.0 * f64::from(FLOOR).sqrt() && estimate.is_finite())
}
