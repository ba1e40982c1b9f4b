//! What stays the same across the runs of one fit, and what differs.

use std::sync::atomic::{AtomicBool, Ordering};

use burn::tensor::Device;
use msino_burn::{Architecture, Channels, SobolevLoss};
use msino_geometry::{Domain, Embedding};
use serde::{Deserialize, Serialize};

use super::{folds::Folds, labelled::Labelled};
use crate::{
    EncodingChoice, Field, Lambda, OptimizerKind, Result, Settings,
    encoding::Encoder,
    field::{Output, is_same_domain},
    inputs::{Inputs, Scaling},
    settings::{MOST_BATCH, MOST_STEPS},
};

/// Where the search for the frequency starts.
const FIRST_FREQUENCY: f64 = 3.0;
/// For the same steps, five sine layers fit both exact and measured fields better than three.
const DEPTH: usize = 5;
const WIDTH: usize = 64;
/// Data of up to this many rows (channels × samples) is one batch. Gradient labels pin a field
/// down, which a full batch follows furthest; values alone gain from a minibatch's noise.
const MOST_FULL_ROWS: [usize; 2] = [2048, 20_000];
/// A minibatch is about a quarter of the data, and at most this many rows before rounding up.
const MINIBATCH_ROWS: usize = 4096;
/// The multiply-adds of all forward passes in a fit without limits: a few minutes of two cores.
const MOST_WORK: f64 = 2e12;
/// Half of WebGPU's default binding, in `f32`.
const MOST_NUMBERS: usize = 1 << 24;
/// Second derivatives are learned last, so their labels get less than an equal share of the loss.
const SECOND_DERIVATIVE_SHARE: f64 = 0.3;

/// The data of a fit, in standard units.
pub(super) struct Problem<'a> {
    pub settings: &'a Settings,
    pub device: Device,
    pub scaling: Scaling,
    pub outputs: Vec<Output>,
    pub labelled: &'a Labelled<'a>,
    pub folds: Folds,
    /// The user's own validation samples.
    pub validation: Option<&'a Labelled<'a>>,
    pub interrupt: Option<&'a AtomicBool>,
    /// A field whose eigenfunctions need not be computed again.
    pub earlier: Option<&'a Field>,
}

/// The choices that define one run. λ and β are in standard lengths.
#[derive(Clone)]
pub(super) struct Recipe {
    pub width: usize,
    pub depth: usize,
    pub frequency: f64,
    pub encoder: Encoder,
    pub loss: SobolevLoss,
    pub batch: usize,
}

/// A recipe as a checkpoint holds it.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Choices {
    width: usize,
    depth: usize,
    frequency: f64,
    encoding: EncodingChoice,
    lambda: f64,
    beta: f64,
    batch: usize,
}

impl Recipe {
    pub fn choices(&self) -> Choices {
        let Self { width, depth, frequency, batch, loss: SobolevLoss { lambda, beta }, .. } = *self;
        Choices { width, depth, frequency, encoding: self.encoder.choice(), lambda, beta, batch }
    }
}

