//! `msino fit`.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use msino::{Error, Fit, Fitter, StopReason, Summary};
use msino_io::write_atomically;

use super::{Common, data_options::DataOptions, progress::Progress, tuning::Tuning};

const MODEL: &str = "model.safetensors";

#[derive(clap::Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "Examples:
  msino fit stations.csv
  msino fit thickness.gii --on pial.gii --max-time 60
  msino fit poses.csv --values energy --out run"
)]
pub struct Arguments {
    /// A table of points and labels, or a file of per-vertex values
    data: PathBuf,
    /// The folder to write [default: a new one named after the data]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace a finished run in that folder
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    options: DataOptions,
    #[command(flatten)]
    tuning: Tuning,
}

/// The content of `summary.json`.
#[derive(serde::Serialize)]
struct Record<'a> {
    #[serde(flatten)]
    summary: &'a Summary,
    data: &'a DataOptions,
}

pub fn run(arguments: Arguments, common: &Common) -> Result<()> {
    let config = arguments.tuning.config()?;
    let options = arguments.options.or(config.data);
    let mut settings = options.apply(arguments.tuning.over(config.settings));
    settings.device = common.device.unwrap_or(settings.device);
    settings.validate()?;
    if let Some(folder) =
        arguments.out.as_ref().filter(|folder| folder.join(MODEL).exists() && !arguments.force)
    {
        bail!("{} holds a finished run; choose another --out, or replace it with --force", folder.display());
    }

    let (samples, validation) = options.read(&arguments.data)?;
    let mut fitter = Fitter::new(&samples, &settings).on(common.open(settings.device)?);
    if let Some(validation) = &validation {
        fitter = fitter.with_validation(validation);
    }

    // A folder that cannot be written must fail now, not after the training.
    let (folder, is_new) = make_folder(arguments.out, &arguments.data)?;
    let progress = Progress::new();
    let fit = fitter.run(|event| progress.show(event));
    drop(progress);
    if fit.is_err() && is_new {
        fs::remove_dir(&folder).ok();
    }
    let fit = match fit {
        Err(Error::Data(cause)) => bail!("{}: {cause}", arguments.data.display()),
        fit => fit?,
    };
    let record = Record { summary: &fit.summary, data: &options };
    write_run(&fit, &record, &folder)?;
    if common.json {
        eprintln!("saved in {}", folder.display());
        return common.print(&record);
    }
    Ok(writeln!(io::stdout(), "{}\nsaved in {}", verdict(&fit.summary), folder.display())?)
}

/// The folder for the run, and whether it was made now.
fn make_folder(given: Option<PathBuf>, data: &Path) -> Result<(PathBuf, bool)> {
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

fn write_run(fit: &Fit, record: &Record, folder: &Path) -> Result<()> {
    fit.field.save(folder.join(MODEL))?;
    write_atomically(folder.join("metrics.csv"), |file| {
        let mut writer = csv::Writer::from_writer(file);
        fit.metrics.iter().try_for_each(|row| writer.serialize(row))?;
        writer.flush()
    })?;
    write_atomically(folder.join("summary.json"), |file| {
        serde_json::to_writer_pretty(&mut *file, record)?;
        writeln!(file)
    })?;
    Ok(())
}

fn verdict(summary: &Summary) -> String {
    let scores = summary.validation.as_ref();
    let error = match scores.map(|scores| (scores.rmse, scores.relative_rmse, scores.gradient_rmse)) {
        Some((Some(rmse), Some(relative), _)) => {
            format!("validation RMSE {rmse:.3e} ({relative:.2e} of the labels' spread)")
        }
        Some((Some(rmse), None, _)) => format!("validation RMSE {rmse:.3e}"),
        Some((None, _, Some(rmse))) => format!("validation RMSE of the gradient {rmse:.3e}"),
        _ => "no rows were held back, so there is no validation error".to_owned(),
    };
    let reason = match summary.stop_reason {
        StopReason::MaxTime => "the time ran out, and more may help",
        StopReason::MaxSteps => "the steps ran out, and more may help",
        StopReason::EarlyStopping => "the error had stopped falling",
        StopReason::Interrupted => "it was interrupted",
    };
    format!("{error}\nstopped after {} steps and {:.1} s: {reason}", summary.steps, summary.seconds)
}
