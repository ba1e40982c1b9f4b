//! The folder that a fit writes.

use std::{
    fs,
    panic::{AssertUnwindSafe, catch_unwind},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, bail};
use msino::{Fit, Samples, Summary};
use msino_io::write_atomically;

use super::{data_options::DataOptions, report};

pub const MODEL: &str = "model.safetensors";
pub const CHECKPOINT: &str = "checkpoint.msino";
pub const METRICS: &str = "metrics.csv";
pub const SUMMARY: &str = "summary.json";
pub const SAMPLE: &str = "sample.safetensors";
pub const REPORT: &str = "report.html";

/// The content of `summary.json`.
#[derive(serde::Serialize)]
pub struct Record<'a> {
    #[serde(flatten)]
    pub summary: &'a Summary,
    pub data: &'a DataOptions,
    /// The data's path, as it was given.
    pub source: String,
    /// What the data is, if it is not a measurement.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub generated: Option<&'a str>,
}

/// What a folder holds.
#[derive(PartialEq)]
pub enum State {
    Empty,
    Unfinished,
    Finished,
}

impl State {
    pub fn of(folder: &Path) -> Self {
        match [CHECKPOINT, MODEL].map(|name| folder.join(name).exists()) {
            [true, _] => Self::Unfinished,
            [false, true] => Self::Finished,
            _ => Self::Empty,
        }
    }
}

pub fn refuse_used(folder: Option<&Path>, force: bool) -> Result<()> {
    let Some(folder) = folder.filter(|_| !force) else { return Ok(()) };
    match (State::of(folder), folder.display()) {
        (State::Empty, _) => Ok(()),
        (State::Unfinished, name) => {
            bail!("{name} holds an unfinished run; go on with --resume, or replace it with --force")
        }
        (State::Finished, name) => {
            bail!("{name} holds a finished run; choose another --out, or replace it with --force")
        }
    }
}

/// The name, and then the name with 2, 3, and so on.
pub fn numbered(name: &str) -> impl Iterator<Item = String> + use<> {
    let name = name.to_owned();
    (1..).map(move |number| if number == 1 { name.clone() } else { format!("{name}-{number}") })
}

fn named_after(data: &Path) -> impl Iterator<Item = PathBuf> {
    let name = data.file_name().unwrap_or_default().to_string_lossy();
    numbered(&Path::new(name.trim_end_matches(".gz")).with_extension("").to_string_lossy()).map(PathBuf::from)
}

/// The last unfinished one of the folders that are named after the data.
pub fn latest_unfinished(data: &Path) -> Option<PathBuf> {
    named_after(data)
        .take_while(|folder| folder.exists())
        .filter(|folder| State::of(folder) == State::Unfinished)
        .last()
}

/// The given folder, or else a new one named after the data, and whether it was made now.
pub fn make(given: Option<PathBuf>, data: &Path) -> Result<(PathBuf, bool)> {
    let folder =
        given.or_else(|| named_after(data).find(|folder| !folder.exists())).expect("the names never run out");
    let is_new = !folder.exists();
    fs::create_dir_all(&folder)
        .and_then(|()| tempfile::tempfile_in(&folder))
        .with_context(|| format!("cannot write in {}", folder.display()))?;
    Ok((folder, is_new))
}

/// Writes every file of a run, the model first. A failure to draw the report is only a warning.
pub fn write(
    folder: &Path,
    fit: &Fit,
    record: &Record,
    samples: &Samples,
    validation: Option<&Samples>,
) -> Result<()> {
    fit.field.save(folder.join(MODEL))?;
    // An earlier run's pictures must not pass for this one's.
    for name in [SAMPLE, REPORT] {
        fs::remove_file(folder.join(name)).ok();
    }
    write_atomically(folder.join(METRICS), |file| {
        let mut writer = csv::Writer::from_writer(file);
        fit.metrics.iter().try_for_each(|row| writer.serialize(row))?;
        writer.flush()
    })?;
    write_atomically(folder.join(SUMMARY), |file| {
        serde_json::to_writer_pretty(&mut *file, record)?;
        writeln!(file)
    })?;
    let drawn = catch_unwind(AssertUnwindSafe(|| report::after_fit(folder, fit, samples, validation)));
    match drawn.unwrap_or_else(|_| Err(anyhow!("drawing failed"))) {
        Ok(()) => note!("report: {}", folder.join(REPORT).display()),
        Err(error) => note!("warning: the model is saved, but it has no report: {error:#}"),
    }
    Ok(())
}
