//! The rules that move λ during training.

use msino_burn::Batching;
use serde::{Deserialize, Serialize};

use super::{
    judge::{Errors, Judge},
    problem::{Problem, Recipe},
};
use crate::Lambda;

/// The gradients' error has met its noise if doubling the steps left this much of it.
const STALLED: f64 = 0.7;
/// The same on minibatches, whose own noise slows the fall long before that.
const STALLED_IN_MINIBATCHES: f64 = 0.9;
/// Noise also shows in training, where at least this share of it stays unfitted for a while. A
/// smaller share means that the samples are sparse, not noisy.
const UNFITTED: f64 = 0.25;
/// No error is judged before this step.
const FIRST_STEP: usize = 40;
/// λ stays within these multiples of the balancing weight.
const RANGE: [f64; 2] = [1e-6, 100.0];
/// λ moves only by more than this factor, since every move restarts the safeguard.
const LEAST_MOVE: f64 = 1.5;
/// The paper's λ_max, and how much of its running variances survives each update.
const PAPER_MOST: f64 = 10.0;
const PAPER_MEMORY: f64 = 0.7;

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum LambdaRule {
    Fixed,
    /// Under Gaussian noise the best λ is the values' error variance over the gradients'. Validation
    /// errors measure both without overfitting, but only once they are noise and not misfit.
    Noise {
        balanced: f64,
        /// The ratio is divided by this, as the balancing weight is. Too large a λ leaves the values
        /// underfitted, which would pass for their noise.
        dimension: f64,
        batching: Batching,
        /// The gradients' error when it was first taken for noise.
        floor: Option<f64>,
        /// Each check's step, and the least value and gradient errors up to it.
        history: Vec<(usize, f64, f64)>,
    },
    /// The running sums of the training residuals' variances. Their common bias cancels.
    Paper {
        variances: [f64; 2],
    },
}

impl LambdaRule {
    pub fn new(problem: &Problem, recipe: &Recipe, judge: &Judge, batching: Batching) -> Self {
        match problem.settings.lambda {
            _ if problem.labelled.gradients.is_none() || recipe.loss.lambda == 0.0 => Self::Fixed,
            Lambda::Paper => Self::Paper { variances: [0.0; 2] },
            Lambda::Auto
                if matches!(judge, Judge::Validation { .. }) && !problem.labelled.has_constant_values() =>
            {
                Self::Noise {
                    balanced: problem.gradient_weight(),
                    dimension: problem.channels(recipe).tangents.min(2) as f64,
                    batching,
                    floor: None,
                    history: Vec::new(),
                }
            }
            _ => Self::Fixed,
        }
    }

    /// A new λ, if it should move. `training` holds the residuals' variances on the latest batch.
    pub fn update(
        &mut self,
        lambda: f64,
        step: usize,
        validation: Errors,
        training: [f64; 2],
    ) -> Option<f64> {
        let wanted = match self {
            Self::Fixed => return None,
            Self::Noise { balanced, dimension, batching, floor, history } => {
                let (_, value, gradient) =
                    history.last().copied().unwrap_or((0, f64::INFINITY, f64::INFINITY));
                let (value, gradient) =
                    (value.min(validation.value?), gradient.min(validation.gradient.unwrap_or(training[1])));
                history.push((step, value, gradient));
                let earlier = history[history.partition_point(|check| check.0 < step / 2)].2;
                let is_minibatch = *batching == Batching::Minibatch;
                // What has since been fitted was no noise.
                if floor.take_if(|floor| is_minibatch && gradient < STALLED * *floor).is_some() {
                    return Some(*balanced);
                }
                let stalled = if is_minibatch { STALLED_IN_MINIBATCHES } else { STALLED };
                if step < FIRST_STEP || gradient < stalled * earlier || training[1] < UNFITTED * gradient {
                    return None;
                }
                floor.get_or_insert(gradient);
                (value / gradient / *dimension).clamp(RANGE[0] * *balanced, RANGE[1] * *balanced)
            }
            Self::Paper { variances } => {
                *variances = [0, 1].map(|kind| PAPER_MEMORY * variances[kind] + training[kind]);
                (variances[0] / variances[1]).sqrt().clamp(RANGE[0], PAPER_MOST)
            }
        };
        ((wanted / lambda).ln().abs() > LEAST_MOVE.ln()).then_some(wanted)
    }
}
