//! The flags that say which labels `fit` and `evaluate` read, and the reader that follows them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use msino::{On, Reading, Samples, Table};
use msino_io::FileOptions;
use serde::{Deserialize, Serialize};

use super::file_flags::{FileFlags, either};

#[derive(clap::Args, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct LabelFlags {
    /// The value columns
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    pub values: Vec<String>,
    /// A number that marks a missing label
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    #[serde(with = "as_text")]
    missing: Option<f64>,
    /// Use only the rows where this file, or its variable or column NAME, is not zero
    #[arg(long, value_name = "FILE[:NAME]")]
    mask: Option<String>,
    /// A file of labels for the points, matched by timestamp or else by order
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    #[command(flatten)]
    #[serde(flatten)]
    pub file: FileFlags,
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

impl LabelFlags {
    /// These flags, with `base` for those that were not given.
    pub fn or(self, base: Self) -> Self {
        Self {
            values: either(self.values, base.values),
            missing: self.missing.or(base.missing),
            mask: self.mask.or(base.mask),
            labels: self.labels.or(base.labels),
            file: self.file.or(base.file),
        }
    }

    /// Reads the mask and the labels, once for any number of data files.
    pub fn reader(&self, reading: Reading) -> Result<Reader> {
        Ok(Reader {
            options: self.file.options(&self.values)?,
            expects_grid: !(self.file.var.is_empty() && self.file.select.is_empty()),
            reading: Reading { values: self.values.clone(), missing: self.missing, ..reading },
            mask: self.mask.as_deref().map(read_mask).transpose().context("--mask FILE[:NAME]")?,
            labels: self.labels.as_ref().map(msino::read_table).transpose()?,
        })
    }
}

fn read_mask(text: &str) -> Result<(Table, Option<String>)> {
    let split =
        text.rsplit_once(':').filter(|(file, _)| !Path::new(text).exists() && Path::new(file).is_file());
    let (file, name) = split.map_or((text, None), |(file, name)| (file, Some(name.to_owned())));
    let table =
        FileOptions { variables: Vec::from_iter(name.clone()), ..FileOptions::default() }.read_table(file)?;
    let column = name.filter(|_| !table.is_grid());
    Ok((table, column))
}

/// Turns data files into samples. Those on a mesh share its one copy, and so its operators.
pub struct Reader {
    options: FileOptions,
    expects_grid: bool,
    reading: Reading,
    mask: Option<(Table, Option<String>)>,
    labels: Option<Table>,
}

impl Reader {
    /// Reads labelled samples, and says what each column was taken for.
    pub fn read(&self, path: &Path) -> Result<Samples> {
        let Some(labels) = &self.labels else {
            let table = self.options.read_table(path)?;
            let is_misplaced = self.expects_grid && !table.is_grid();
            ensure!(
                !is_misplaced,
                "{}: --var and --select are only for NetCDF files; name columns with --values",
                path.display()
            );
            return self.convert(path, table, &self.reading, true);
        };
        let mut table = self.options.read_points(path)?;
        table.join(labels.clone())?;
        self.convert(path, table, &self.reading, true)
    }

    /// Reads other rows of the domain and the values of `samples`.
    pub fn read_like(&self, path: &Path, samples: &Samples) -> Result<Samples> {
        let reading = Reading {
            on: Some(On::Domain(samples.domain.clone())),
            values: samples.rotation.clone().map_or_else(|| samples.names.clone(), |name| vec![name]),
            missing: self.reading.missing,
            ..Reading::default()
        };
        let table = self.options.read_table(path)?;
        // A mask of vertices or cells holds for any file, and a mask of rows only for its own.
        let has_vertices = |table: &Table| table.column("vertex").is_some();
        let vertices = samples.domain.space().surface().map(|surface| surface.vertices().len());
        let goes_by_vertex =
            |mask: &Table| has_vertices(mask) && (!mask.is_list() || Some(mask.len()) == vertices);
        let is_masked = table.is_grid()
            || has_vertices(&table) && self.mask.as_ref().is_some_and(|mask| goes_by_vertex(&mask.0));
        self.convert(path, table, &reading, is_masked)
    }

    fn convert(&self, path: &Path, mut table: Table, reading: &Reading, is_masked: bool) -> Result<Samples> {
        note!("{}:", path.display());
        if let Some((mask, column)) = self.mask.as_ref().filter(|_| is_masked) {
            table.mask(mask, column.as_deref())?;
        }
        let (samples, roles) = Samples::from_table(&table, reading)?;
        roles.iter().for_each(|role| note!("  {role}"));
        Ok(samples)
    }
}
