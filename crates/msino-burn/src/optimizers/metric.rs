//! The capped step in a Kronecker metric, with momentum: the default optimiser.

use burn::{store::RecordError, tensor::Tensor};
use rand::{SeedableRng, rngs::ChaCha8Rng};
use serde::{Deserialize, Serialize};

use super::{Batching, CustomCap, Optimizer, Progress, SpectralCap, TRUST_RADIUS, cap::is_lost};
use crate::{MetricBlock, Objective, kronecker::KroneckerMetric, state, update::Update, vectors::download};

/// Steps between refreshes of the metric, which are the only times that the host waits.
const REFRESH: usize = 10;
/// The momentum grows as k/(k + this) over the k steps since the start or a roll-back.
const RAMP: f64 = 2.0;
/// A loss this many times that of the last good parameters is rolled back.
const ALLOWED_RISE: f64 = 4.0;
/// The share of the running loss that survives a minibatch.
const LOSS_MEMORY: f64 = 0.9;
/// The share of the earlier estimates of G that survives a refresh on minibatches. The steadier
/// estimate needs only a share of the damping.
const BLOCK_MEMORY: f64 = 0.8;
const MINIBATCH_DAMPING: f64 = 0.15;
/// The damping is the loss, plus this.
const LEAST_DAMPING: f64 = 2e-9;
/// Beyond this a step no longer moves an `f32`.
const MOST_CAUTION: f64 = 1e6;

/// A step that the safeguard has not yet seen.
#[derive(Serialize, Deserialize)]
struct Unchecked {
    /// The parameters before it.
    #[serde(with = "state::tensors")]
    parameters: Tensor<1>,
    /// The curvature, the step size, and the loss's terms.
    #[serde(with = "state::tensors")]
    numbers: Vec<Tensor<1>>,
}

/// Steps along P⁻¹∇ with Nesterov momentum and η ≤ 1/λ_max(P⁻¹G).
///
/// P is each layer's Kronecker approximation of the Gauss-Newton matrix G, plus a damping equal to
/// the loss. If the running loss becomes NaN or rises fourfold (or, on a full batch, above its start), the optimiser returns to the last
/// good parameters, halves its step and quadruples the damping, and relaxes as the loss falls.
#[derive(Serialize, Deserialize)]
pub struct MetricDescent {
    #[serde(with = "state::tensors")]
    parameters: Tensor<1>,
    #[serde(with = "state::tensors")]
    velocity: Tensor<1>,
    batching: Batching,
    #[serde(with = "state::generator")]
    random: ChaCha8Rng,
    metric: Option<KroneckerMetric>,
    /// The running mean of the estimates of G, on minibatches.
    blocks: Vec<MetricBlock>,
    cap: Option<SpectralCap>,
    steps_since_refresh: usize,
    /// Steps since the start or the last roll-back.
    age: f64,
    momentum: f64,
    /// The loss of each unchecked step, and the latest such step.
    #[serde(with = "state::tensors")]
    losses: Vec<Tensor<1>>,
    latest: Option<Unchecked>,
    #[serde(with = "state::tensors")]
    previous_loss: Option<Tensor<1>>,
    /// The running loss. `None` until it is measured on the present objective.
    level: Option<f64>,
    #[serde(with = "state::tensors")]
    good_parameters: Tensor<1>,
    good_level: f64,
    /// The loss when the present objective was first measured.
    first_level: Option<f64>,
    /// The newest parameters whose loss has passed the safeguard.
    #[serde(with = "state::tensors")]
    checked: Tensor<1>,
    #[serde(skip)]
    custom_cap: Option<CustomCap>,
    caution: f64,
    progress: Progress,
}

impl MetricDescent {
    /// Starts from these parameters.
    pub fn new(parameters: Tensor<1>, batching: Batching, seed: u64) -> Self {
        Self {
            velocity: parameters.zeros_like(),
            good_parameters: parameters.clone(),
            first_level: None,
            checked: parameters.clone(),
            custom_cap: None,
            parameters,
            batching,
            random: ChaCha8Rng::seed_from_u64(seed),
            metric: None,
            blocks: Vec::new(),
            cap: None,
            steps_since_refresh: 0,
            age: 0.0,
            momentum: batching.momentum(),
            losses: Vec::new(),
            latest: None,
            previous_loss: None,
            level: None,
            good_level: 0.0,
            caution: 1.0,
            progress: Progress::default(),
        }
    }

    /// Caps the step by another constant than the spectral one. The safeguard stays on.
    pub fn with_cap(self, cap: Option<CustomCap>) -> Self {
        Self { custom_cap: cap, ..self }
    }

    /// Replaces the [momentum](Batching::momentum), which is too much for batches of a few dozen samples.
    pub fn with_momentum(self, momentum: f64) -> Self {
        Self { momentum, ..self }
    }

