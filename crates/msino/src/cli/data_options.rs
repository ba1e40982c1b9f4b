//! The flags that say how `fit` reads its data.

use std::path::Path;

use anyhow::Result;
use msino::{On, Reading, Samples, Settings};
use serde::{Deserialize, Serialize};

use super::label_flags::{LabelFlags, Reader};

/// `summary.json` keeps them, so that `--config` reads the data the same way again.
#[derive(clap::Args, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct DataOptions {
    /// sphere, so3, se3, torus, hyperbolic, euclidean, or a mesh or point-cloud file
    #[arg(long, value_name = "DOMAIN")]
    on: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    labels: LabelFlags,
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

impl DataOptions {
    /// These options, with `base` for those that were not given.
    pub fn or(self, base: Self) -> Self {
        Self {
            on: self.on.or(base.on),
            labels: self.labels.or(base.labels),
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

    /// Parses the mesh, the mask and the labels, once for any number of data files.
    pub fn reader(&self) -> Result<Reader> {
        self.labels.reader(Reading {
            on: self.on.as_deref().map(On::parse).transpose()?,
            group: self.group.clone(),
            radius: self.radius,
            length_scale: self.length_scale,
            ..Reading::default()
        })
    }

    /// The training samples, and those of a validation file.
    pub fn read(&self, reader: &Reader, data: &Path) -> Result<(Samples, Option<Samples>)> {
        let samples = reader.read(data)?;
        let file = self.validation.as_ref().filter(|_| self.fraction().is_none());
        let validation = file.map(|file| reader.read_like(file.as_ref(), &samples)).transpose()?;
        Ok((samples, validation))
    }
}
