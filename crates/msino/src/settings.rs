//! What a user may fix about a fit.

use msino_burn::{Activation, Precision};
use serde::{Deserialize, Serialize};

use crate::{DeviceChoice, EncodingChoice, Error, Result};

pub(crate) const MOST_WIDTH: usize = 1024;
pub(crate) const MOST_DEPTH: usize = 16;
pub(crate) const MOST_NETWORKS: usize = 64;
pub(crate) const MOST_STEPS: usize = 100_000_000;
pub(crate) const MOST_BATCH: usize = 1 << 18;

/// The rule that trains the network.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum OptimizerKind {
    /// Capped steps in a Kronecker metric, with momentum
    #[default]
    Metric,
    /// Capped plain gradient steps: safe and slow
    Sgd,
    /// Gauss-Newton and Newton steps on the full batch
    Newton,
    /// burn's Adam, as a baseline
    Adam,
}

/// The constant L in the step cap η ≤ 1/L.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Cap {
    /// The Jacobian's squared spectral norm, measured at every step
    #[default]
    Spectral,
    /// The paper's C(1+λ)S, from the layers' spectral norms
    Layerwise,
    /// The paper's (1+λ) times the Jacobian's squared Frobenius norm
    Frobenius,
}

/// How the step shrinks as training goes on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Schedule {
    /// Constant on a full batch, late on minibatches, and cosine for Adam
    #[default]
    Auto,
    /// No decay
    Constant,
    /// Constant, then falling to zero over the last 30 % of the steps
    Late,
    /// Half a cosine wave over the whole run
    Cosine,
    /// In inverse proportion to 100 + the step, as Robbins and Monro ask
    Inverse,
}

/// The weight λ of the gradient term, written `auto`, `paper` or as a number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Lambda {
    /// Balanced at first, and the ratio of the two kinds of validation error once the gradients'
    /// error has reached its noise. It does not depend on the units.
    #[default]
    Auto,
    /// The paper's rule: the square root of the ratio of the training residuals' variances, at most 10.
    Paper,
    /// This number, in squared units of length.
    #[serde(untagged)]
    Fixed(f64),
}

impl std::str::FromStr for Lambda {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "auto" => Ok(Self::Auto),
            "paper" => Ok(Self::Paper),
            _ => text
                .parse()
                .map(Self::Fixed)
                .map_err(|_| Error::Settings(format!("`{text}` is not auto, paper or a number"))),
        }
    }
}

/// How much of the model is a kernel spline rather than networks, written `auto` or as a number.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SplineShare {
    /// What validation gives it, where it is affordable.
    Auto,
    /// This share, from 0 to 1.
    #[serde(untagged)]
    Fixed(f64),
}

/// The settings of a fit. Whatever is `None` is chosen from the data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "snake_case")]
pub struct Settings {
    /// Where to train.
    pub device: DeviceChoice,
    /// The arithmetic of training. Validation and prediction are always in `f32`.
    pub precision: Precision,
    /// The optimiser.
    pub optimizer: OptimizerKind,
    /// The step cap of `metric` and `sgd`.
    pub cap: Cap,
    /// How the step shrinks.
    pub schedule: Schedule,
    /// The weight of the gradient term.
    pub lambda: Lambda,
    /// Where a rule for λ starts, in squared units of length.
    pub first_lambda: Option<f64>,
    /// The weight β of the Laplacian term, in units of length to the fourth.
    pub beta: Option<f64>,
    /// Units in each hidden layer.
    pub width: Option<usize>,
    /// Hidden layers.
    pub depth: Option<usize>,
    /// The activation.
    pub activation: Activation,
    /// The first layer's frequency, in radians per radius of the data.
    pub frequency: Option<f64>,
    /// Features that the network sees beside the point's coordinates.
    pub encoding: Option<EncodingChoice>,
    /// Samples in each step.
    pub batch: Option<usize>,
    /// How many networks are averaged, each with other samples held back.
    pub networks: Option<usize>,
    /// The kernel spline's share. `None` is `Auto`, or 0 if anything about the networks or their training is fixed.
    pub spline: Option<SplineShare>,
    /// Whether to refuse gradient labels that contradict the values.
    pub check_gradients: bool,
    /// Whether to estimate gradient labels from neighbouring training values, on grids and meshes.
    pub derive_gradients: bool,
    /// Adam's peak learning rate. The other optimisers have none.
    pub learning_rate: f64,
    /// The share of the samples that is held back to judge the fit.
    pub validation: Option<f64>,
    /// Whether each factor of a product, such as time or translation, takes its unit of length from
    /// the data. Otherwise the domain's own metric weighs them.
    pub balance_factors: bool,
    /// Seconds for the whole fit, trials included.
    pub max_time: Option<f64>,
    /// Steps of training, trials apart: in all, or for each network if `networks` is set.
    pub max_steps: Option<usize>,
    /// The seed of every random choice.
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            device: DeviceChoice::Auto,
            precision: Precision::F32,
            optimizer: OptimizerKind::Metric,
            cap: Cap::Spectral,
            schedule: Schedule::Auto,
            lambda: Lambda::Auto,
            first_lambda: None,
            beta: None,
            width: None,
            depth: None,
            activation: Activation::Sine,
            frequency: None,
            encoding: None,
            batch: None,
            networks: None,
            spline: None,
            check_gradients: true,
            derive_gradients: false,
            learning_rate: 0.01,
            validation: None,
            balance_factors: true,
            max_time: None,
            max_steps: None,
            seed: 0,
        }
    }
}

impl Settings {
    pub(crate) fn fixed_spline_share(&self) -> Option<f64> {
        if let Some(SplineShare::Fixed(share)) = self.spline { Some(share) } else { None }
    }

    /// Refuses a setting that is out of range.
    pub fn validate(&self) -> Result<()> {
        let refuse = |name, range: &str, given: &dyn std::fmt::Display| {
            Err(Error::Settings(format!("{name} must be {range}, but is {given}")))
        };
        for (name, count, most) in [
            ("width", self.width, MOST_WIDTH),
            ("depth", self.depth, MOST_DEPTH),
            ("batch", self.batch, MOST_BATCH),
            ("networks", self.networks, MOST_NETWORKS),
            ("max-steps", self.max_steps, MOST_STEPS),
        ] {
            if let Some(count) = count.filter(|count| !(1..=most).contains(count)) {
                return refuse(name, &format!("from 1 to {most}"), &count);
            }
        }
        for (name, number, range) in [
            (
                "lambda",
                if let Lambda::Fixed(lambda) = self.lambda { Some(lambda) } else { None },
                0.0..=f64::MAX,
            ),
            ("first-lambda", self.first_lambda, 0.0..=f64::MAX),
            ("beta", self.beta, 0.0..=f64::MAX),
            ("frequency", self.frequency, 0.001..=1000.0),
            ("learning-rate", Some(self.learning_rate), 1e-9..=10.0),
            ("spline", self.fixed_spline_share(), 0.0..=1.0),
            ("validation", self.validation, 0.0..=0.9),
            ("max-time", self.max_time, 0.001..=1e9),
        ] {
            if let Some(number) = number.filter(|number| !range.contains(number)) {
                let range = match range.into_inner() {
                    (_, f64::MAX) => "finite and not negative".to_owned(),
                    (least, most) => format!("from {least} to {most}"),
                };
                return refuse(name, &range, &number);
            }
        }
        Ok(())
    }
}
