//! The kernel spline that competes with the networks on small data.

use msino_burn::Channels;
use msino_geometry::{Embedding, Spline, SplineData, SplineShape};
use serde::{Deserialize, Serialize};

use super::{
    batches::Seeded,
    budget::Clock,
    problem::{Problem, Recipe},
};
use crate::{Error, Lambda, Result, Settings, encoding::Encoder, inputs::Inputs};

/// For each output. Their factor takes 1.6 GB.
const MOST_LABELS: usize = 20_000;
/// Further folds judge the spline until this many rows have.
const FEWEST_JUDGES: usize = 200;
/// The share of a time limit that solving may be expected to take, at this many multiply-adds a second
/// on each thread, and the share at which it is given up.
const TIME_SHARE: f64 = 0.25;
const THREAD_RATE: f64 = 1.5e10;
const LATEST_SHARE: f64 = 0.6;

/// A spline for each output.
#[derive(Serialize, Deserialize)]
pub(super) struct Splines {
    /// Of all rows.
    pub whole: Vec<Spline>,
    /// The same without each of the first folds.
    pub by_fold: Vec<Vec<Spline>>,
}

/// Whether the user has asked for networks, by fixing anything about them or their training.
fn asks_for_networks(settings: &Settings) -> bool {
    let plain = Settings {
        device: settings.device,
        precision: settings.precision,
        check_gradients: settings.check_gradients,
        validation: settings.validation,
        balance_factors: settings.balance_factors,
        max_time: settings.max_time,
        max_steps: settings.max_steps,
        seed: settings.seed,
        lambda: if settings.lambda == Lambda::Fixed(0.0) { settings.lambda } else { Lambda::Auto },
        ..Settings::default()
    };
    *settings != plain
}

fn channels(problem: &Problem) -> Channels {
    let has_gradients = problem.labelled.samples.gradients.is_some() && problem.labelled.gradients.is_some();
    let uses_them = has_gradients && problem.settings.lambda != Lambda::Fixed(0.0);
    Channels::gradient(if uses_them { problem.domain().dimension() } else { 0 })
}

/// One output's labels at the rows that count, `[rows, channels]`.
fn labels(problem: &Problem, output: usize) -> impl Iterator<Item = f32> {
    let (labelled, outputs, tangents) = (problem.labelled, problem.outputs.len(), channels(problem).tangents);
    problem.folds.rows().iter().flat_map(move |&row| {
        let slopes = labelled.gradients.iter().flat_map(move |slopes| {
            (0..tangents).map(move |tangent| slopes[(row * tangents + tangent) * outputs + output])
        });
        [labelled.values[row * outputs + output]].into_iter().chain(slopes)
    })
}

fn label_counts(problem: &Problem) -> impl Iterator<Item = usize> {
    let count =
        |output| labels(problem, output).filter(|label| !label.is_nan()).take(MOST_LABELS + 1).count();
    (0..problem.outputs.len()).map(count)
}

/// Why no spline can be fitted to this data, if so.
fn obstacle(problem: &Problem) -> Option<String> {
    let labelled = problem.labelled;
    if labelled.samples.rotation.is_some() || labelled.laplacians.is_some() || labelled.hessians.is_some() {
        return Some("takes no rotations as values, and no second derivatives".into());
    }
    label_counts(problem)
        .chain([problem.folds.rows().len()])
        .any(|count| !(1..=MOST_LABELS).contains(&count))
        .then(|| format!("takes from 1 to {MOST_LABELS} values and derivatives for each output"))
}

/// Refuses a spline that the user asks for and cannot have.
pub(super) fn check(problem: &Problem) -> Result<()> {
    let obstacle =
        problem.settings.fixed_spline_share().filter(|&share| share > 0.0).and_then(|_| obstacle(problem));
    obstacle.map_or(Ok(()), |cause| Err(Error::Settings(format!("the spline {cause}; give it a share of 0"))))
}

/// How many folds judge the spline.
fn judging_folds(problem: &Problem) -> usize {
    FEWEST_JUDGES.div_ceil(problem.folds.split(0).1.len().max(1)).min(problem.folds.len())
}

/// Whether a spline could be judged, and would cost no more than the networks may.
fn is_worth_trying(problem: &Problem, recipe: &Recipe, clock: Clock) -> bool {
    let work = |labels: usize| {
        let [choosing, fitting] = SplineShape::work(labels, problem.domain().embedding_dimension());
        choosing + fitting * judging_folds(problem).max(1) as f64
    };
    let by_steps = 3.0 * problem.work(recipe) * problem.most_steps(recipe) as f64;
    let by_time = clock.at(TIME_SHARE) * THREAD_RATE * rayon::current_num_threads() as f64;
    (problem.settings.spline.is_some() || !asks_for_networks(problem.settings))
        && problem.is_validated()
        && !problem.labelled.has_constant_values()
        && obstacle(problem).is_none()
        && label_counts(problem).map(work).sum::<f64>() <= by_steps.min(by_time)
}

impl Splines {
    /// `None` if they are not wanted, or were given up.
    pub fn fit(problem: &Problem, recipe: &Recipe, clock: Clock) -> Result<Option<Self>> {
        let share = problem.settings.fixed_spline_share();
        if !share.map_or_else(|| is_worth_trying(problem, recipe, clock), |share| share > 0.0) {
            return Ok(None);
        }
        let deadline = clock.at(LATEST_SHARE);
        let splines =
            Self::solve(problem, recipe, &|| !problem.is_interrupted() && clock.seconds() < deadline);
        if splines.is_none() && share.is_some() && !problem.is_interrupted() {
            let cause = if clock.seconds() < deadline {
                "has singular equations"
            } else {
                "needs a longer time limit"
            };
            return Err(Error::Settings(format!("the spline {cause}; give it a share of 0, or auto")));
        }
        Ok(splines)
    }

    fn solve(problem: &Problem, recipe: &Recipe, proceed: &(dyn Fn() -> bool + Sync)) -> Option<Self> {
        let (rows, folds) = (problem.folds.rows(), judging_folds(problem));
        let inputs = Inputs { encoder: Encoder::None, ..problem.inputs(recipe) };
        let seeds = &Seeded::new(problem.labelled, inputs, channels(problem)).make_seeds(rows);
        let weights =
            &Vec::from_iter(rows.iter().map(|&row| problem.labelled.weights[row].max(f32::MIN_POSITIVE)));
        let mut splines = Self { whole: Vec::new(), by_fold: vec![Vec::new(); folds] };
        for output in 0..problem.outputs.len() {
            let data = SplineData { seeds, labels: &Vec::from_iter(labels(problem, output)), weights };
            let shape = SplineShape::choose(data, proceed)?;
            for fold in 0..folds.max(1) {
                let (training, held): (Vec<_>, Vec<_>) =
                    (0..rows.len()).partition(|&place| !problem.folds.holds(fold, rows[place]));
                let [whole, without] =
                    Spline::fit(data, &shape, &[&training[..], &held].concat(), held.len(), proceed)?;
                splines.whole.extend((fold == 0).then_some(whole));
                if let Some(outputs) = splines.by_fold.get_mut(fold) {
                    outputs.push(without);
                }
            }
        }
        Some(splines)
    }
}
