//! Training networks one after another while the budget lasts.
//!
//! A network that stops early has met the limits of its data. Others, from other first weights and
//! with other samples held back, err differently, so their mean errs less.

use msino_burn::Diagnostics;
use serde::{Deserialize, Serialize};

use super::{
    Event, Metrics, NetworkSummary, StopReason, Trial,
    budget::{Budget, Clock, steps_steady_until},
    checkpoint::Keeper,
    problem::{Choices, Problem, Recipe},
    run::{Best, Run, SavedRun},
    spline::Splines,
};
use crate::{Error, Field, Result, Schedule};

/// The most networks without a time limit, and with one.
const MOST_NETWORKS: [usize; 2] = [8, 16];
/// A relative error below this is near the limit of `f32`, and averaging would add little.
const NEARLY_EXACT: f64 = 1e-4;
/// Later networks get this multiple of the mean best step so far, and at least this many steps.
const STEP_MARGIN: f64 = 1.3;
const LEAST_STEPS: usize = 400;
/// The diagnostics take about as long as this many steps.
const DIAGNOSTIC_STEPS: f64 = 40.0;
/// The shares of the time limit at which steps should end, and at which everything must.
const STEPS_END: f64 = 0.94;
const DEADLINE: f64 = 0.98;

/// What the first network shows about how to train the others.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Plan {
    /// The limit on steps under which the first network trains the same way again.
    pub replay_steps: usize,
    /// Whether they need rows held back. Data that the first never overfitted is better used whole.
    pub holds_back: bool,
    seconds_per_step: f64,
    lambda: f64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Ensemble {
    pub choices: Choices,
    pub trials: Vec<Trial>,
    pub parameters: Vec<Vec<f32>>,
    pub summaries: Vec<NetworkSummary>,
    pub metrics: Vec<Metrics>,
    pub diagnostics: Option<Diagnostics>,
    pub plan: Option<Plan>,
    #[serde(default)]
    pub splines: Option<Splines>,
    /// That of the network in training.
    budget: Budget,
}

/// How the training of the ensemble begins.
pub(super) enum Start {
    Saved(Box<SavedRun>),
    /// With the best weights of the trials, which an early interruption falls back on.
    Afresh(Option<Best>),
}

impl Ensemble {
    pub fn new(
        problem: &Problem,
        recipe: &Recipe,
        trials: Vec<Trial>,
        splines: Option<Splines>,
        clock: Clock,
    ) -> Self {
        let (networks, began) = (problem.settings.networks, clock.seconds());
        let target = began + (clock.at(STEPS_END) - began) / networks.unwrap_or(1) as f64;
        let mut budget = Budget::new(clock, problem.most_steps(recipe), target, clock.at(DEADLINE));
        budget.may_share = networks.is_none() && problem.is_validated();
        let (parameters, summaries, metrics) = Default::default();
        Self {
            choices: recipe.choices(),
            trials,
            parameters,
            summaries,
            metrics,
            diagnostics: None,
            plan: None,
            splines,
            budget,
        }
    }

    pub fn clock(&self) -> Clock {
        self.budget.clock
    }

    /// Gives the mean of the networks.
    pub fn train(
        &mut self,
        problem: &Problem,
        recipe: &Recipe,
        mut start: Start,
        mut keeper: Option<Keeper>,
        observe: &mut dyn FnMut(Event),
    ) -> Result<Field> {
        let mut earlier = None;
        loop {
            let mut recipe = recipe.clone();
            recipe.loss.lambda = self.plan.map_or(recipe.loss.lambda, |plan| plan.lambda);
            let holds_back = self.plan.is_none_or(|plan| plan.holds_back);
            let mut run = Run::new(problem, &recipe, self.summaries.len(), holds_back)?;
            let mut fallback = None;
            match std::mem::replace(&mut start, Start::Afresh(None)) {
                Start::Saved(saved) => run.restore(*saved)?,
                Start::Afresh(best) => fallback = best,
            }
            let reason = self.train_network(problem, &mut run, keeper.as_mut(), observe)?;
            if let Some(best) = fallback
                .filter(|best| reason == StopReason::Interrupted && best.error < run.record.best.error)
            {
                run.record.best = best;
            }
            // A later network that was cut off well before its end would spoil the mean.
            let is_cut = matches!(reason, StopReason::MaxTime | StopReason::Interrupted);
            if self.plan.is_some() && is_cut && 10 * run.record.steps < 9 * self.budget.steps {
                return self.field(problem, &recipe, earlier);
            }
            self.add(problem, run, reason)?;
            let field = self.field(problem, &recipe, earlier)?;
            match self.next_budget(problem, &recipe).filter(|_| !problem.is_interrupted()) {
                Some(budget) if !self.is_outclassed(problem, &field)? => self.budget = budget,
                _ => return Ok(field),
            }
            earlier = Some(field);
        }
    }

