//! From labelled samples to a field.

mod batches;
mod budget;
mod checkpoint;
mod collocation;
mod ensemble;
mod folds;
mod held_out;
mod judge;
mod labelled;
mod lambda;
mod optimizer;
mod outcome;
mod penalised;
mod problem;
mod report;
mod run;
mod search;
mod source;
mod sparse_terms;
mod spline;

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::atomic::AtomicBool,
};

pub use checkpoint::Checkpoint;
pub use held_out::HeldOut;
use msino_io::{GradientVerdict, Samples};
use rand::{SeedableRng, rngs::ChaCha8Rng};
pub use report::{Event, Fit, Metrics, NetworkSummary, StopReason, Summary, Trial};

use crate::{
    Error, Field, Lambda, Processor, Result, Settings,
    field::check_alike,
    inputs::Scaling,
    scores::{counts, has_label},
};
use budget::Clock;
use checkpoint::Keeper;
use ensemble::{Ensemble, Start};
use folds::Folds;
use labelled::{Labelled, measure_outputs};
use problem::Problem;
use spline::Splines;

/// In units of the values' spread. The sum of a few larger squares would overflow `f32`.
const FARTHEST_LABEL: f32 = 1e15;

/// Fits a field to the samples. See the [crate's example](crate), and [`Fitter`] for more control.
pub fn fit(samples: &Samples, settings: &Settings) -> Result<Fit> {
    Fitter::new(samples, settings).run(|_| {})
}

/// A fit with its own validation samples, device or progress reports.
///
/// ```
/// use msino::{Domain, Event, Fitter, Samples, Settings, geometry::Euclidean};
///
/// let line = Domain::Euclidean(Euclidean::new(1)?);
/// let wave = |points: Vec<f64>| Samples::new(line.clone(), points.clone(), points.iter().map(|x| x.sin()).collect());
/// let samples = wave((0..50).map(|i| f64::from(i) / 10.0).collect())?;
/// let validation = wave(vec![0.55, 2.25, 3.95])?;
/// let settings = Settings { max_steps: Some(100), ..Settings::default() };
/// let fit = Fitter::new(&samples, &settings).with_validation(&validation).run(|event| {
///     if let Event::Step { metrics, .. } = event {
///         println!("step {}: {:.1e}", metrics.step, metrics.validation_error);
///     }
/// })?;
/// assert!(fit.summary.validation.unwrap().rmse.unwrap() < 0.01);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Fitter<'a> {
    samples: &'a Samples,
    settings: &'a Settings,
    validation: Option<&'a Samples>,
    processor: Option<Processor>,
    checkpoint: Option<&'a Checkpoint>,
    interrupt: Option<&'a AtomicBool>,
    earlier: Option<&'a Field>,
}

impl<'a> Fitter<'a> {
    /// A fit of these samples with these settings.
    pub fn new(samples: &'a Samples, settings: &'a Settings) -> Self {
        Self {
            samples,
            settings,
            validation: None,
            processor: None,
            checkpoint: None,
            interrupt: None,
            earlier: None,
        }
    }

    /// Judges the fit on these samples, so that none need be held back.
    pub fn with_validation(self, validation: &'a Samples) -> Self {
        Self { validation: Some(validation), ..self }
    }

    /// Trains on this device, whatever the settings name.
    pub fn on(self, processor: Processor) -> Self {
        Self { processor: Some(processor), ..self }
    }

    /// Keeps the fit's state in a file, and goes on from that file if it exists. It must then come from
    /// the same samples and settings. The file is the caller's to remove, once the field is saved.
    ///
    /// On the CPU, a fit that is bounded by steps ends with the same field however often it is broken.
    pub fn with_checkpoint(self, checkpoint: &'a Checkpoint) -> Self {
        Self { checkpoint: Some(checkpoint), ..self }
    }

    /// Stops within a step once this flag is set, and gives the best field so far.
    pub fn with_interrupt(self, flag: &'a AtomicBool) -> Self {
        Self { interrupt: Some(flag), ..self }
    }

    /// Takes eigenfunctions from this field of the same surface, rather than computing them again.
    pub fn reusing(self, field: &'a Field) -> Self {
        Self { earlier: Some(field), ..self }
    }

    /// Runs the fit, and tells `observe` how it is going.
    pub fn run(self, mut observe: impl FnMut(Event)) -> Result<Fit> {
        self.run_observed(&mut observe)
    }

