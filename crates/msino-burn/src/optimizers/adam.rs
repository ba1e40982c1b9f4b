//! Adam on an objective, as the baseline.

use burn::{store::RecordError, tensor::Tensor};
use serde::{Deserialize, Serialize};

use super::{Optimizer, Progress};
use crate::{Objective, state, update::Update, vectors::download};

/// The shares of the gradient's mean, and of its mean square, that survive a step.
const MEMORIES: [f32; 2] = [0.9, 0.999];
const EPSILON: f64 = 1e-8;

/// Adam, with burn's defaults but an ε of 10⁻⁸. It has no step cap and no safeguard, so it needs a learning rate.
#[derive(Serialize, Deserialize)]
pub struct Adam {
    learning_rate: f64,
    steps: usize,
    step_size: f64,
    #[serde(with = "state::tensors")]
    parameters: Tensor<1>,
    #[serde(with = "state::tensors")]
    mean: Option<Tensor<1>>,
    #[serde(with = "state::tensors")]
    mean_square: Option<Tensor<1>>,
    #[serde(with = "state::tensors")]
    terms: Option<Tensor<1>>,
}

impl Adam {
    /// Starts from these parameters.
    pub fn new(parameters: Tensor<1>, learning_rate: f64) -> Self {
        Self {
            learning_rate,
            steps: 0,
            step_size: 0.0,
            parameters,
            mean: None,
            mean_square: None,
            terms: None,
        }
    }
}

impl Optimizer for Adam {
    fn step(&mut self, objective: &dyn Objective, _: &dyn Objective, rate: f64) {
        let (terms, gradient) = objective.gradient(&self.parameters);
        (self.terms, self.step_size) = (Some(terms), rate * self.learning_rate);
        self.steps += 1;
        let [mean_share, square_share] =
            MEMORIES.map(|memory| 1.0 - f64::from(memory).powf(self.steps as f64));
        let rule = Update::Adam {
            memories: MEMORIES,
            size: (self.step_size * square_share.sqrt() / mean_share) as f32,
            epsilon: (EPSILON * square_share.sqrt()) as f32,
        };
        let [mean, square] = [self.mean.take(), self.mean_square.take()]
            .map(|moment| moment.unwrap_or_else(|| gradient.zeros_like()));
        let [parameters, mean, square] = rule.apply([&self.parameters, &gradient, &mean, &square]);
        (self.parameters, self.mean, self.mean_square) = (parameters, Some(mean), Some(square));
    }

    fn progress(&mut self) -> Progress {
        Progress {
            terms: self.terms.clone().map(download).unwrap_or_default(),
            step_size: self.step_size,
            ..Progress::default()
        }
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
