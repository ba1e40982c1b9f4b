//! `msino report`, and the report that follows every fit. Both draw from the run folder alone.

mod baselines;
mod coordinates;
mod cut;
mod kept;
mod neighbours;
mod opening;
mod pictures;
mod quantities;
mod scatter;
mod scene;
mod slices;
mod surfaces;
mod training;

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use msino::{DeviceChoice, Field, Fit, Samples, Scores, Settings, StopReason};
use msino_io::write_atomically;
use msino_report::{Page, Section};
use serde::Deserialize;

use super::{
    Common,
    run_folder::{METRICS, REPORT, SAMPLE, SUMMARY},
};
use kept::Kept;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Png,
    Svg,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  msino report run
  msino report run --figures paper/figures --format svg")]
pub struct Arguments {
    /// A run folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Also write each figure as a file in this folder
    #[arg(long, value_name = "FOLDER")]
    figures: Option<PathBuf>,
    /// The figures' format
    #[arg(long, default_value = "png", requires = "figures")]
    format: Format,
}

/// What the report reads of `summary.json`.
#[derive(Deserialize)]
struct Run {
    settings: Settings,
    device: String,
    stop_reason: StopReason,
    steps: usize,
    seconds: f64,
    samples: usize,
    validation: Option<Scores>,
    networks: Vec<Network>,
    source: Option<String>,
    generated: Option<String>,
}

#[derive(Deserialize)]
struct Network {
    best_step: usize,
    newton_steps: usize,
}

pub fn run(arguments: Arguments, common: &Common) -> Result<()> {
    let Arguments { folder, figures, format } = arguments;
    ensure!(folder.is_dir(), "{} is not a run folder", folder.display());
    let field = Field::load(&folder)?.to_device(&common.open(DeviceChoice::Auto)?.device);
    let (page, mut files) = (draw(&folder, &field)?, Vec::new());
    if let Some(figures) = figures {
        fs::create_dir_all(&figures).with_context(|| format!("cannot write in {}", figures.display()))?;
        for figure in page.sections.iter().flat_map(|section| &section.figures) {
            let (extension, bytes) = match format {
                Format::Png => ("png", figure.png()?),
                Format::Svg => ("svg", figure.svg()?.into_bytes()),
            };
            let path = figures.join(&figure.name).with_extension(extension);
            write_atomically(&path, |file| file.write_all(&bytes))?;
            files.push(path.display().to_string());
        }
    }
    let figures = (!files.is_empty()).then_some(files);
    common.print(
        &serde_json::json!({ "report": folder.join(REPORT).display().to_string(), "figures": figures }),
    )
}

/// Keeps a sample of the data in a folder that has the run's other files, and draws the report.
pub fn after_fit(folder: &Path, fit: &Fit, samples: &Samples, validation: Option<&Samples>) -> Result<()> {
    Kept::new(fit, samples, validation)?.save(&folder.join(SAMPLE))?;
    draw(folder, &fit.field).map(drop)
}

/// Writes `report.html`. A part that cannot be drawn says why, in its place.
fn draw(folder: &Path, field: &Field) -> Result<Page> {
    let [summary, sample] = [SUMMARY, SAMPLE].map(|name| folder.join(name));
    let read = || anyhow::Ok(serde_json::from_slice::<Run>(&fs::read(&summary)?)?);
    let run = read().with_context(|| summary.display().to_string())?;
    let kept = sample.exists().then(|| Kept::load(&sample, field)).transpose();
    let kept =
        kept.with_context(|| format!("{} is damaged; remove it to draw the rest", sample.display()))?;

    let mut page = opening::page(&run, field, kept.as_ref());
    let parts = [
        ("The function", Some(pictures::section(field, kept.as_ref()))),
        ("Predicted against true", kept.as_ref().map(|kept| Ok(scatter::section(field, kept)))),
        ("Training", Some(training::section(&folder.join(METRICS), &run, kept.as_ref()).context(METRICS))),
        ("Settings", Some(Ok(opening::settings(&run, field)))),
    ];
    for (title, part) in parts {
        let excuse = |error: anyhow::Error| {
            note!("warning: the report lacks the part \"{title}\": {error:#}");
            Section { paragraphs: vec![format!("This could not be drawn: {error:#}.")], ..Section::default() }
        };
        page.sections.extend(part.map(|part| Section { title: title.into(), ..part.unwrap_or_else(excuse) }));
    }
    let html = page.html()?;
    write_atomically(folder.join(REPORT), |file| file.write_all(html.as_bytes()))?;
    Ok(page)
}

/// A count with commas between its thousands.
fn counted(count: usize) -> String {
    indicatif::HumanCount(count as u64).to_string()
}
