//! burn's Adam on an objective, as the baseline.

use burn::{
    optim::{AdamConfig, AdamState, AdaptiveMomentumState, Optimizer as _},
    store::RecordError,
    tensor::Tensor,
};
use serde::{Deserialize, Serialize};

use super::{Optimizer, Progress};
use crate::{Objective, state, vectors::download};

/// burn's Adam. It has no step cap and no safeguard, so it needs a learning rate.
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
        let moments = self.mean.take().zip(self.mean_square.take());
        let state = moments
            .map(|(mean, square)| AdamState::new(AdaptiveMomentumState::new(self.steps, mean, square)));
        let rule = AdamConfig::new().with_epsilon(1e-8).build();
        let (parameters, state) = rule.step(self.step_size, self.parameters.clone(), gradient, state);
        (self.mean, self.mean_square) =
            state.map(|state| (state.momentum.moment_1, state.momentum.moment_2)).unzip();
        (self.parameters, self.steps) = (parameters, self.steps + 1);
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