    fn train_network(
        &mut self,
        problem: &Problem,
        run: &mut Run,
        mut keeper: Option<&mut Keeper>,
        observe: &mut dyn FnMut(Event),
    ) -> Result<StopReason> {
        loop {
            let (metrics, reason) = run.advance(&mut self.budget)?;
            if let Some(metrics) = metrics {
                observe(Event::Step { metrics: &metrics, fraction: self.budget.fraction(metrics.step) });
                self.metrics.push(metrics);
            }
            if let Some(reason) = reason {
                return Ok(reason);
            }
            let is_interrupted = problem.is_interrupted();
            if let Some(keeper) = keeper.as_mut().filter(|keeper| is_interrupted || keeper.is_due()) {
                keeper.write(Some((self, run.save()?)))?;
            }
            if is_interrupted {
                self.metrics.extend(run.check_if_behind(self.budget.clock)?);
                return Ok(StopReason::Interrupted);
            }
        }
    }

    /// Finishes a network and keeps it.
    fn add(&mut self, problem: &Problem, mut run: Run, reason: StopReason) -> Result<()> {
        let clock = self.clock();
        if self.summaries.first().is_none_or(|first| first.newton_steps > 0) {
            run.finish(clock, clock.at(DEADLINE))?;
        }
        let summary = run.summary(reason);
        if !summary.validation_error.is_finite()
            || (summary.rejected_steps >= summary.steps && summary.validation_error > 0.0)
        {
            return Err(Error::Settings(
                "no step could be taken; lower lambda, beta, the frequency or the learning rate".into(),
            ));
        }
        if self.plan.is_none() {
            // A cosine depends on the planned steps from its start; the other schedules only near their end.
            let replay_steps = match run.schedule() {
                Schedule::Cosine => self.budget.steps,
                _ => self.budget.steps.min(steps_steady_until(summary.steps)),
            };
            let seconds_per_step = (clock.seconds() - self.budget.began) / summary.steps as f64;
            let (holds_back, lambda) = (!run.is_free_of_noise(), run.record.lambda);
            self.plan = Some(Plan { replay_steps, holds_back, seconds_per_step, lambda });
            let has_time = clock.seconds() + DIAGNOSTIC_STEPS * seconds_per_step <= clock.at(1.0);
            self.diagnostics = (has_time && !problem.is_interrupted()).then(|| run.diagnostics());
        }
        self.parameters.push(run.record.best.parameters);
        self.summaries.push(summary);
        Ok(())
    }

    /// That of one more network, if one is wanted and there is room for it.
    fn next_budget(&self, problem: &Problem, recipe: &Recipe) -> Option<Budget> {
        let (settings, clock, plan, first) =
            (problem.settings, self.clock(), self.plan?, self.summaries.first()?);
        let (count, total) = (self.summaries.len(), |each: fn(&NetworkSummary) -> usize| {
            self.summaries.iter().map(each).sum::<usize>()
        });
        let mean_best = total(|summary| summary.best_step) as f64 / count as f64;
        let steps = ((STEP_MARGIN * mean_best) as usize).max(LEAST_STEPS).min(plan.replay_steps);
        let is_worth_it = first.stop_reason == StopReason::EarlyStopping
            && problem.is_validated()
            && first.validation_error > NEARLY_EXACT
            && count < MOST_NETWORKS[usize::from(settings.max_time.is_some())];
        let fits = total(|summary| summary.steps) + steps <= problem.most_steps(recipe)
            && clock.seconds() + steps as f64 * plan.seconds_per_step <= clock.at(DEADLINE);
        let is_wanted = settings.networks.map_or(is_worth_it && fits, |networks| count < networks);
        is_wanted.then(|| Budget::new(clock, steps, f64::INFINITY, clock.at(DEADLINE)))
    }
}
