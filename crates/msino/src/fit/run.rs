//! Training one network: steps, validation, early stopping and the best weights.

use burn::tensor::Tensor;
use msino_burn::{DiagnosticContext, Diagnostics, Newton, Optimizer};
use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use serde::{Deserialize, Serialize};

use super::{
    Metrics, NetworkSummary, StopReason,
    budget::{Budget, Clock},
    judge::Judge,
    lambda::LambdaRule,
    optimizer::{self, NEWTON_ITERATIONS},
    problem::{Problem, Recipe},
    source::{Place, Source},
};
use crate::{
    Error, OptimizerKind, Result, Schedule,
    device::{download, upload},
    encoding::Encoder,
};

/// Steps between validations at first. Later it is a fiftieth of the steps so far.
const FIRST_INTERVAL: usize = 10;
/// Training stops when the last half of its steps, and at least this many, brought no real gain.
const LEAST_PATIENCE: usize = 200;
/// A gain is real if it leaves less than this of the validation error.
const REAL_GAIN: f64 = 0.98;
/// A squared validation error this many times the training loss is mostly chance, and averaging two
/// networks then leaves about `AVERAGING_GAIN` of it.
const CHANCE_GAP: f64 = 3.0;
const AVERAGING_GAIN: f64 = 0.75;
/// The gradients that finishing with Newton steps may cost, for each step before it.
const NEWTON_SHARE: f64 = 0.04;
/// Rows (channels × samples) that the diagnostics are measured on.
const DIAGNOSTIC_ROWS: usize = 1024;

/// The weights with the least validation error so far.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Best {
    pub parameters: Vec<f32>,
    pub error: f64,
    pub step: usize,
    pub lambda: f64,
}

/// What a run has seen so far.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Record {
    pub steps: usize,
    pub best: Best,
    /// Where the rule has taken λ, which later runs start from.
    pub lambda: f64,
    lambda_rule: LambdaRule,
    /// The step and error of the last real gain.
    last_gain: (usize, f64),
    /// The step and loss of the last check.
    last_check: (usize, Option<f64>),
    /// The step of each check, and the least error up to it.
    history: Vec<(usize, f64)>,
}

/// A run between two steps, as a checkpoint holds it.
#[derive(Serialize, Deserialize)]
pub(super) struct SavedRun {
    record: Record,
    place: Place,
    average: Vec<f32>,
    #[serde(with = "serde_bytes")]
    optimizer: Vec<u8>,
}

pub(super) struct Run<'a> {
    problem: &'a Problem<'a>,
    recipe: Recipe,
    network: usize,
    source: Source<'a>,
    judge: Judge,
    optimizer: Box<dyn Optimizer>,
    /// A running mean of the weights, which averages a minibatch's noise away.
    average: Tensor<1>,
    newton_steps: usize,
    pub record: Record,
}

impl<'a> Run<'a> {
    /// Network number `network`, which has its own first weights, and its own fold if it `holds_back` one.
    pub fn new(problem: &'a Problem<'a>, recipe: &Recipe, network: usize, holds_back: bool) -> Result<Self> {
        let (settings, lambda) = (problem.settings, recipe.loss.lambda);
        let mut random = ChaCha8Rng::seed_from_u64(settings.seed);
        random.set_stream(1 + network as u64);
        // Fourier features carry the frequency themselves.
        let frequency = if let Encoder::Fourier(_) = recipe.encoder { 1.5 } else { recipe.frequency };
        let parameters =
            problem.architecture(recipe).initial_parameters(frequency, &mut random, &problem.device);
        let (training, held) = if holds_back {
            problem.folds.split(network)
        } else {
            (problem.folds.rows().to_vec(), Vec::new())
        };
        let seed = random.random();
        let mut source = Source::new(problem, recipe, training, random)?;
        let judge = Judge::new(problem, recipe, &held, &mut source)?;
        let record = Record {
            steps: 0,
            best: Best { parameters: download(parameters.clone())?, error: f64::INFINITY, step: 0, lambda },
            lambda,
            lambda_rule: LambdaRule::new(problem, recipe, &judge, source.batching()),
            last_gain: (0, f64::INFINITY),
            last_check: (0, None),
            history: Vec::new(),
        };
        Ok(Self {
            problem,
            recipe: recipe.clone(),
            network,
            optimizer: optimizer::build(problem, recipe, &mut source, parameters.clone(), seed),
            source,
            judge,
            average: parameters,
            newton_steps: 0,
            record,
        })
    }

    pub fn save(&self) -> Result<SavedRun> {
        Ok(SavedRun {
            record: self.record.clone(),
            place: self.source.place(),
            average: download(self.average.clone())?,
            optimizer: self.optimizer.save(),
        })
    }

