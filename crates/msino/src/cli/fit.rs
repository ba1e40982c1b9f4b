//! `msino fit`.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use msino::{Checkpoint, Settings, StopReason};

use super::{
    Common,
    data_options::DataOptions,
    run_folder::{self, CHECKPOINT, State},
    session::{Interrupted, Session},
    study,
    tuning::Tuning,
    verdict::verdict,
};

#[derive(clap::Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "Examples:
  msino fit stations.csv
  msino fit thickness.gii --on pial.gii --max-time 60
  msino fit poses.csv --values energy --out run
  msino fit poses.csv --values energy --out run --resume
  msino fit subjects/*.gii --on pial.gii --out study"
)]
pub struct Arguments {
    /// A table, a grid or a file of per-vertex values. Several are fitted one by one, as a study
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// The folder to write [default: a new one named after the data]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace a run in that folder
    #[arg(long)]
    force: bool,
    /// Go on from the last checkpoint of an interrupted or killed run
    #[arg(long, overrides_with = "force")]
    resume: bool,
    #[command(flatten)]
    options: DataOptions,
    #[command(flatten)]
    tuning: Tuning,
}

pub fn run(arguments: Arguments, common: &Common) -> Result<()> {
    let Arguments { data, mut out, force, resume, options, tuning } = arguments;
    let mut config = tuning.config()?;
    if let ([file], true) = (&data[..], resume) {
        let folder = out
            .or_else(|| run_folder::latest_unfinished(file))
            .context("found no unfinished run; name it with --out")?;
        match State::of(&folder) {
            State::Finished => {
                bail!("{} holds a finished run, so there is nothing to resume", folder.display())
            }
            State::Unfinished if !tuning.has_config() => {
                config.settings = Checkpoint::new(folder.join(CHECKPOINT)).settings()?
            }
            State::Unfinished => {}
            State::Empty => note!("{} holds no checkpoint, so the fit starts afresh", folder.display()),
        }
        out = Some(folder);
    } else if data.len() == 1 {
        run_folder::refuse_used(out.as_deref(), force)?;
    }
    let options = options.or(config.data);
    let mut settings = options.apply(tuning.over(config.settings));
    settings.device = common.device.unwrap_or(settings.device);
    let mut session = Session::new(options, &settings, common)?;
    session.resumes = resume;
    match &data[..] {
        [file] => train(&session, file, out, &settings, common),
        files => study::run(&session, files, &out.unwrap_or_else(|| "study".into()), settings, force, common),
    }
}

/// Fits one file, and says how that went.
pub fn train(
    session: &Session,
    data: &Path,
    out: Option<PathBuf>,
    settings: &Settings,
    common: &Common,
) -> Result<()> {
    let (fit, folder) = session.fit(data, out, settings, None)?;
    if common.json {
        note!("saved in {}", folder.display());
        common.print(&session.record(&fit, data))?;
    } else {
        writeln!(io::stdout(), "{}\nsaved in {}", verdict(&fit.summary), folder.display())?;
    }
    if fit.summary.stop_reason == StopReason::Interrupted {
        bail!(Interrupted);
    }
    Ok(())
}
