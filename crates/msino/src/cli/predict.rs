//! `msino predict`.

use std::{
    io::{self, BufWriter, Write},
    path::PathBuf,
};

use anyhow::{Context, Result, ensure};
use msino::{Derivatives, DeviceChoice, Domain, Field, Table, geometry::Embedding};
use msino_io::Output;

use super::{Common, file_flags::FileFlags};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  msino predict run places.csv --gradient --out answers.csv
  msino predict run --grid 0.25 --out map.nc
  msino predict run fine.gii --out smooth.func.gii")]
pub struct Arguments {
    /// A run folder, or its model.safetensors
    model: PathBuf,
    /// A table with the model's point columns, a mesh, a NetCDF grid or a trajectory
    #[arg(required_unless_present = "grid")]
    points: Option<PathBuf>,
    /// Predict on a grid of the whole sphere, with cells of this size
    #[arg(long, value_name = "DEGREES", conflicts_with = "points")]
    grid: Option<f64>,
    /// Add the covariant gradient
    #[arg(long)]
    gradient: bool,
    /// Add the Laplacian
    #[arg(long)]
    laplacian: bool,
    /// Add the covariant Hessian
    #[arg(long)]
    hessian: bool,
    /// The file to write: .csv, .npy, .nc, .gii, .mgz, .curv, .ply or .vtk [default: CSV on standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    file: FileFlags,
}

pub fn run(arguments: Arguments, common: &Common) -> Result<()> {
    let Arguments { model, points, grid, gradient, laplacian, hessian, out, file } = arguments;
    if let Some((out, points)) = out.as_ref().zip(points.as_ref()) {
        let is_input =
            out.canonicalize().is_ok_and(|out| points.canonicalize().is_ok_and(|points| points == out));
        ensure!(!is_input, "{}: the predictions would replace their own input", out.display());
    }
    let field = Field::load(model)?;
    let points = match points {
        Some(points) => file.options(&[])?.read_points(points)?,
        None => {
            let domain = field.domain();
            let is_globe = matches!(domain, Domain::Sphere(_)) && domain.dimension() == 2;
            ensure!(is_globe, "--grid needs a model of the ordinary sphere, not of {}", domain.name());
            Table::global_grid(grid.context("give a file of points, or --grid")?)?
        }
    };
    let output = out.map(|out| Output::new(out, &points, field.domain())).transpose()?;
    if let Some(output) = &output {
        output.check_hemisphere(field.hemisphere().or(points.hemisphere()))?;
    }
    let field = field.to_device(&common.open(DeviceChoice::Auto)?.device);
    let table = field.predict_table(&points, Derivatives { gradient, laplacian, hessian })?;
    let far = table.column("extrapolated").unwrap_or_default().iter().filter(|&&flag| flag > 0.0).count();
    note!("{far} of {} points are extrapolated: far from all training data", table.len());
    match output {
        Some(output) => {
            output.write(&table)?;
            note!("columns: {}", table.names().join(", "));
        }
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