    /// Takes up where a run that was made with the same arguments was saved.
    pub fn restore(&mut self, saved: SavedRun) -> Result<()> {
        self.optimizer.load(&saved.optimizer).map_err(|cause| Error::Settings(cause.to_string()))?;
        self.source.go_to(saved.place);
        self.source.set_lambda(saved.record.lambda);
        (self.average, self.record) = (self.upload(saved.average), saved.record);
        Ok(())
    }

    fn upload(&self, parameters: Vec<f32>) -> Tensor<1> {
        let shape = [parameters.len()];
        upload(parameters, shape, &self.problem.device)
    }

    pub fn best_parameters(&self) -> Tensor<1> {
        self.upload(self.record.best.parameters.clone())
    }

    /// Takes a step. Gives the metrics if a check was due, and a reason if training should stop.
    pub fn advance(&mut self, budget: &mut Budget) -> Result<(Option<Metrics>, Option<StopReason>)> {
        // One Newton step is worth a few hundred of the others.
        let (interval, patience) = match self.problem.settings.optimizer {
            OptimizerKind::Newton => (1, 4),
            _ => (FIRST_INTERVAL, LEAST_PATIENCE),
        };
        self.step(budget);
        let steps = self.record.steps;
        let spent = budget.spent(steps);
        if spent.is_none() && steps < self.record.last_check.0 + interval * (steps / 500).max(1) {
            return Ok((None, None));
        }
        let metrics = self.check(budget.clock)?;
        let is_stale = steps >= self.record.last_gain.0 + self.record.last_gain.0.max(patience);
        let yields = self.has_diminishing_returns(&metrics) && budget.is_worth_sharing(steps);
        let stops = (is_stale || yields) && !budget.is_ending(steps);
        if stops && yields {
            budget.steps = steps;
        }
        Ok((Some(metrics), stops.then_some(StopReason::EarlyStopping).or(spent)))
    }

    /// Checks the latest step, unless that has been done.
    pub fn check_if_behind(&mut self, clock: Clock) -> Result<Option<Metrics>> {
        (self.record.steps > self.record.last_check.0).then(|| self.check(clock)).transpose()
    }

    /// Whether a long run on a full batch was still improving at its end, as it does on exact labels.
    pub fn is_free_of_noise(&self) -> bool {
        let Record { steps, last_gain, .. } = self.record;
        self.source.is_full_batch() && steps >= LEAST_PATIENCE && 5 * last_gain.0 > 4 * steps
    }

    /// Whether a second network would lower the error more than doubling this one's steps did.
    fn has_diminishing_returns(&self, metrics: &Metrics) -> bool {
        let halfway = self.record.history.partition_point(|check| check.0 < self.record.steps / 2);
        let errs_by_chance = self.record.best.error.powi(2) > CHANCE_GAP * metrics.value_loss;
        // A minibatch stalls on its own noise, which its late decay will remove.
        let is_steady =
            self.source.is_full_batch() && matches!(self.schedule(), Schedule::Auto | Schedule::Constant);
        errs_by_chance
            && is_steady
            && self.record.steps >= LEAST_PATIENCE
            && self.record.best.error > AVERAGING_GAIN * self.record.history[halfway].1
    }

    pub fn schedule(&self) -> Schedule {
        match self.problem.settings.schedule {
            Schedule::Auto if self.problem.settings.optimizer == OptimizerKind::Adam => Schedule::Cosine,
            Schedule::Auto if !self.source.is_full_batch() => Schedule::Late,
            schedule => schedule,
        }
    }

    fn step(&mut self, budget: &Budget) {
        let settings = self.problem.settings;
        let peak = optimizer::peak_rate(settings.optimizer, self.record.steps);
        let batch = self.source.next_batch();
        let is_capped = matches!(settings.optimizer, OptimizerKind::Metric | OptimizerKind::Sgd);
        let sample = is_capped.then(|| self.source.cap_sample()).flatten().unwrap_or_else(|| batch.clone());
        self.optimizer.step(
            &*batch.objective,
            &*sample.objective,
            peak * budget.rate(self.schedule(), self.record.steps),
        );
        self.record.steps += 1;
    }