    fn run_observed(mut self, observe: &mut dyn FnMut(Event)) -> Result<Fit> {
        let clock = Clock::start(self.settings.max_time);
        check(self.samples, self.validation, self.settings)?;
        let processor = self.processor.take().map_or_else(|| self.settings.device.open(), Ok)?;
        if !processor.is_gpu {
            return self.train(processor, clock, observe);
        }
        // burn reports a lost or full GPU by panicking.
        let name = processor.name.clone();
        catch_unwind(AssertUnwindSafe(|| self.train(processor, clock, observe))).unwrap_or_else(|_| {
            Err(Error::Device(format!(
                "{name} was lost or ran out of memory; the CPU can go on from a checkpoint, and a new fit may take a smaller batch"
            )))
        })
    }

    fn train(self, processor: Processor, clock: Clock, observe: &mut dyn FnMut(Event)) -> Result<Fit> {
        let Self { samples, settings, validation, checkpoint, interrupt, earlier, .. } = self;
        let fraction = if validation.is_some() { Some(0.0) } else { settings.validation };
        let folds = Folds::new(samples, fraction, &mut ChaCha8Rng::seed_from_u64(settings.seed));
        let mut scaling = Scaling::measure(&samples.domain, &samples.points, settings.balance_factors);
        if samples.laplacians.is_some() {
            // The labels are those of the domain's own metric, which the jets must then follow.
            let length = scaling.length();
            scaling.lengths.fill(length);
        }
        let outputs = measure_outputs(samples, &scaling)?;
        let mut labelled = Labelled::new(samples, &scaling, &outputs);
        if settings.derive_gradients {
            labelled.derive_gradients(folds.rows())?;
        }
        let opened =
            checkpoint.map(|checkpoint| Keeper::open(checkpoint, settings, [Some(samples), validation]));
        let (mut keeper, saved) = opened.transpose()?.unzip();
        let validation = validation.map(|samples| Labelled::new(samples, &scaling, &outputs));
        let mut labels =
            validation.iter().flat_map(|given| given.values.iter().chain(given.gradients.iter().flatten()));
        if labels.any(|label| label.abs() > FARTHEST_LABEL) {
            let cause =
                "a validation label is wildly outside the training labels; if it marks a missing one, say so";
            return Err(Error::Data(cause.into()));
        }
        let problem = Problem {
            settings,
            device: processor.device,
            scaling,
            outputs,
            labelled: &labelled,
            folds,
            validation: validation.as_ref(),
            interrupt,
            earlier,
        };
        let (recipe, mut ensemble, start) = match saved.flatten() {
            Some((ensemble, run)) => (problem.recipe(ensemble.choices)?, ensemble, Start::Saved(run.into())),
            None => {
                // Only settings that suit the data may replace an earlier checkpoint.
                let first = problem.first_recipe()?;
                spline::check(&problem)?;
                keeper.iter_mut().try_for_each(|keeper| keeper.write(None))?;
                let (recipe, trials, best) =
                    search::choose(&problem, first, clock, &mut |event| observe(event))?;
                let splines = Splines::fit(&problem, &recipe, clock)?;
                // Going on from here would skip work that an unbroken fit does.
                keeper.take_if(|_| problem.is_interrupted());
                let start = Start::Afresh(best);
                (recipe.clone(), Ensemble::new(&problem, &recipe, trials, splines, clock), start)
            }
        };
        let field = ensemble.train(&problem, &recipe, start, keeper, observe)?;
        ensemble.into_fit(&problem, &recipe, field, processor.name)
    }
}

/// Refuses what cannot be fitted, before any work is done.
fn check(samples: &Samples, validation: Option<&Samples>, settings: &Settings) -> Result<()> {
    settings.validate()?;
    for (name, given) in [("training", Some(samples)), ("validation", validation)] {
        let Some(given) = given else { continue };
        check_alike(given, &samples.domain, &samples.names, &samples.rotation, samples.hemisphere)?;
        let uses_gradients = name == "validation" || settings.lambda != Lambda::Fixed(0.0);
        let labels = || given.gradients.iter().filter(|_| uses_gradients).chain([&given.values]);
        if !(0..given.len())
            .any(|row| counts(given, row) && labels().any(|labels| has_label(given, labels, row)))
        {
            return Err(Error::Data(format!("no {name} sample has a value or a gradient that counts")));
        }
    }
    if !settings.check_gradients || settings.lambda == Lambda::Fixed(0.0) {
        return Ok(());
    }
    match samples
        .check_gradients()
        .outputs
        .iter()
        .find(|output| matches!(output.verdict, GradientVerdict::Inconsistent(_)))
    {
        Some(output) => Err(Error::Data(format!(
            "{output}. Correct the labels, leave them out with lambda 0, or turn the gradient check off"
        ))),
        None => Ok(()),
    }
}
