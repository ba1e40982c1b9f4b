//! Training networks one after another while the budget lasts, and averaging them.
//!
//! A network that stops early has met the limits of its data. Others, from other first weights and
//! with other samples held back, err differently, so their mean errs less.

use msino_burn::Diagnostics;
use msino_geometry::{Coverage, Domain, Embedding};
use msino_io::Samples;

use super::{
    Event, Fit, Metrics, NetworkSummary, StopReason, Summary, Trial,
    budget::{Budget, Clock, steps_steady_until},
    problem::{Problem, Recipe},
    run::Run,
};
use crate::{Derivatives, Error, Field, Prediction, Result, Schedule, Scores, Settings, device::download};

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

/// What the validation scores were measured on.
#[derive(Clone, Debug)]
pub struct HeldOut {
    /// Rows of the validation samples, if the fit had any, or else of the fitted samples.
    pub rows: Vec<usize>,
    /// The fold of each of those rows. It was predicted by a network that saw no row of that fold.
    pub folds: Vec<usize>,
    /// The prediction at each of those rows, with gradients if the samples have any.
    pub prediction: Prediction,
}

pub(super) struct Ensemble {
    parameters: Vec<Vec<f32>>,
    summaries: Vec<NetworkSummary>,
    metrics: Vec<Metrics>,
    diagnostics: Option<Diagnostics>,
    /// The limit on steps under which the first network trains the same way again.
    replay_steps: usize,
}

pub(super) fn train(
    problem: &Problem,
    recipe: &Recipe,
    clock: Clock,
    observe: &mut dyn FnMut(Event),
) -> Result<Ensemble> {
    let (settings, most_steps, began) = (problem.settings, problem.most_steps(recipe), clock.seconds());
    let mut metrics = Vec::new();
    let mut train_one = |recipe: &Recipe, network: usize, budget: &mut Budget, tries_newton: bool| {
        let mut run = Run::new(problem, recipe, network)?;
        let reason = run.train(budget, &mut |row, fraction| {
            observe(Event::Step { metrics: &row, fraction });
            metrics.push(row);
        })?;
        if tries_newton {
            run.finish(clock, clock.at(DEADLINE))?;
        }
        let summary = run.summary(reason);
        if !run.best.error.is_finite()
            || (summary.rejected_steps >= summary.steps && summary.validation_error > 0.0)
        {
            return Err(Error::Settings(
                "no step could be taken; lower lambda, beta, the frequency or the learning rate".into(),
            ));
        }
        Ok((download(run.best.parameters.clone())?, summary, run))
    };

    let target = began + (clock.at(STEPS_END) - began) / settings.networks.unwrap_or(1) as f64;
    let mut budget = Budget::new(clock, most_steps, target, clock.at(DEADLINE));
    budget.may_share = settings.networks.is_none() && problem.is_validated();
    let (parameters, first, mut run) = train_one(recipe, 0, &mut budget, true)?;
    // A cosine depends on the planned steps from its start; the other schedules only near their end.
    let replay_steps = if run.schedule() == Schedule::Cosine {
        budget.steps
    } else {
        budget.steps.min(steps_steady_until(first.steps))
    };
    let seconds_per_step = (clock.seconds() - began) / first.steps as f64;
    let has_time = clock.seconds() + DIAGNOSTIC_STEPS * seconds_per_step <= clock.at(1.0);
    let diagnostics = has_time.then(|| run.diagnostics());
    let mut later = recipe.clone();
    later.loss.lambda = run.latest_lambda;
    drop(run);

    let wants_more = first.stop_reason == StopReason::EarlyStopping
        && problem.is_validated()
        && first.validation_error > NEARLY_EXACT;
    let (mut parameters, mut summaries) = (vec![parameters], vec![first]);
    let most_networks = if wants_more { MOST_NETWORKS[usize::from(settings.max_time.is_some())] } else { 1 };
    for network in 1..settings.networks.unwrap_or(most_networks) {
        let mean_best =
            summaries.iter().map(|summary| summary.best_step).sum::<usize>() as f64 / network as f64;
        let steps = ((STEP_MARGIN * mean_best) as usize).max(LEAST_STEPS).min(replay_steps);
        let taken: usize = summaries.iter().map(|summary| summary.steps).sum();
        let fits = taken + steps <= most_steps
            && clock.seconds() + steps as f64 * seconds_per_step <= clock.at(DEADLINE);
        if settings.networks.is_none() && !fits {
            break;
        }
        let mut budget = Budget::new(clock, steps, f64::INFINITY, clock.at(DEADLINE));
        let (trained, summary, _) = train_one(&later, network, &mut budget, summaries[0].newton_steps > 0)?;
        // A network that the clock cut off would spoil the mean.
        if summary.stop_reason == StopReason::MaxTime {
            break;
        }
        parameters.push(trained);
        summaries.push(summary);
    }
    Ok(Ensemble { parameters, summaries, metrics, diagnostics, replay_steps })
}

