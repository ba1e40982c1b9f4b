//! `msino inspect`.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use msino::{Field, Reading, Samples, Table, geometry::Surface};
use msino_io::Contents;
use serde_json::{Value, json};

use super::Common;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  msino inspect pial.gii --eigenvalues 10")]
pub struct Arguments {
    /// A table, a file of per-vertex values, a mesh, a point cloud, a model or a run folder
    file: PathBuf,
    /// Add this many of the lowest Laplace-Beltrami eigenvalues of a mesh or cloud
    #[arg(long, value_name = "K")]
    eigenvalues: Option<usize>,
}

pub fn run(Arguments { file, eigenvalues }: Arguments, common: &Common) -> Result<()> {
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
            match msino_io::inspect(&file)? {
                Contents::Surface(surface) => (describe_surface(&surface), spectrum(Some(&surface))?),
                Contents::Table(table) => (describe_table(&table), spectrum(None)?),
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
        "parameters": field.networks() * shape.parameter_count(),
    })
}

fn describe_surface(surface: &Surface) -> Value {
    json!({
        "kind": if surface.triangles().is_empty() { "point cloud" } else { "mesh" },
        "vertices": surface.vertices().len(),
        "triangles": surface.triangles().len(),
        "components": surface.components(),
        "area": surface.area(),
    })
}

fn statistics(numbers: &[f64]) -> Value {
    let present = || numbers.iter().copied().filter(|number| !number.is_nan());
    json!({
        "missing": numbers.len() - present().count(),
        "min": present().reduce(f64::min),
        "max": present().reduce(f64::max),
    })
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
    facts["kind"] = "table".into();
    facts["samples"] = table.len().into();
    facts["domain"] = samples.as_ref().map(|samples| samples.domain.name()).into();
    facts["columns"] = table
        .names()
        .iter()
        .map(|name| (name.clone(), table.column(name).map_or("text".into(), statistics)))
        .collect();
    facts
}
