//! burn's Adam on an objective, as the baseline.

use burn::{
    optim::{AdamConfig, AdamState, Optimizer as _},
    tensor::Tensor,
};

use super::{Optimizer, Progress};
use crate::{Objective, vectors::download};

/// burn's Adam. It has no step cap and no safeguard, so it needs a learning rate.
pub struct Adam {
    rule: burn::optim::Adam,
    learning_rate: f64,
    parameters: Tensor<1>,
    state: Option<AdamState<1>>,
    terms: Option<Tensor<1>>,
    step_size: f64,
}

impl Adam {
    /// Starts from these parameters.
    pub fn new(parameters: Tensor<1>, learning_rate: f64) -> Self {
        Self {
            rule: AdamConfig::new().with_epsilon(1e-8).build(),
            learning_rate,
            parameters,
            state: None,
            terms: None,
            step_size: 0.0,
        }
    }
}

impl Optimizer for Adam {
    fn step(&mut self, objective: &dyn Objective, _: &dyn Objective, rate: f64) {
        let (terms, gradient) = objective.gradient(&self.parameters);
        (self.terms, self.step_size) = (Some(terms), rate * self.learning_rate);
        (self.parameters, self.state) =
            self.rule.step(self.step_size, self.parameters.clone(), gradient, self.state.take());
    }

    fn progress(&mut self) -> Progress {
        Progress {
            terms: self.terms.clone().map(download).unwrap_or_default(),
            step_size: self.step_size,
            ..Progress::default()
        }
    }

    fn parameters(&self) -> Tensor<1> {
        self.parameters.clone()
    }
}
