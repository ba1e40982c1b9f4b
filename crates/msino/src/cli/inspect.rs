//! `msino inspect`.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use msino::{Field, Reading, Samples, Table, geometry::Surface};
use msino_io::{GridVariable, Inspection, Statistics};
use serde_json::{Value, json};

use super::{Common, file_flags::FileFlags};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  msino inspect pial.gii --eigenvalues 10")]
pub struct Arguments {
    /// A table, a file of per-vertex values, a NetCDF file, a trajectory, a mesh, a point cloud, a model or a run folder
    file: PathBuf,
    /// Add this many of the lowest Laplace-Beltrami eigenvalues of a mesh or cloud
    #[arg(long, value_name = "K")]
    eigenvalues: Option<usize>,
    #[command(flatten)]
    flags: FileFlags,
}

pub fn run(Arguments { file, eigenvalues, flags }: Arguments, common: &Common) -> Result<()> {
    let spectrum = |surface: Option<&Surface>| match (eigenvalues, surface) {
        (None, _) => Ok(None),
        (Some(count), Some(surface)) => {
            Ok(Some(surface.eigenpairs(count).with_context(|| file.display().to_string())?.values))
        }
        (Some(_), None) => bail!("{}: only a mesh or a point cloud has eigenvalues", file.display()),
    };
    let (mut facts, eigenvalues) =
        if file.is_dir() || file.extension().is_some_and(|extension| extension == "safetensors") {
            let field = Field::load(&file)?;
            (describe_model(&field), spectrum(field.domain().surface().map(|surface| &**surface))?)
        } else {
            match flags.options(&[])?.inspect(&file)? {
                Inspection::Surface(surface, values) => {
                    (describe_surface(&surface, &values), spectrum(Some(&surface))?)
                }
                Inspection::Table(table) => (describe_table(&table), spectrum(None)?),
                Inspection::Grids(variables) => (describe_grids(&variables), spectrum(None)?),
            }
        };
    if let Some(eigenvalues) = eigenvalues {
        facts["eigenvalues"] = eigenvalues.into();
    }
    common.print(&facts)
}

fn describe_model(field: &Field) -> Value {
    let shape = field.architecture();
    json!({
        "kind": "model",
        "domain": field.domain().name(),
        "values": field.value_columns(),
        "networks": field.networks(),
        "width": shape.width,
        "depth": shape.depth,
        "activation": shape.activation,
        "encoding": field.encoding(),
        "spline": field.spline_share(),
        "parameters": field.parameter_count(),
    })
}

fn describe_surface(surface: &Surface, values: &Table) -> Value {
    let mut facts = if values.is_empty() { json!({}) } else { describe_table(values) };
    facts["kind"] = if surface.triangles().is_empty() { "point cloud" } else { "mesh" }.into();
    facts["vertices"] = surface.vertices().len().into();
    facts["triangles"] = surface.triangles().len().into();
    facts["components"] = surface.components().into();
    facts["area"] = surface.area().into();
    facts
}

/// Every variable, and at the top level the only one if there is just one.
fn describe_grids(variables: &[GridVariable]) -> Value {
    let describe = |variable: &GridVariable| {
        let mut facts = variable.statistics.map_or(json!({}), range);
        facts["samples"] = variable.samples.into();
        facts["units"] = variable.units.clone().into();
        facts["dimensions"] = variable.dimensions.iter().cloned().collect();
        facts
    };
    let mut facts = if let [only] = variables { describe(only) } else { json!({}) };
    facts["kind"] = "grid".into();
    facts["variables"] =
        variables.iter().map(|variable| (variable.name.clone(), describe(variable))).collect();
    facts
}

fn range(Statistics { missing, min, max }: Statistics) -> Value {
    json!({ "missing": missing, "min": min, "max": max })
}

fn statistics(numbers: &[f64]) -> Value {
    range(Statistics::default().with(numbers))
}

/// Every column's range, and at the top level that of the value column where it is clear which that is.
fn describe_table(table: &Table) -> Value {
    let samples = Samples::from_table(table, &Reading::default()).ok().map(|read| read.0);
    let is_point = |name: &&String| ["vertex", "x", "y", "z"].contains(&name.to_lowercase().as_str());
    let others: Vec<&String> = table.names().iter().filter(|name| !is_point(name)).collect();
    let value = match (&samples, &others[..]) {
        (Some(samples), _) => samples.names[0].as_str(),
        (None, [only]) => only,
        _ => "u",
    };
    let mut facts = table.column(value).map_or(json!({}), statistics);
    facts["kind"] = if table.is_trajectory() { "trajectory" } else { "table" }.into();
    facts["samples"] = table.len().into();
    facts["domain"] = samples.as_ref().map(|samples| samples.domain.name()).into();
    facts["columns"] = table
        .names()
        .iter()
        .map(|name| (name.clone(), table.column(name).map_or("text".into(), statistics)))
        .collect();
    facts
}
