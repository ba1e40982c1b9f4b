//! `msino predict`.

use std::{
    io::{self, BufWriter, Write},
    path::PathBuf,
};

use anyhow::{Result, ensure};
use msino::{Derivatives, DeviceChoice, Field, Table};

use super::Common;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  msino predict run places.csv --gradient --out answers.csv")]
pub struct Arguments {
    /// A run folder, or its model.safetensors
    model: PathBuf,
    /// A table with the model's point columns
    points: PathBuf,
    /// Add the covariant gradient
    #[arg(long)]
    gradient: bool,
    /// Add the Laplacian
    #[arg(long)]
    laplacian: bool,
    /// Add the covariant Hessian
    #[arg(long)]
    hessian: bool,
    /// The CSV file to write [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn run(arguments: Arguments, common: &Common) -> Result<()> {
    let Arguments { model, points, gradient, laplacian, hessian, out } = arguments;
    if let Some(out) = &out {
        let is_csv = out.extension().is_none_or(|extension| extension.eq_ignore_ascii_case("csv"));
        ensure!(is_csv, "{}: predictions are written as CSV, so the name must end in .csv", out.display());
        let is_input =
            out.canonicalize().is_ok_and(|out| points.canonicalize().is_ok_and(|points| points == out));
        ensure!(!is_input, "{}: the predictions would replace their own input", out.display());
    }
    let (field, points) = (Field::load(model)?, msino::read_table(points)?);
    let field = field.to_device(&common.open(DeviceChoice::Auto)?.device);
    let table = field.predict_table(&points, Derivatives { gradient, laplacian, hessian })?;
    let far = table.column("extrapolated").unwrap_or_default().iter().filter(|&&flag| flag > 0.0).count();
    eprintln!("{far} of {} points are extrapolated: far from all training data", table.len());
    match out {
        Some(out) => msino_io::write_atomically(out, |file| table.write_csv(file))?,
        None if common.json => common.print(&columns(&table))?,
        None => {
            let mut out = BufWriter::new(io::stdout().lock());
            table.write_csv(&mut out)?;
            out.flush()?;
        }
    }
    Ok(())
}

fn columns(table: &Table) -> serde_json::Map<String, serde_json::Value> {
    table.names().iter().map(|name| (name.clone(), table.column(name).into())).collect()
}
