//! From labelled samples to a field.

mod batches;
mod budget;
mod ensemble;
mod folds;
mod judge;
mod labelled;
mod lambda;
mod optimizer;
mod problem;
mod report;
mod run;
mod search;
mod source;
mod sparse_terms;

use std::time::Instant;

pub use ensemble::HeldOut;
use msino_io::{GradientVerdict, Samples};
use rand::{SeedableRng, rngs::ChaCha8Rng};
pub use report::{Event, Fit, Metrics, NetworkSummary, StopReason, Summary, Trial};

use crate::{
    Error, Lambda, Processor, Result, Settings,
    field::check_alike,
    inputs::Scaling,
    scores::{counts, has_label},
};
use budget::Clock;
use folds::Folds;
use labelled::{Labelled, measure_outputs};
use problem::Problem;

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
}

impl<'a> Fitter<'a> {
    /// A fit of these samples with these settings.
    pub fn new(samples: &'a Samples, settings: &'a Settings) -> Self {
        Self { samples, settings, validation: None, processor: None }
    }

    /// Judges the fit on these samples, so that none need be held back.
    pub fn with_validation(self, validation: &'a Samples) -> Self {
        Self { validation: Some(validation), ..self }
    }

    /// Trains on this device, whatever the settings name.
    pub fn on(self, processor: Processor) -> Self {
        Self { processor: Some(processor), ..self }
    }

    /// Runs the fit, and tells `observe` how it is going.
    pub fn run(self, mut observe: impl FnMut(Event)) -> Result<Fit> {
        self.run_observed(&mut observe)
    }

    fn run_observed(self, observe: &mut dyn FnMut(Event)) -> Result<Fit> {
        let Self { samples, settings, validation, processor } = self;
        let clock = Clock { start: Instant::now(), limit: settings.max_time };
        check(samples, validation, settings)?;
        let processor = processor.map_or_else(|| settings.device.open(), Ok)?;

        let fraction = if validation.is_some() { Some(0.0) } else { settings.validation };
        let folds = Folds::new(samples, fraction, &mut ChaCha8Rng::seed_from_u64(settings.seed));
        let mut scaling = Scaling::measure(&samples.domain, &samples.points, settings.balance_factors);
        if samples.laplacians.is_some() {
            // The labels are those of the domain's own metric, which the jets must then follow.
            let length = scaling.length();
            scaling.lengths.fill(length);
        }
        let outputs = measure_outputs(samples, &scaling)?;
        let [labelled, validation] = [Some(samples), validation]
            .map(|samples| samples.map(|samples| Labelled::new(samples, &scaling, &outputs)));
        let problem = Problem {
            settings,
            device: processor.device,
            scaling,
            outputs,
            labelled: labelled.as_ref().expect("there are training samples"),
            folds,
            validation: validation.as_ref(),
        };
        let (recipe, trials) = search::choose(&problem, clock, &mut |event| observe(event))?;
        ensemble::train(&problem, &recipe, clock, observe)?.into_fit(
            &problem,
            &recipe,
            trials,
            processor.name,
            clock,
        )
    }
}

/// Refuses what cannot be fitted, before any work is done.
fn check(samples: &Samples, validation: Option<&Samples>, settings: &Settings) -> Result<()> {
    settings.validate()?;
    for (name, given) in [("training", Some(samples)), ("validation", validation)] {
        let Some(given) = given else { continue };
        check_alike(given, &samples.domain, &samples.names, &samples.rotation)?;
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