    /// The safeguard: reads the unchecked losses, and keeps or undoes their steps.
    fn check(&mut self) {
        let (Some(latest), Some(mut level)) = (self.latest.take(), self.level) else {
            return;
        };
        let steps = self.losses.len();
        let mut parts = std::mem::take(&mut self.losses);
        parts.extend(latest.numbers);
        let numbers = download(Tensor::cat(parts, 0));
        let (losses, curvature) = (&numbers[..steps], numbers[steps]);
        let memory = if self.batching == Batching::Full { 0.0 } else { LOSS_MEMORY };
        losses.iter().for_each(|loss| level = memory * level + (1.0 - memory) * loss);

        let ceiling = self.first_level.filter(|_| self.batching == Batching::Full).unwrap_or(f64::INFINITY);
        if level <= ceiling.min(ALLOWED_RISE * self.good_level) && !is_lost(curvature) {
            (self.level, self.checked) = (Some(level), latest.parameters.clone());
            if level < self.good_level {
                (self.good_parameters, self.good_level) = (latest.parameters, level);
                self.caution = (0.9 * self.caution).max(1.0);
            }
            self.progress.curvature = Some(curvature);
            self.progress.step_size = numbers[steps + 1];
            self.progress.terms = numbers[steps + 2..].to_vec();
        } else {
            self.progress.rejected_steps += steps;
            self.roll_back();
        }
    }

    fn roll_back(&mut self) {
        (self.parameters, self.checked) = (self.good_parameters.clone(), self.good_parameters.clone());
        (self.velocity, self.age) = (self.velocity.zeros_like(), 0.0);
        self.blocks.clear();
        self.caution = (2.0 * self.caution).min(MOST_CAUTION);
        (self.metric, self.cap, self.level, self.previous_loss) = (None, None, None, None);
    }

    fn refresh(&mut self, objective: &dyn Objective, sample: &dyn Objective) {
        self.check();
        let level = *self.level.get_or_insert_with(|| {
            self.progress.terms = download(objective.terms(&self.parameters));
            self.good_parameters = self.parameters.clone();
            // One small batch can flatter the parameters, so it never lowers their level.
            self.good_level = self.good_level.max(self.progress.terms.iter().sum());
            // The two ways of summing the loss differ by rounding.
            let ceiling = self.good_level * (1.0 + 1e-5);
            // After a roll-back it is higher only if the caller has changed the loss.
            self.first_level = self.first_level.filter(|&first| first >= self.good_level).or(Some(ceiling));
            self.good_level
        });
        let mut blocks = objective.metric_blocks(&self.parameters, &mut self.random);
        let mut damping = self.caution.powi(2) * level;
        if self.batching == Batching::Minibatch {
            blocks.iter_mut().zip(&self.blocks).for_each(|(block, earlier)| block.mix(earlier, BLOCK_MEMORY));
            (self.blocks, damping) = (blocks.clone(), MINIBATCH_DAMPING * damping);
        }
        self.metric = KroneckerMetric::new(blocks, damping + LEAST_DAMPING, &self.parameters);
        self.steps_since_refresh = 0;
        match (&self.metric, &mut self.cap) {
            (None, _) => self.roll_back(),
            (Some(metric), Some(cap)) => cap.change_metric(&|vector| metric.solve(vector)),
            (Some(metric), None) => {
                let solve = &|vector| metric.solve(vector);
                self.cap = Some(SpectralCap::new(sample, &self.parameters, solve, &mut self.random));
            }
        }
    }
}

impl Optimizer for MetricDescent {
    fn step(&mut self, objective: &dyn Objective, sample: &dyn Objective, rate: f64) {
        if self.metric.is_none() || self.level.is_none() || self.steps_since_refresh >= REFRESH {
            self.refresh(objective, sample);
        }
        let (Some(metric), Some(cap)) = (&self.metric, &mut self.cap) else {
            self.progress.rejected_steps += 1;
            return;
        };
        let (terms, gradient) =
            cap.update_with_gradient(objective, sample, &self.parameters, &|vector| metric.solve(vector));
        let estimate = cap.estimate();
        let curvature = self
            .custom_cap
            .as_ref()
            .map_or(estimate.clone(), |custom| estimate.full_like(custom(&self.parameters)));
        let rule = Update::Descend {
            rate: (rate / self.caution) as f32,
            radius: (TRUST_RADIUS / self.caution) as f32,
            momentum: (self.age / (self.age + RAMP)).min(self.momentum) as f32,
            restarts: self.batching == Batching::Full && self.previous_loss.is_some(),
        };
        let previous_loss = self.previous_loss.as_ref().unwrap_or(&estimate);
        let [next, velocity, loss, step_size] = rule.apply([
            &self.parameters,
            &self.velocity,
            &metric.solve(gradient),
            &terms,
            &curvature,
            previous_loss,
        ]);
        (self.velocity, self.previous_loss, self.age) = (velocity, Some(loss.clone()), self.age + 1.0);
        let parameters = std::mem::replace(&mut self.parameters, next);
        self.losses.push(loss);
        self.latest = Some(Unchecked { parameters, numbers: vec![curvature, step_size, terms] });
        self.steps_since_refresh += 1;
    }

    fn progress(&mut self) -> Progress {
        self.check();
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
        self.checked.clone()
    }

    fn objective_changed(&mut self) {
        self.check();
        self.parameters = self.checked.clone();
        (self.level, self.first_level, self.previous_loss, self.good_level) = (None, None, None, 0.0);
    }
}