/// Where the labelled samples lay.
fn coverage(problem: &Problem, recipe: &Recipe) -> Result<Coverage> {
    let (domain, mut rows) = (problem.domain(), problem.folds.rows().to_vec());
    rows.sort_unstable();
    let points: Vec<f64> = rows.into_iter().flat_map(|row| problem.labelled.point(row)).copied().collect();
    // Every factor after the first is a translation or time.
    let curved = usize::from(!matches!(domain.space(), Domain::Euclidean(_)));
    let factors = domain
        .factors()
        .into_iter()
        .skip(curved)
        .filter(|factor| factor.axes.len() == factor.coordinates.len());
    let flat: Vec<_> = factors.map(|factor| factor.coordinates).collect();
    Ok(Coverage::new(
        &problem.inputs(recipe).coordinates(&points),
        domain.embedding_dimension(),
        domain.dimension(),
        &flat,
    )?)
}

impl Ensemble {
    pub fn into_fit(
        self,
        problem: &Problem,
        recipe: &Recipe,
        trials: Vec<Trial>,
        device: String,
        clock: Clock,
    ) -> Result<Fit> {
        let field = Field {
            inputs: problem.inputs(recipe),
            outputs: problem.outputs.clone(),
            architecture: problem.architecture(recipe),
            parameters: self.parameters.concat(),
            rotation: problem.labelled.samples.rotation.clone(),
            coverage: coverage(problem, recipe)?.into(),
            device: problem.device.clone(),
        };
        let judged = problem.validation.unwrap_or(problem.labelled).samples;
        let held_out = self.held_out(problem, &field, judged)?;
        let summary = Summary {
            settings: Settings {
                networks: Some(self.summaries.len()),
                max_steps: Some(self.replay_steps),
                max_time: None,
                ..problem.resolved(recipe)
            },
            domain: problem.domain().name(),
            device,
            stop_reason: self.summaries[0].stop_reason,
            steps: self.summaries.iter().map(|summary| summary.steps).sum(),
            samples: problem.folds.rows().len(),
            validation: (!held_out.rows.is_empty())
                .then(|| Scores::new(&judged.select(&held_out.rows), &held_out.prediction)),
            networks: self.summaries,
            diagnostics: self.diagnostics,
            trials,
            seconds: clock.seconds(),
        };
        Ok(Fit { field, summary, metrics: self.metrics, held_out })
    }

    /// The field's predictions on the user's validation samples, or else each network's on its own fold.
    fn held_out(&self, problem: &Problem, field: &Field, samples: &Samples) -> Result<HeldOut> {
        let derivatives = Derivatives { gradient: samples.gradients.is_some(), ..Derivatives::NONE };
        if problem.validation.is_some() {
            let (rows, folds) = (Vec::from_iter(0..samples.len()), vec![0; samples.len()]);
            return Ok(HeldOut { rows, folds, prediction: field.predict(&samples.points, derivatives)? });
        }
        let (mut rows, mut folds, mut values, mut gradients) = (vec![], vec![], vec![], vec![]);
        for (network, parameters) in self.parameters.iter().enumerate().take(problem.folds.len()) {
            let held = problem.folds.split(network).1;
            let prediction = Field { parameters: parameters.clone(), ..field.clone() }
                .predict(&samples.select(&held).points, derivatives)?;
            rows.extend(held);
            folds.resize(rows.len(), network);
            values.extend(prediction.values);
            gradients.extend(prediction.gradients.into_iter().flatten());
        }
        let gradients = derivatives.gradient.then_some(gradients);
        let prediction = Prediction { values, gradients, laplacians: None, hessians: None };
        Ok(HeldOut { rows, folds, prediction })
    }
}
