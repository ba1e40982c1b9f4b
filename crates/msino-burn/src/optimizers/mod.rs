//! Optimisers of flat parameters. Each is a direction and a step rule.

mod adam;
mod cap;
mod kronecker;
mod metric;
mod newton;
mod sgd;

pub use adam::Adam;
use burn::tensor::Tensor;
pub use cap::SpectralCap;
pub use metric::MetricDescent;
pub use newton::Newton;
pub use sgd::Sgd;

use crate::Objective;

/// A constant L of the parameters, such as the paper's, that replaces the spectral one in η ≤ 1/L.
pub type CustomCap = Box<dyn Fn(&Tensor<1>) -> f64>;

/// Whether every step sees the same objective.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Batching {
    /// Every step sees all the data, so successive losses can be compared.
    Full,
    /// Each step sees a random part of it.
    Minibatch,
}

/// Where an optimiser stands.
#[derive(Clone, Debug, Default)]
pub struct Progress {
    /// The terms of the loss before the latest step.
    pub terms: Vec<f64>,
    /// The estimate L of the Gauss-Newton matrix's largest eigenvalue, in the optimiser's metric.
    pub curvature: Option<f64>,
    /// The latest step size η.
    pub step_size: f64,
    /// How many steps the safeguard has undone or skipped.
    pub rejected_steps: usize,
}

/// A rule that lowers an [`Objective`], one step at a time.
pub trait Optimizer {
    /// Takes one step, of `rate` times the largest size that the optimiser allows (0 < `rate` ≤ 1).
    ///
    /// `sample` is the objective on which the step cap is estimated: the same one, or a random part
    /// of a large batch.
    fn step(&mut self, objective: &dyn Objective, sample: &dyn Objective, rate: f64);

    /// Waits for the device, applies any safeguard that is due, and reports.
    fn progress(&mut self) -> Progress;

    /// The newest parameters that have passed the safeguard. [`progress`](Self::progress) brings
    /// them up to date.
    fn parameters(&self) -> Tensor<1>;

    /// Says that later losses are not comparable with earlier ones, as after a change of λ.
    fn objective_changed(&mut self) {}
}
