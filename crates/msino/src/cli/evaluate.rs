//! `msino evaluate`.

use std::path::PathBuf;

use anyhow::Result;
use msino::{DeviceChoice, Field, On, Reading};

use super::{Common, read_samples};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true, after_help = "Example:\n  msino evaluate run test.csv --json")]
pub struct Arguments {
    /// A run folder, or its model.safetensors
    model: PathBuf,
    /// Points with labels, in the form that `fit` reads
    data: PathBuf,
    /// The value columns, if their names differ from the model's
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    values: Vec<String>,
    /// A number that marks a missing label
    #[arg(long, value_name = "VALUE")]
    missing: Option<f64>,
}

pub fn run(arguments: Arguments, common: &Common) -> Result<()> {
    let field = Field::load(arguments.model)?;
    let reading = Reading {
        on: Some(On::Domain(field.domain().clone())),
        values: if arguments.values.is_empty() { field.value_columns() } else { arguments.values },
        missing: arguments.missing,
        ..Reading::default()
    };
    let samples = read_samples(&arguments.data, &reading)?;
    common.print(&field.to_device(&common.open(DeviceChoice::Auto)?.device).evaluate(&samples)?)
}
