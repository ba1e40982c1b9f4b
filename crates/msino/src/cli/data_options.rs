//! The flags that say how `fit` reads its data.

use std::path::Path;

use anyhow::Result;
use msino::{On, Reading, Samples, Settings};
use serde::{Deserialize, Serialize};

use super::read_samples;

/// `summary.json` keeps them, so that `--config` reads the data the same way again.
#[derive(clap::Args, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct DataOptions {
    /// sphere, so3, se3, torus, hyperbolic, euclidean, or a mesh or point-cloud file
    #[arg(long, value_name = "DOMAIN")]
    on: Option<String>,
    /// The value columns
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    values: Vec<String>,
    /// A number that marks a missing label
    #[arg(long, value_name = "VALUE")]
    #[serde(with = "as_text")]
    missing: Option<f64>,
    /// The sphere's radius, which makes derivatives per unit of length
    #[arg(long)]
    radius: Option<f64>,
    /// On se3, the translation that counts as much as one radian [default: from the data]
    #[arg(long, value_name = "LENGTH")]
    length_scale: Option<f64>,
    /// The share of the rows to hold back, or a file of other rows to validate on
    #[arg(long, value_name = "FRACTION|FILE")]
    validation: Option<String>,
    /// A column whose equal cells stay on one side of the validation split
    #[arg(long, value_name = "COLUMN")]
    group: Option<String>,
}

/// JSON has no NaN, which `--missing` may be.
mod as_text {
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

    pub fn serialize<S: Serializer>(number: &Option<f64>, serializer: S) -> Result<S::Ok, S::Error> {
        number.map(|number| number.to_string()).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<f64>, D::Error> {
        Option::<String>::deserialize(deserializer)?
            .map(|text| text.parse().map_err(D::Error::custom))
            .transpose()
    }
}

impl DataOptions {
    /// These options, with `base` for those that were not given.
    pub fn or(self, base: Self) -> Self {
        Self {
            on: self.on.or(base.on),
            values: if self.values.is_empty() { base.values } else { self.values },
            missing: self.missing.or(base.missing),
            radius: self.radius.or(base.radius),
            length_scale: self.length_scale.or(base.length_scale),
            validation: self.validation.or(base.validation),
            group: self.group.or(base.group),
        }
    }

    fn fraction(&self) -> Option<f64> {
        self.validation.as_deref()?.parse().ok()
    }

    /// The settings, with what these options say about them.
    pub fn apply(&self, settings: Settings) -> Settings {
        Settings {
            balance_factors: settings.balance_factors && self.length_scale.is_none(),
            validation: self.fraction().or(settings.validation),
            ..settings
        }
    }

    /// The training samples, and those of a validation file.
    pub fn read(&self, data: &Path) -> Result<(Samples, Option<Samples>)> {
        let reading = Reading {
            on: self.on.as_deref().map(On::parse).transpose()?,
            values: self.values.clone(),
            group: self.group.clone(),
            radius: self.radius,
            length_scale: self.length_scale,
            missing: self.missing,
        };
        let samples = read_samples(data, &reading)?;
        let reading = Reading {
            on: Some(On::Domain(samples.domain.clone())),
            values: samples.rotation.clone().map_or_else(|| samples.names.clone(), |name| vec![name]),
            missing: self.missing,
            ..Reading::default()
        };
        let file = self.validation.as_ref().filter(|_| self.fraction().is_none());
        Ok((samples, file.map(|file| read_samples(file.as_ref(), &reading)).transpose()?))
    }
}