    /// Validates, keeps the best weights, and lets λ move.
    fn check(&mut self, clock: Clock) -> Result<Metrics> {
        let (progress, loss) = (self.optimizer.progress(), self.source.loss());
        let terms = self.source.name_terms(&progress.terms);
        let (steps, total) = (self.record.steps, terms.iter().sum::<f64>());
        let (last_step, last_loss) = std::mem::replace(&mut self.record.last_check, (steps, Some(total)));

        let mut parameters = self.optimizer.parameters();
        let mut errors = self.judge.errors(&parameters)?;
        if errors.score().is_finite() {
            // The mean reaches back over about a tenth of the run.
            let share = (10.0 * (steps - last_step) as f64 / steps as f64).min(1.0);
            self.average = self.average.clone() * (1.0 - share) + parameters.clone() * share;
            let averaged = if share < 1.0 { self.judge.errors(&self.average)? } else { errors };
            if averaged.score() < errors.score() {
                (parameters, errors) = (self.average.clone(), averaged);
            }
        }
        let error = errors.score();
        if error < self.record.best.error {
            self.record.best =
                Best { parameters: download(parameters)?, error, step: steps, lambda: loss.lambda };
        }
        self.record.history.push((steps, self.record.best.error));
        if error < REAL_GAIN * self.record.last_gain.1 {
            self.record.last_gain = (steps, error);
        }
        let variances = [terms[0], terms[1] / loss.lambda / self.source.channels.tangents as f64];
        if let Some(lambda) = self.record.lambda_rule.update(loss.lambda, steps, errors, variances) {
            self.source.set_lambda(lambda);
            self.record.lambda = lambda;
            self.optimizer.objective_changed();
        }
        Ok(Metrics {
            network: self.network,
            step: steps,
            loss: total,
            value_loss: terms[0],
            gradient_loss: terms[1],
            laplacian_loss: terms[2],
            hessian_loss: terms[3],
            validation_error: error,
            lambda: self.problem.in_user_units(loss).lambda,
            curvature: progress.curvature,
            step_size: progress.step_size,
            loss_ratio: last_loss.map(|last| (total / last).powf(1.0 / (steps - last_step) as f64)),
            seconds: clock.seconds(),
        })
    }

    /// Newton steps from the best weights, for as long as they lower the validation error and their
    /// share of the work lasts.
    pub fn finish(&mut self, clock: Clock, deadline: f64) -> Result<()> {
        let size = self.source.size();
        let gradients = NEWTON_SHARE * (self.record.steps * self.source.batch_size()) as f64 / size as f64;
        let affordable = (gradients / Newton::GRADIENTS_PER_ITERATION) as usize;
        let iterations = affordable.min(*NEWTON_ITERATIONS.end());
        if self.problem.settings.optimizer != OptimizerKind::Metric
            || size > self.problem.most_at_once(&self.recipe)
            || !NEWTON_ITERATIONS.contains(&iterations)
        {
            return Ok(());
        }
        self.source.set_lambda(self.record.best.lambda);
        self.source.use_full_precision();
        let whole = self.source.sample(size).objective;
        let mut newton = Newton::new(self.best_parameters(), iterations, self.source.random.random());
        while self.newton_steps < affordable / iterations
            && clock.seconds() < deadline
            && !self.problem.is_interrupted()
        {
            newton.step(&*whole, &*whole, 1.0);
            let error = self.judge.errors(&newton.parameters())?.score();
            if error >= self.record.best.error {
                break;
            }
            (self.record.best.parameters, self.record.best.error) = (download(newton.parameters())?, error);
            self.newton_steps += 1;
        }
        Ok(())
    }

    pub fn summary(&mut self, stop_reason: StopReason) -> NetworkSummary {
        NetworkSummary {
            stop_reason,
            steps: self.record.steps,
            best_step: self.record.best.step,
            rejected_steps: self.optimizer.progress().rejected_steps,
            newton_steps: self.newton_steps,
            lambda: self.record.best.lambda * self.problem.scaling.length().powi(2),
            validation_error: self.record.best.error,
        }
    }

    /// The paper's quantities at the best weights.
    pub fn diagnostics(&mut self) -> Diagnostics {
        self.source.use_full_precision();
        let batch = self.source.sample(DIAGNOSTIC_ROWS.div_ceil(self.source.rows_per_sample));
        let count = if self.source.is_full_batch() { 0 } else { 4 };
        let minibatches: Vec<_> = (0..count).map(|_| self.source.next_batch()).collect();
        let context = DiagnosticContext {
            architecture: self.problem.architecture(&self.recipe),
            seeds: &batch.seeds,
            minibatches: &Vec::from_iter(minibatches.iter().map(|batch| &*batch.objective)),
            lambda: self.source.loss().lambda,
            curvature_constant: self.problem.curvature_constant(),
        };
        Diagnostics::measure(&*batch.objective, &self.best_parameters(), context, &mut self.source.random)
    }
}
