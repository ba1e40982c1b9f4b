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

pub fn refuse_finished(folder: Option<&Path>, force: bool) -> Result<()> {
    if let Some(folder) = folder.filter(|folder| folder.join(MODEL).exists() && !force) {
        bail!("{} holds a finished run; choose another --out, or replace it with --force", folder.display());
    }
    Ok(())
}

/// The given folder, or else a new one named after the data, and whether it was made now.
pub fn make(given: Option<PathBuf>, data: &Path) -> Result<(PathBuf, bool)> {
    let folder = given.unwrap_or_else(|| {
        let name = data.file_name().unwrap_or_default().to_string_lossy();
        let name = Path::new(name.trim_end_matches(".gz")).with_extension("").display().to_string();
        let numbered = (2..).map(|number| format!("{name}-{number}"));
        [name.clone()]
            .into_iter()
            .chain(numbered)
            .map(PathBuf::from)
            .find(|folder| !folder.exists())
            .expect("the names never run out")
    });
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
        Ok(()) => eprintln!("report: {}", folder.join(REPORT).display()),
        Err(error) => eprintln!("warning: the model is saved, but it has no report: {error:#}"),
    }
    Ok(())
}
