//! Optimisers of flat parameters. Each is a direction and a step rule.

mod adam;
mod cap;
mod metric;
mod newton;
mod sgd;

pub use adam::Adam;
use burn::{store::RecordError, tensor::Tensor};
pub use cap::SpectralCap;
pub use metric::MetricDescent;
pub use newton::Newton;
use serde::{Deserialize, Serialize};
pub use sgd::Sgd;

use crate::Objective;

/// No step, before momentum, is longer than this. G says nothing about larger moves of a network's
/// weights, and the cap alone would allow them where the residuals are huge.
const TRUST_RADIUS: f64 = 0.1;

/// A constant L of the parameters, such as the paper's, that replaces the spectral one in η ≤ 1/L.
pub type CustomCap = Box<dyn Fn(&Tensor<1>) -> f64>;

/// Whether every step sees the same objective.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Batching {
    /// Every step sees all the data, so successive losses can be compared.
    Full,
    /// Each step sees a random part of it.
    Minibatch,
}

impl Batching {
    /// A full batch drops its momentum whenever the loss rises, so it can afford far more.
    pub fn momentum(self) -> f64 {
        if self == Self::Full { 0.998 } else { 0.97 }
    }
}

/// Where an optimiser stands.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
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

impl Progress {
    /// The sum of the terms.
    pub fn loss(&self) -> f64 {
        self.terms.iter().sum()
    }
}

/// A rule that lowers an [`Objective`], one step at a time.
///
/// ```
/// use burn::tensor::Device;
/// use msino_burn::*;
/// use rand::{SeedableRng, rngs::ChaCha8Rng};
///
/// let (sphere, device) = (msino_geometry::Sphere::new(2, 1.0)?, Device::flex());
/// let seeds = Jet::seeds(&sphere, &[0.0, 0.6, 0.8, 1.0, 0.0, 0.0], Channels::gradient(2), &device);
/// let labels = SobolevLabels::from_jet(&seeds.clone().narrow(2, 1));
/// let shape = Architecture::new(3, 1);
/// let objective = SobolevObjective {
///     passes: FusedPasses::new(shape),
///     labels: SobolevLoss { lambda: 1.0, beta: 0.0 }.targets(&labels, seeds.channels()),
///     seeds,
///     sparse_terms: Vec::new(),
/// };
/// let start = shape.initial_parameters(1.0, &mut ChaCha8Rng::seed_from_u64(0), &device);
/// let mut optimizer = MetricDescent::new(start, Batching::Full, 0);
/// (0..50).for_each(|_| optimizer.step(&objective, &objective, 1.0));
/// assert!(optimizer.progress().loss() < 1e-4);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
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

    /// The whole state.
    fn save(&self) -> Vec<u8>;

    /// Takes up a state that an optimiser of this kind saved, and goes on exactly as that one would.
    fn load(&mut self, saved: &[u8]) -> Result<(), RecordError>;

    /// Says that later losses are not comparable with earlier ones, as after a change of λ.
    fn objective_changed(&mut self) {}
}