impl Problem<'_> {
    pub fn is_interrupted(&self) -> bool {
        self.interrupt.is_some_and(|flag| flag.load(Ordering::Relaxed))
    }

    pub fn recipe(&self, choices: Choices) -> Result<Recipe> {
        let Choices { width, depth, frequency, encoding, lambda, beta, batch } = choices;
        let (encoder, loss) = (self.encoder(encoding, frequency)?, SobolevLoss { lambda, beta });
        Ok(Recipe { width, depth, frequency, encoder, loss, batch })
    }

    pub fn encoder(&self, choice: EncodingChoice, frequency: f64) -> Result<Encoder> {
        let is_reusable = |field: &&Field| {
            matches!(choice, EncodingChoice::Eigenfunctions(_))
                && field.encoding() == choice
                && is_same_domain(field.domain(), self.domain())
        };
        match self.earlier.filter(is_reusable) {
            Some(field) => Ok(field.inputs.encoder.clone()),
            None => Encoder::new(choice, self.domain(), frequency, self.settings.seed),
        }
    }

    pub fn domain(&self) -> &Domain {
        &self.labelled.samples.domain
    }

    /// Whether some samples judge a network without training it.
    pub fn is_validated(&self) -> bool {
        self.validation.is_some() || self.folds.len() > 0
    }

    /// The weight that makes these labels count as much as the values do, or zero without labels.
    pub fn balancing_weight(&self, labels: &Option<Vec<f32>>) -> f64 {
        self.labelled.energy(labels).map_or(0.0, |energy| energy.max(1e-2).recip())
    }

    /// The same for gradients, which in more dimensions than two say that much more about the field.
    pub fn gradient_weight(&self) -> f64 {
        self.balancing_weight(&self.labelled.gradients) * (self.domain().dimension() as f64 / 2.0).max(1.0)
    }

    pub fn hessian_weight(&self) -> f64 {
        SECOND_DERIVATIVE_SHARE * self.balancing_weight(&self.labelled.hessians)
    }

    /// The user's settings, with a first guess for the rest.
    pub fn first_recipe(&self) -> Result<Recipe> {
        let (settings, labelled, length) = (self.settings, self.labelled, self.scaling.length());
        let frequency = settings.frequency.unwrap_or(FIRST_FREQUENCY);
        let lambda =
            if let Lambda::Fixed(lambda) = settings.lambda { Some(lambda) } else { settings.first_lambda };
        let labelled_beta = || SECOND_DERIVATIVE_SHARE * self.balancing_weight(&labelled.laplacians);
        let mut recipe = Recipe {
            width: settings.width.unwrap_or(WIDTH),
            depth: settings.depth.unwrap_or(DEPTH),
            frequency,
            encoder: self.encoder(settings.encoding.unwrap_or(EncodingChoice::None), frequency)?,
            loss: SobolevLoss {
                lambda: lambda.map_or_else(|| self.gradient_weight(), |lambda| lambda / length.powi(2)),
                beta: settings.beta.map_or_else(labelled_beta, |beta| beta / length.powi(4)),
            },
            batch: labelled.len().min(MOST_BATCH),
        };
        let rows = self.rows_per_sample(&recipe);
        if settings.optimizer != OptimizerKind::Newton
            && labelled.len() * rows > MOST_FULL_ROWS[usize::from(rows > 1)]
        {
            recipe.batch = (MINIBATCH_ROWS / rows).max(16).min(labelled.len() / 4).next_power_of_two();
        }
        recipe.batch = settings.batch.unwrap_or(recipe.batch.min(self.most_at_once(&recipe)));
        Ok(recipe)
    }

    /// λ and β in the user's units.
    pub fn in_user_units(&self, loss: SobolevLoss) -> SobolevLoss {
        let length = self.scaling.length();
        SobolevLoss { lambda: loss.lambda * length.powi(2), beta: loss.beta * length.powi(4) }
    }

    /// The settings that give this recipe without trials.
    pub fn resolved(&self, recipe: &Recipe) -> Settings {
        let loss = self.in_user_units(recipe.loss);
        let has_rule = self.labelled.gradients.is_some() && !matches!(self.settings.lambda, Lambda::Fixed(_));
        Settings {
            first_lambda: has_rule.then_some(loss.lambda),
            beta: Some(self.settings.beta.unwrap_or(loss.beta)),
            width: Some(recipe.width),
            depth: Some(recipe.depth),
            frequency: Some(recipe.frequency),
            encoding: Some(recipe.encoder.choice()),
            batch: Some(recipe.batch),
            ..self.settings.clone()
        }
    }

    pub fn inputs(&self, recipe: &Recipe) -> Inputs {
        Inputs {
            domain: self.domain().clone(),
            scaling: self.scaling.clone(),
            encoder: recipe.encoder.clone(),
        }
    }

    pub fn architecture(&self, recipe: &Recipe) -> Architecture {
        Architecture {
            inputs: self.domain().embedding_dimension() + recipe.encoder.width(),
            width: recipe.width,
            depth: recipe.depth,
            outputs: self.outputs.len(),
            activation: self.settings.activation,
        }
    }

    /// Whether the β term pulls the Laplacian to zero everywhere, rather than to labels at the samples.
    pub fn is_smoothed(&self, recipe: &Recipe) -> bool {
        recipe.loss.beta > 0.0 && self.labelled.laplacians.is_none()
    }

    /// Whether that is done at points drawn around the samples, rather than by a surface's sparse operator.
    pub fn has_collocation(&self, recipe: &Recipe) -> bool {
        self.is_smoothed(recipe) && !matches!(self.domain(), Domain::Surface(_))
    }

    /// The fewest jet channels that the loss needs at the samples.
    pub fn channels(&self, recipe: &Recipe) -> Channels {
        let dimension = self.domain().dimension();
        if recipe.loss.beta > 0.0 && !self.is_smoothed(recipe) {
            Channels::all(dimension)
        } else if recipe.loss.lambda > 0.0 && self.labelled.gradients.is_some() {
            Channels::gradient(dimension)
        } else {
            Channels::VALUE
        }
    }

    /// The rows that one sample sends through the network: its channels, its Hessian's curves, and the
    /// channels of its collocation point.
    pub fn rows_per_sample(&self, recipe: &Recipe) -> usize {
        let dimension = self.domain().dimension();
        let curves = if self.labelled.hessians.is_some() { dimension.pow(2) } else { 0 };
        let collocated = if self.has_collocation(recipe) { Channels::all(dimension).count() } else { 0 };
        self.channels(recipe).count() + 3 * curves + collocated
    }

    /// The most samples whose seeds any GPU holds in one buffer.
    pub fn most_at_once(&self, recipe: &Recipe) -> usize {
        let channels = self.rows_per_sample(recipe).max(1 + self.domain().dimension());
        (MOST_NUMBERS / (channels * self.architecture(recipe).inputs.max(self.outputs.len())))
            .clamp(1, MOST_BATCH)
    }

    /// The multiply-adds of one forward pass on a batch.
    pub fn work(&self, recipe: &Recipe) -> f64 {
        let rows = recipe.batch.min(self.labelled.len()) * self.rows_per_sample(recipe);
        (rows * self.architecture(recipe).parameter_count()) as f64
    }

    /// The limit on the steps. Without any limit from the user, it bounds the work.
    pub fn most_steps(&self, recipe: &Recipe) -> usize {
        let unlimited = if self.settings.optimizer == OptimizerKind::Newton {
            100
        } else {
            ((MOST_WORK / self.work(recipe)) as usize).clamp(2000, 20_000)
        };
        self.settings.max_steps.unwrap_or(if self.settings.max_time.is_some() {
            MOST_STEPS
        } else {
            unlimited
        })
    }

    /// The manifold's constant C on a ball that holds the data. A surface counts as flat.
    pub fn curvature_constant(&self) -> f64 {
        self.domain().manifold().map_or(1.0, |manifold| {
            let points = self.folds.rows().iter().take(1024).map(|&row| self.labelled.point(row));
            let first = self.labelled.point(self.folds.rows()[0]);
            manifold
                .curvature_constant(points.map(|point| manifold.distance(first, point)).fold(0.0, f64::max))
        })
    }
}
