//! Choosing the open settings by short trials.

use super::{
    Event, Trial,
    budget::{Budget, Clock},
    judge::Judge,
    problem::{Problem, Recipe},
    run::{Best, Run},
};
use crate::{EncodingChoice, OptimizerKind, Result, StopReason};

/// The share of the time limit that trials may take.
const TIME_SHARE: f64 = 0.2;
/// The share at which a trial that has overrun is cut off.
const LATEST_SHARE: f64 = 0.25;
/// A trial is repeated on further folds until about this many rows have judged it.
const FEWEST_JUDGES: usize = 160;
const MOST_REPEATS: usize = 4;
/// The number of trials that the budget is planned for.
const PLANNED_TRIALS: f64 = 8.0;
/// Neighbouring frequencies differ by this factor, and stay within this range.
const FREQUENCY_STEP: f64 = 1.6;
const FREQUENCIES: std::ops::RangeInclusive<f64> = 0.4..=100.0;
/// Low frequencies start slowly and end better. Where training goes on long after the trial, the
/// lowest frequency within this factor of the best error wins. A full batch of gradient labels is followed
/// furthest, so it has the second.
const SLOW_START: [f64; 2] = [1.6, 2.0];
/// A change that adds cost must leave less than this of the error.
const CLEAR_GAIN: f64 = 0.9;
/// Errors within this factor are a tie, which the lower frequency wins.
const TIE: f64 = 1.15;
/// Frequencies further than this factor below the best trial's are too slow to catch up.
const SLOWEST_START: f64 = 2.6;
/// With fewer steps than this in the budget, a wider network is not tried and a smaller batch is.
const FEW_STEPS: f64 = 1000.0;
const LEAST_BATCH: usize = 256;
/// With gradient labels and this many steps, a wider network ends better even where its trial is this
/// much worse. Values alone gain more from several narrow ones.
const AMPLE_STEPS: f64 = 3000.0;
const WIDE_ALLOWANCE: f64 = 1.25;
/// Eigenfunctions are waves already, so the layer after them needs no higher frequency than this.
const ENCODED_FREQUENCY: f64 = 2.0;
/// The β term starts at this share of the squared validation error, which is about the noise.
const SMOOTHING_SHARE: f64 = 0.1;
/// Eigenfunctions are tried on surfaces of up to this many vertices, where they take seconds.
const MOST_VERTICES: usize = 50_000;
const SECONDS_PER_VERTEX: f64 = 5e-5;

struct Outcome {
    recipe: Recipe,
    best: Best,
    seconds_per_step: f64,
}

struct Search<'a> {
    problem: &'a Problem<'a>,
    clock: Clock,
    /// The steps of a trial, and of the training that follows.
    steps: usize,
    later_steps: usize,
    /// The folds that each trial runs on, since one small fold would choose by chance.
    repeats: usize,
    trials: Vec<Trial>,
    observe: &'a mut dyn FnMut(Event),
}

/// The fewest steps that a trial can choose by, and the most that it takes.
fn trial_steps(optimizer: OptimizerKind) -> [usize; 2] {
    if optimizer == OptimizerKind::Newton { [1, 2] } else { [20, 150] }
}

/// The recipe to train with, the trials that chose it, and the best weights of its own trial.
pub(super) fn choose<'a>(
    problem: &'a Problem<'a>,
    first: Recipe,
    clock: Clock,
    observe: &'a mut dyn FnMut(Event),
) -> Result<(Recipe, Vec<Trial>, Option<Best>)> {
    let settings = problem.settings;
    let is_open = [
        settings.frequency.is_none(),
        settings.encoding.is_none(),
        settings.width.is_none(),
        settings.beta.is_none(),
        settings.batch.is_none() && settings.max_steps.is_none() && first.batch / 4 >= LEAST_BATCH,
    ];
    let later_steps = problem.most_steps(&first);
    let [least, most] = trial_steps(settings.optimizer);
    let steps = (later_steps / PLANNED_TRIALS as usize).clamp(least, most);
    let folds = &problem.folds;
    let repeats = (FEWEST_JUDGES / folds.split(0).1.len().max(1)).min(folds.len()).clamp(1, MOST_REPEATS);
    let mut search = Search { problem, clock, steps, later_steps, repeats, trials: Vec::new(), observe };
    if !is_open.contains(&true) || !problem.is_validated() {
        return Ok((first, Vec::new(), None));
    }

    // The first trial sets the length of the others by what the time allows.
    let share = clock.seconds() + (clock.at(TIME_SHARE) - clock.seconds()) / PLANNED_TRIALS;
    let mut chosen = search.run(first, Budget::new(clock, steps, share, clock.at(TIME_SHARE)))?.0;
    search.steps = search.trials[0].steps;
    if search.steps >= least {
        let choices = [Search::frequency, Search::encoding, Search::width, Search::beta, Search::batch];
        for (choice, _) in choices.into_iter().zip(is_open).filter(|pair| pair.1) {
            chosen = choice(&mut search, chosen)?;
        }
    }
    Ok((chosen.recipe, search.trials, Some(chosen.best)))
}

