//! The flags that fix what `fit` would otherwise choose.

use std::{
    fs,
    path::{Path, PathBuf},
    str::FromStr,
};

use anyhow::{Context, Result};
use msino::{
    Activation, Cap, EncodingChoice, Lambda, OptimizerKind, Precision, Schedule, Settings, SplineShare,
};
use serde::{
    Deserialize,
    de::{DeserializeOwned, IntoDeserializer},
};

use super::data_options::DataOptions;

/// A number, or `auto`.
#[derive(Clone, Copy)]
struct Auto(Option<f64>);

impl FromStr for Auto {
    type Err = std::num::ParseFloatError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        (text != "auto").then(|| text.parse()).transpose().map(Self)
    }
}

/// The variant of this name.
pub fn named<T: DeserializeOwned>(name: &str) -> Result<T, serde::de::value::Error> {
    T::deserialize(name.into_deserializer())
}

#[derive(clap::Args)]
#[command(next_help_heading = "Training")]
pub struct Tuning {
    /// Stop after this long, trials included
    #[arg(long, value_name = "SECONDS")]
    max_time: Option<f64>,
    /// Stop after this many steps
    #[arg(long, value_name = "N")]
    max_steps: Option<usize>,
    /// The seed of every random choice [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Read settings from a TOML file, or from a run's summary.json to repeat it. Flags win
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// mixed trains on tensor cores, to about three digits [default: f32]
    #[arg(long, value_name = "f32|mixed", value_parser = named::<Precision>)]
    precision: Option<Precision>,
    /// The optimiser [default: metric]
    #[arg(long)]
    optimizer: Option<OptimizerKind>,
    /// The step cap [default: spectral]
    #[arg(long)]
    cap: Option<Cap>,
    /// How the step shrinks [default: auto]
    #[arg(long)]
    schedule: Option<Schedule>,
    /// The gradient term's weight, in squared units of length
    #[arg(long, value_name = "auto|paper|NUMBER")]
    lambda: Option<Lambda>,
    /// The Laplacian term's weight, in units of length to the fourth
    #[arg(long, value_name = "auto|NUMBER")]
    beta: Option<Auto>,
    /// Units in each hidden layer
    #[arg(long)]
    width: Option<usize>,
    /// Hidden layers [default: 5]
    #[arg(long)]
    depth: Option<usize>,
    /// sine, tanh, silu or softplus [default: sine]
    #[arg(long, value_parser = named::<Activation>)]
    activation: Option<Activation>,
    /// The first layer's frequency, per radius of the data
    #[arg(long)]
    frequency: Option<f64>,
    /// none, harmonics[:DEGREE], eigenfunctions[:COUNT] or fourier[:COUNT]
    #[arg(long)]
    encoding: Option<EncodingChoice>,
    /// Samples in each step
    #[arg(long)]
    batch: Option<usize>,
    /// How many networks to average
    #[arg(long, value_name = "N")]
    networks: Option<usize>,
    /// The share of the model that is a kernel spline [default: auto, or 0 with a flag for the networks]
    #[arg(long, value_name = "auto|NUMBER")]
    spline: Option<Auto>,
    /// Adam's peak learning rate [default: 0.01]
    #[arg(long)]
    learning_rate: Option<f64>,
    /// Fit even if the gradient labels contradict the values
    #[arg(long)]
    no_gradient_check: bool,
    /// Estimate gradient labels from neighbouring training values, on a grid or mesh
    #[arg(long)]
    derive_gradients: bool,
}

/// What `--config` gives.
#[derive(Default, Deserialize)]
pub struct Config {
    pub settings: Settings,
    #[serde(default)]
    pub data: DataOptions,
}

fn read_config(path: &Path) -> Result<Config> {
    let text = fs::read_to_string(path)?;
    if path.extension().is_some_and(|extension| extension == "json") {
        return Ok(serde_json::from_str(&text)?);
    }
    Ok(Config { settings: toml::from_str(&text)?, ..Config::default() })
}

impl Tuning {
    pub fn has_config(&self) -> bool {
        self.config.is_some()
    }

    pub fn config(&self) -> Result<Config> {
        let read = |path: &PathBuf| read_config(path).with_context(|| path.display().to_string());
        Ok(self.config.as_ref().map(read).transpose()?.unwrap_or_default())
    }

    /// These flags, with `base` for those that were not given.
    pub fn over(&self, base: Settings) -> Settings {
        Settings {
            max_time: self.max_time.or(base.max_time),
            max_steps: self.max_steps.or(base.max_steps),
            seed: self.seed.unwrap_or(base.seed),
            precision: self.precision.unwrap_or(base.precision),
            optimizer: self.optimizer.unwrap_or(base.optimizer),
            cap: self.cap.unwrap_or(base.cap),
            schedule: self.schedule.unwrap_or(base.schedule),
            lambda: self.lambda.unwrap_or(base.lambda),
            beta: self.beta.map_or(base.beta, |beta| beta.0),
            width: self.width.or(base.width),
            depth: self.depth.or(base.depth),
            activation: self.activation.unwrap_or(base.activation),
            frequency: self.frequency.or(base.frequency),
            encoding: self.encoding.or(base.encoding),
            batch: self.batch.or(base.batch),
            networks: self.networks.or(base.networks),
            spline: self
                .spline
                .map(|share| share.0.map_or(SplineShare::Auto, SplineShare::Fixed))
                .or(base.spline),
            learning_rate: self.learning_rate.unwrap_or(base.learning_rate),
            check_gradients: base.check_gradients && !self.no_gradient_check,
            derive_gradients: base.derive_gradients || self.derive_gradients,
            ..base
        }
    }
}
