//! Plain gradient steps under the spectral cap.

use burn::{store::RecordError, tensor::Tensor};
use rand::{SeedableRng, rngs::ChaCha8Rng};
use serde::{Deserialize, Serialize};

use super::{CustomCap, Optimizer, Progress, SpectralCap, TRUST_RADIUS, cap::is_lost};
use crate::{
    Objective, state,
    vectors::{download, total},
};

/// The share of the first-order decrease that a step must deliver.
const SUFFICIENT_DECREASE: f64 = 0.25;
/// Halvings before a step is skipped.
const MOST_HALVINGS: usize = 30;

/// Gradient descent with η ≤ 1/L, halved until the batch's loss falls. Safe, and slow.
#[derive(Serialize, Deserialize)]
pub struct Sgd {
    #[serde(with = "state::tensors")]
    parameters: Tensor<1>,
    cap: Option<SpectralCap>,
    #[serde(skip)]
    custom_cap: Option<CustomCap>,
    #[serde(with = "state::generator")]
    random: ChaCha8Rng,
    progress: Progress,
}

impl Sgd {
    /// Starts from these parameters.
    pub fn new(parameters: Tensor<1>, seed: u64) -> Self {
        Self {
            parameters,
            cap: None,
            custom_cap: None,
            random: ChaCha8Rng::seed_from_u64(seed),
            progress: Progress::default(),
        }
    }

    /// Caps the step by another constant than the spectral one. The halving stays on, and steps
    /// keep within a trust radius, since such a constant need not be a bound.
    pub fn with_cap(self, cap: Option<CustomCap>) -> Self {
        Self { custom_cap: cap, ..self }
    }
}

impl Optimizer for Sgd {
    fn step(&mut self, objective: &dyn Objective, sample: &dyn Objective, rate: f64) {
        let euclidean = &|vector| vector;
        let cap = self
            .cap
            .get_or_insert_with(|| SpectralCap::new(sample, &self.parameters, euclidean, &mut self.random));
        let (terms, gradient) = cap.update_with_gradient(objective, sample, &self.parameters, euclidean);
        let numbers = download(Tensor::cat(vec![cap.estimate(), total(gradient.clone().square()), terms], 0));
        let (estimate, slope, terms) = (numbers[0], numbers[1], &numbers[2..]);
        let curvature = self.custom_cap.as_ref().map_or(estimate, |custom| custom(&self.parameters));
        // Halving alone would pass a huge step that suits one small batch and no other.
        let limit =
            if self.custom_cap.is_some() { curvature.max(slope.sqrt() / TRUST_RADIUS) } else { curvature };
        let loss: f64 = terms.iter().sum();

        let accepted = (0..=MOST_HALVINGS).find_map(|halvings| {
            let factor = f64::from(1 << halvings);
            let size = rate / (limit * factor);
            let trial = self.parameters.clone() - gradient.clone() * size;
            let trial_loss: f64 = download(objective.terms(&trial)).iter().sum();
            // Written so that NaN fails.
            (trial_loss <= loss - SUFFICIENT_DECREASE * size * slope).then_some((trial, size, factor))
        });
        self.progress.terms = terms.to_vec();
        self.progress.curvature = Some(curvature);
        self.progress.step_size = 0.0;
        match accepted {
            Some((trial, size, factor)) => {
                (self.parameters, self.progress.step_size) = (trial, size);
                cap.raise(factor);
            }
            None => self.progress.rejected_steps += 1,
        }
        if is_lost(estimate) {
            self.cap = None;
        }
    }

    fn progress(&mut self) -> Progress {
        self.progress.clone()
    }

    fn save(&self) -> Vec<u8> {
        state::to_bytes(self)
    }

    fn load(&mut self, saved: &[u8]) -> Result<(), RecordError> {
        let loaded = state::from_bytes(saved, &self.parameters.device())?;
        *self = Self { custom_cap: self.custom_cap.take(), ..loaded };
        Ok(())
    }

    fn parameters(&self) -> Tensor<1> {
        self.parameters.clone()
    }
}
