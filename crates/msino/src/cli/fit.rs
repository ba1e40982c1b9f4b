//! `msino fit`.

use std::{
    fs,
    io::{self, Write},
    path::PathBuf,
};

use anyhow::{Result, bail};
use msino::{Error, Fitter, Settings};

use super::{
    Common,
    data_options::DataOptions,
    progress::Progress,
    run_folder::{self, Record},
    tuning::Tuning,
    verdict::verdict,
};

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

/// A fit, with its flags and its configuration merged.
pub struct Job {
    pub data: PathBuf,
    pub out: Option<PathBuf>,
    pub options: DataOptions,
    pub settings: Settings,
    /// What the data is, if it is not a measurement.
    pub generated: Option<&'static str>,
}

pub fn run(arguments: Arguments, common: &Common) -> Result<()> {
    let config = arguments.tuning.config()?;
    let options = arguments.options.or(config.data);
    let settings = options.apply(arguments.tuning.over(config.settings));
    run_folder::refuse_finished(arguments.out.as_deref(), arguments.force)?;
    train(Job { data: arguments.data, out: arguments.out, options, settings, generated: None }, common)
}

/// Reads the data, fits it, and writes the run folder.
pub fn train(job: Job, common: &Common) -> Result<()> {
    let Job { data, out, options, mut settings, generated } = job;
    settings.device = common.device.unwrap_or(settings.device);
    settings.validate()?;

    let (samples, validation) = options.read(&data)?;
    let mut fitter = Fitter::new(&samples, &settings).on(common.open(settings.device)?);
    if let Some(validation) = &validation {
        fitter = fitter.with_validation(validation);
    }

    // A folder that cannot be written must fail now, not after the training.
    let (folder, is_new) = run_folder::make(out, &data)?;
    let progress = Progress::new();
    let fit = fitter.run(|event| progress.show(event));
    drop(progress);
    if fit.is_err() && is_new {
        fs::remove_dir(&folder).ok();
    }
    let fit = match fit {
        Err(Error::Data(cause)) => bail!("{}: {cause}", data.display()),
        fit => fit?,
    };
    let record =
        Record { summary: &fit.summary, data: &options, source: data.display().to_string(), generated };
    run_folder::write(&folder, &fit, &record, &samples, validation.as_ref())?;
    if common.json {
        eprintln!("saved in {}", folder.display());
        return common.print(&record);
    }
    Ok(writeln!(io::stdout(), "{}\nsaved in {}", verdict(&fit.summary), folder.display())?)
}