impl Search<'_> {
    /// An interruption ends a trial as the end of its time would. So does a pace at which it would be too
    /// short to choose by.
    fn train(&self, run: &mut Run, budget: &mut Budget) -> Result<StopReason> {
        let ([least_steps, _], mut quickest) = (trial_steps(self.problem.settings.optimizer), f64::INFINITY);
        loop {
            let began = self.clock.seconds();
            if let (_, Some(reason)) = run.advance(budget)? {
                return Ok(reason);
            }
            quickest = quickest.min(self.clock.seconds() - began);
            let missing = least_steps.saturating_sub(run.record.steps);
            let is_too_slow =
                run.record.steps > 1 && missing > 0 && !budget.has_time_for(missing as f64 * quickest);
            if is_too_slow || self.problem.is_interrupted() {
                run.check_if_behind(self.clock)?;
                return Ok(StopReason::MaxTime);
            }
        }
    }

    fn run(&mut self, mut recipe: Recipe, mut budget: Budget) -> Result<(Outcome, StopReason)> {
        let (mut run, began) = (Run::new(self.problem, &recipe, 0, true)?, self.clock.seconds());
        let mut reason = self.train(&mut run, &mut budget)?;

        let mut squares = vec![run.record.best.error.powi(2)];
        for network in (1..self.repeats).take_while(|_| !self.problem.is_interrupted()) {
            let mut other = Run::new(self.problem, &recipe, network, true)?;
            let mut budget =
                Budget::new(self.clock, budget.steps, f64::INFINITY, self.clock.at(LATEST_SHARE));
            if self.train(&mut other, &mut budget)? == StopReason::MaxTime {
                break;
            }
            squares.push(other.record.best.error.powi(2));
            run.record.best.step = run.record.best.step.max(other.record.best.step);
        }
        if squares.len() < self.repeats {
            reason = StopReason::MaxTime;
        }
        run.record.best.error = (squares.iter().sum::<f64>() / squares.len() as f64).sqrt();
        recipe.loss.lambda = run.record.lambda;
        let trial = Trial {
            frequency: recipe.frequency,
            encoding: recipe.encoder.choice(),
            width: recipe.width,
            batch: recipe.batch,
            beta: self.problem.in_user_units(recipe.loss).beta,
            steps: run.record.steps,
            validation_error: run.record.best.error,
        };
        (self.observe)(Event::Trial(&trial));
        self.trials.push(trial);
        let seconds_per_step = (self.clock.seconds() - began) / run.record.steps as f64;
        Ok((Outcome { recipe, seconds_per_step, best: run.record.best }, reason))
    }

    /// A trial of `steps`, unless the time for trials would run out first.
    fn attempt(&mut self, known: &Outcome, recipe: Recipe, steps: usize) -> Result<Option<Outcome>> {
        let deadline = self.clock.at(TIME_SHARE);
        if self.problem.is_interrupted()
            || self.clock.seconds() + steps as f64 * self.seconds_per_step(known, &recipe) > deadline
        {
            return Ok(None);
        }
        let (outcome, reason) =
            self.run(recipe, Budget::new(self.clock, steps, f64::INFINITY, self.clock.at(LATEST_SHARE)))?;
        Ok((reason != StopReason::MaxTime).then_some(outcome))
    }

    fn seconds_per_step(&self, known: &Outcome, recipe: &Recipe) -> f64 {
        known.seconds_per_step * self.problem.work(recipe) / self.problem.work(&known.recipe)
    }

    /// The steps that training could take with this recipe.
    fn affordable_steps(&self, known: &Outcome, recipe: &Recipe) -> f64 {
        (self.clock.at(1.0 - TIME_SHARE) / self.seconds_per_step(known, recipe)).min(self.later_steps as f64)
    }

    /// The changed recipe if its trial's error is below `bar`, else the known one.
    fn challenge(&mut self, known: Outcome, recipe: Recipe, steps: usize, bar: f64) -> Result<Outcome> {
        let outcome = self.attempt(&known, recipe, steps)?;
        Ok(outcome.filter(|outcome| outcome.best.error < bar).unwrap_or(known))
    }

    /// The error that is clearly below every trial's so far.
    fn clear_gain(&self) -> f64 {
        CLEAR_GAIN * self.trials.iter().map(|trial| trial.validation_error).fold(f64::INFINITY, f64::min)
    }

    /// Walks a ladder of frequencies: up while that helps, and down while that costs little.
    fn frequency(&mut self, first: Outcome) -> Result<Outcome> {
        let goes_on = self.affordable_steps(&first, &first.recipe) >= 4.0 * self.steps as f64;
        let labelled = self.problem.labelled;
        let goes_furthest = labelled.gradients.is_some() && first.recipe.batch >= labelled.len();
        let slack = if goes_on { SLOW_START[usize::from(goes_furthest)] } else { 1.0 };
        // The least error on the ladder, and its frequency.
        let least = |ladder: &[Outcome]| {
            let rungs = ladder.iter().map(|outcome| (outcome.best.error, outcome.recipe.frequency));
            rungs.min_by(|a, b| a.0.total_cmp(&b.0)).expect("the ladder has a rung")
        };
        // A trial that has already passed its best gets no allowance for a slow start.
        let steps = self.steps;
        let is_close = |outcome: &Outcome, (least, _): (f64, f64)| {
            outcome.best.error
                <= least * if 5 * outcome.best.step > 4 * steps { slack } else { slack.min(TIE) }
        };
        let mut ladder = vec![first];
        for factor in [FREQUENCY_STEP, FREQUENCY_STEP.recip()] {
            loop {
                let (end, before) = (ladder.last().expect("the ladder has a rung"), least(&ladder));
                let frequency = (end.recipe.frequency * factor * 100.0).round() / 100.0;
                if !FREQUENCIES.contains(&frequency)
                    || !is_close(end, before)
                    || frequency * SLOWEST_START < before.1
                {
                    break;
                }
                let mut recipe = Recipe { frequency, ..end.recipe.clone() };
                if let choice @ EncodingChoice::Fourier(_) = recipe.encoder.choice() {
                    recipe.encoder = self.problem.encoder(choice, frequency)?;
                }
                let Some(outcome) = self.attempt(end, recipe, steps)? else {
                    break;
                };
                let has_helped = outcome.best.error < CLEAR_GAIN * before.0;
                ladder.push(outcome);
                if factor > 1.0 && !has_helped {
                    break;
                }
            }
            ladder.sort_by(|a, b| b.recipe.frequency.total_cmp(&a.recipe.frequency));
        }
        let least = least(&ladder);
        Ok(ladder.swap_remove(ladder.iter().rposition(|outcome| is_close(outcome, least)).unwrap_or(0)))
    }

    /// Eigenfunctions on a surface. On smooth manifolds the first layer is already a set of waves.
    fn encoding(&mut self, known: Outcome) -> Result<Outcome> {
        let Some(surface) =
            self.problem.domain().surface().filter(|surface| surface.vertices().len() <= MOST_VERTICES)
        else {
            return Ok(known);
        };
        if self.problem.is_interrupted()
            || self.clock.seconds() + SECONDS_PER_VERTEX * surface.vertices().len() as f64
                > self.clock.at(TIME_SHARE)
        {
            return Ok(known);
        }
        let choice = EncodingChoice::Eigenfunctions((surface.vertices().len() / 16).min(64));
        // A surface whose spectrum cannot be had keeps its coordinates alone.
        let Ok(encoder) = self.problem.encoder(choice, known.recipe.frequency) else {
            return Ok(known);
        };
        let recipe = Recipe {
            encoder,
            frequency: known.recipe.frequency.min(ENCODED_FREQUENCY),
            ..known.recipe.clone()
        };
        self.challenge(known, recipe, self.steps, self.clear_gain())
    }

    fn width(&mut self, known: Outcome) -> Result<Outcome> {
        let recipe = Recipe { width: 2 * known.recipe.width, ..known.recipe.clone() };
        let labels =
            self.problem.labelled.len() * self.problem.channels(&recipe).count() * self.problem.outputs.len();
        let steps = self.affordable_steps(&known, &recipe);
        // With few labels, more networks are worth more than wider ones.
        if steps < FEW_STEPS || 2 * labels < self.problem.architecture(&known.recipe).parameter_count() {
            return Ok(known);
        }
        let ends_better = steps >= AMPLE_STEPS && self.problem.labelled.gradients.is_some();
        let bar = known.best.error * if ends_better { WIDE_ALLOWANCE } else { CLEAR_GAIN };
        self.challenge(known, recipe, self.steps, bar)
    }

    /// Smoothing can help only where the network has begun to learn the noise.
    fn beta(&mut self, known: Outcome) -> Result<Outcome> {
        if known.recipe.loss.beta > 0.0 || 5 * known.best.step > 4 * self.steps {
            return Ok(known);
        }
        let roughness = Judge::roughness(self.problem, &known.recipe, &known.best.parameters)?;
        let mut recipe = known.recipe.clone();
        recipe.loss.beta = SMOOTHING_SHARE * known.best.error.powi(2) / roughness.max(1e-6);
        self.challenge(known, recipe, self.steps, self.clear_gain())
    }

    /// Smaller batches with more steps, for the same work.
    fn batch(&mut self, known: Outcome) -> Result<Outcome> {
        let recipe = Recipe { batch: known.recipe.batch / 4, ..known.recipe.clone() };
        // Long runs end better on large batches, whatever a short trial says.
        if self.affordable_steps(&known, &known.recipe) >= FEW_STEPS {
            return Ok(known);
        }
        self.challenge(known, recipe, 4 * self.steps, self.clear_gain())
    }
}
