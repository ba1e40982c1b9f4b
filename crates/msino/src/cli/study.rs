//! Many value files of one mesh or grid, fitted with the settings that the first one chose.

use std::{
    collections::HashSet,
    fs,
    io::{self, Write},
    path::{Component, Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use msino::{Field, Scores, Settings, SplineShare, StopReason};
use msino_io::write_atomically;
use serde::{Deserialize, Serialize};

use super::{
    Common,
    run_folder::{self, SUMMARY, State},
    session::{Interrupted, Session},
};

const TABLE: &str = "study.csv";

/// The part of a run's `summary.json` that a study needs.
#[derive(Deserialize)]
struct Outcome {
    source: String,
    settings: Settings,
    samples: usize,
    validation: Option<Scores>,
    steps: usize,
    seconds: f64,
    stop_reason: StopReason,
}

/// One row of the table.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Row {
    file: String,
    folder: String,
    samples: Option<usize>,
    rmse: Option<f64>,
    relative_rmse: Option<f64>,
    steps: Option<usize>,
    seconds: Option<f64>,
    stop_reason: Option<StopReason>,
    error: Option<String>,
}

/// A folder name for each file, from the part of its path that tells it from the others.
fn folder_names(files: &[PathBuf]) -> Vec<String> {
    let is_shared = |folder: &&Path| files.iter().all(|file| file.starts_with(folder));
    let shared = files[0].ancestors().skip(1).find(is_shared).unwrap_or(Path::new(""));
    let mut taken = HashSet::new();
    let name = |file: &PathBuf| {
        let parts = file.strip_prefix(shared).unwrap_or(file).components().filter_map(|part| match part {
            Component::Normal(part) => Some(part.to_string_lossy().replace('.', "_")),
            _ => None,
        });
        // Some file systems ignore letter case.
        run_folder::numbered(&parts.collect::<Vec<_>>().join("_"))
            .find(|name| taken.insert(name.to_lowercase()))
    };
    files.iter().flat_map(name).collect()
}

/// Keeps a spreadsheet from taking text for a formula.
fn as_text(cell: &str) -> String {
    if cell.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{cell}") } else { cell.to_owned() }
}

fn write_table(path: &Path, rows: &[Row]) -> Result<()> {
    Ok(write_atomically(path, |file| {
        let mut writer = csv::Writer::from_writer(file);
        for row in rows {
            let (file, folder, error) =
                (as_text(&row.file), as_text(&row.folder), row.error.as_deref().map(as_text));
            writer.serialize(Row { file, folder, error, ..*row })?;
        }
        writer.flush()
    })?)
}

fn read_outcome(folder: &Path) -> Result<Outcome> {
    let summary = folder.join(SUMMARY);
    let read = || anyhow::Ok(serde_json::from_slice(&fs::read(&summary)?)?);
    read().with_context(|| summary.display().to_string())
}

/// The files that this study has finished. The folders of others may be left from an earlier one.
fn finished_files(table: &Path) -> HashSet<String> {
    let rows = csv::Reader::from_path(table)
        .into_iter()
        .flat_map(|reader| reader.into_deserialize::<Row>().flatten());
    rows.filter(|row| row.stop_reason.is_some_and(|reason| reason != StopReason::Interrupted))
        .map(|row| row.file)
        .collect()
}

pub fn run(
    session: &Session,
    files: &[PathBuf],
    folder: &Path,
    mut settings: Settings,
    force: bool,
    common: &Common,
) -> Result<()> {
    let names = folder_names(files);
    for (file, out) in files.iter().zip(names.iter().map(|name| folder.join(name))) {
        if !session.resumes {
            run_folder::refuse_used(Some(&out), force)?;
        } else if let Some(other) =
            read_outcome(&out).ok().filter(|other| other.source != file.display().to_string())
        {
            bail!(
                "{} holds the run of {}; choose another --out, or replace it with --force",
                out.display(),
                other.source
            );
        }
    }
    run_folder::make(Some(folder.into()), folder)?;
    if !session.resumes {
        write_table(&folder.join(TABLE), &[])?;
    }
    let finished = finished_files(&folder.join(TABLE));
    let (mut rows, mut first, mut is_interrupted) = (Vec::new(), None::<Field>, false);
    for (index, (file, name)) in files.iter().zip(names).enumerate() {
        note!("file {} of {}", index + 1, files.len());
        let out = folder.join(&name);
        let mut fit = || -> Result<Outcome> {
            if !finished.contains(&as_text(&file.display().to_string())) || State::of(&out) != State::Finished
            {
                session.fit(file, Some(out.clone()), &settings, first.as_ref())?;
            }
            let outcome = read_outcome(&out)?;
            if first.is_none() {
                let Settings { width, depth, frequency, encoding, batch, beta, .. } = outcome.settings;
                // Each file judges its own spline, if the first one had any.
                let had_spline =
                    outcome.settings.spline.is_some_and(|share| share != SplineShare::Fixed(0.0));
                let spline = settings.spline.or(had_spline.then_some(SplineShare::Auto));
                first = Some(Field::load(&out)?);
                settings =
                    Settings { width, depth, frequency, encoding, batch, beta, spline, ..settings.clone() };
            }
            Ok(outcome)
        };
        let row = Row { file: file.display().to_string(), ..Row::default() };
        rows.push(match fit() {
            Ok(Outcome { samples, validation, steps, seconds, stop_reason, .. }) => {
                is_interrupted = stop_reason == StopReason::Interrupted;
                let (rmse, relative_rmse) =
                    validation.map_or((None, None), |scores| (scores.rmse, scores.relative_rmse));
                let (samples, steps, seconds, stop_reason) =
                    (Some(samples), Some(steps), Some(seconds), Some(stop_reason));
                Row { folder: name, samples, rmse, relative_rmse, steps, seconds, stop_reason, ..row }
            }
            Err(error) => {
                note!("skipped: {error:#}");
                Row { error: Some(format!("{error:#}")), ..row }
            }
        });
        write_table(&folder.join(TABLE), &rows)?;
        if is_interrupted {
            bail!(Interrupted);
        }
    }

    let failed = rows.iter().filter(|row| row.error.is_some()).count();
    if common.json {
        common.print(&rows)?;
    } else {
        let (fitted, table) = (rows.len() - failed, folder.join(TABLE));
        writeln!(io::stdout(), "fitted {fitted} of {} files; see {}", rows.len(), table.display())?;
    }
    ensure!(failed == 0, "{failed} of the files could not be fitted; {TABLE} says why");
    Ok(())
}
