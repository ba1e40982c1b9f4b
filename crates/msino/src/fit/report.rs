//! What a fit tells its caller.

use serde::{Deserialize, Serialize};

use crate::{Diagnostics, EncodingChoice, Field, Scores, Settings};

/// A finished fit.
#[derive(Clone, Debug)]
pub struct Fit {
    /// The learned function.
    pub field: Field,
    /// What was chosen and how it went.
    pub summary: Summary,
    /// The state of training, every few steps.
    pub metrics: Vec<Metrics>,
    /// The rows and predictions behind [`Summary::validation`].
    pub held_out: super::HeldOut,
}

/// The content of `summary.json`.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    /// The settings with every choice filled in. They give the same model again on the same device.
    pub settings: Settings,
    /// The domain's name.
    pub domain: String,
    /// The device's name.
    pub device: String,
    /// Why the first network's training stopped, unless the fit was interrupted.
    pub stop_reason: StopReason,
    /// Steps of training, trials apart.
    pub steps: usize,
    /// Seconds for the whole fit.
    pub seconds: f64,
    /// The labelled samples, held-back ones included.
    pub samples: usize,
    /// The field's errors on the user's validation samples, or else each network's on the samples
    /// held back from it, pooled. The average of several networks usually does better than that.
    pub validation: Option<Scores>,
    /// How each network's training went.
    pub networks: Vec<NetworkSummary>,
    /// The paper's quantities for the first network, in standard units, unless the time had run out.
    pub diagnostics: Option<Diagnostics>,
    /// The short runs that chose the settings.
    pub trials: Vec<Trial>,
}

/// How one network's training went.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NetworkSummary {
    /// Why it stopped.
    pub stop_reason: StopReason,
    /// Its steps.
    pub steps: usize,
    /// The step whose weights were kept.
    pub best_step: usize,
    /// The steps that the safeguard undid or skipped.
    pub rejected_steps: usize,
    /// The finishing Newton steps that lowered the validation error.
    pub newton_steps: usize,
    /// λ at the best step, in the user's units.
    pub lambda: f64,
    /// The [validation error](Metrics::validation_error) of the kept weights.
    pub validation_error: f64,
}

/// Why training stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StopReason {
    /// The time ran out. More may help.
    MaxTime,
    /// The steps ran out. More may help.
    MaxSteps,
    /// The validation error had stopped falling.
    EarlyStopping,
    /// The caller asked it to stop.
    Interrupted,
}

/// One short run that helped to choose the settings.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    /// The first layer's frequency.
    pub frequency: f64,
    /// The encoding.
    pub encoding: EncodingChoice,
    /// Units in each hidden layer.
    pub width: usize,
    /// Samples in each step.
    pub batch: usize,
    /// β, in the user's units.
    pub beta: f64,
    /// Its steps.
    pub steps: usize,
    /// Its least [validation error](Metrics::validation_error).
    pub validation_error: f64,
}

/// One row of `metrics.csv`. Losses are those of the latest batch, on values of unit spread.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Metrics {
    /// Which of the averaged networks this is, from 0.
    pub network: usize,
    /// Its steps so far.
    pub step: usize,
    /// The sum of the terms.
    pub loss: f64,
    /// The value term.
    pub value_loss: f64,
    /// The gradient term, λ included.
    pub gradient_loss: f64,
    /// The Laplacian term, β included.
    pub laplacian_loss: f64,
    /// The Hessian labels' term.
    pub hessian_loss: f64,
    /// The validation samples' root mean square error, over the labels' standard deviation. With no
    /// validation samples, it is the root of the training loss.
    pub validation_error: f64,
    /// λ, in the user's units.
    pub lambda: f64,
    /// L, the Jacobian's squared spectral norm in the optimiser's metric.
    pub curvature: Option<f64>,
    /// η, which is at most 1/L.
    pub step_size: f64,
    /// The factor by which the loss has changed per step since the previous row.
    pub loss_ratio: Option<f64>,
    /// Seconds since the fit began.
    pub seconds: f64,
}

/// News from a running fit.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A trial has ended.
    Trial(&'a Trial),
    /// Training has moved on.
    Step {
        /// Where it stands.
        metrics: &'a Metrics,
        /// The share of the budget that is spent, from 0 to 1.
        fraction: f64,
    },
}
