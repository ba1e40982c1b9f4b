//! `msino evaluate`.

use std::path::PathBuf;

use anyhow::Result;
use msino::{DeviceChoice, Field, On, Reading};

use super::{Common, label_flags::LabelFlags};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true, after_help = "Example:\n  msino evaluate run test.csv --json")]
pub struct Arguments {
    /// A run folder, or its model.safetensors
    model: PathBuf,
    /// Points with labels, in the form that `fit` reads
    data: PathBuf,
    #[command(flatten)]
    labels: LabelFlags,
}

pub fn run(Arguments { model, data, mut labels }: Arguments, common: &Common) -> Result<()> {
    let field = Field::load(model)?;
    // A variable of another name stands for the model's value.
    let names = field.value_columns();
    if labels.values.is_empty()
        && (labels.file.var.is_empty() || names.iter().all(|name| labels.file.var.contains(name)))
    {
        labels.values = names;
    }
    let reading = Reading { on: Some(On::Domain(field.domain().clone())), ..Reading::default() };
    let samples = labels.reader(reading)?.read(&data)?;
    common.print(&field.to_device(&common.open(DeviceChoice::Auto)?.device).evaluate(&samples)?)
}
