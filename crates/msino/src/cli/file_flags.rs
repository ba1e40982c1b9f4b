//! The flags that say which part of a file to read, and how its columns are laid out.

use anyhow::{Context, Result};
use msino_io::FileOptions;
use serde::{Deserialize, Serialize};

#[derive(clap::Args, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct FileFlags {
    /// The variables of a NetCDF file
    #[arg(long, value_delimiter = ',', value_name = "NAME")]
    pub var: Vec<String>,
    /// An index, from 0, along a NetCDF dimension such as time or level
    #[arg(long, value_delimiter = ',', value_name = "DIM=INDEX")]
    pub select: Vec<String>,
    /// The layout of a trajectory with no header
    #[arg(long, value_parser = ["tum", "euroc", "kitti"], ignore_case = true)]
    format: Option<String>,
    /// Names for the columns of an npy array, or of a table with no header
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    columns: Vec<String>,
}

/// The first list, unless it is empty.
pub fn either(first: Vec<String>, second: Vec<String>) -> Vec<String> {
    if first.is_empty() { second } else { first }
}

impl FileFlags {
    /// These flags, with `base` for those that were not given.
    pub fn or(self, base: Self) -> Self {
        Self {
            var: either(self.var, base.var),
            select: either(self.select, base.select),
            format: self.format.or(base.format),
            columns: either(self.columns, base.columns),
        }
    }

    /// `values` are the variables, unless `--var` names others.
    pub fn options(&self, values: &[String]) -> Result<FileOptions> {
        let selection = |text: &String| {
            let parsed = text
                .rsplit_once('=')
                .and_then(|(name, index)| Some((name.trim().to_owned(), index.trim().parse().ok()?)));
            parsed.with_context(|| {
                format!("--select takes a dimension and an index from 0, as in time=0, not `{text}`")
            })
        };
        Ok(FileOptions {
            variables: either(self.var.clone(), values.to_vec()),
            select: self.select.iter().map(selection).collect::<Result<_>>()?,
            trajectory: self.format.as_deref().map(str::parse).transpose()?,
            columns: self.columns.clone(),
        })
    }
}
