//! What the fits of one command share, and how each goes from a data file to a run folder.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::Duration,
};

use anyhow::{Result, anyhow};
use msino::{Checkpoint, Error, Field, Fit, Fitter, Processor, Settings, StopReason};
use signal_hook::{consts::TERM_SIGNALS, flag};

use super::{
    Common,
    data_options::DataOptions,
    label_flags::Reader,
    progress::Progress,
    run_folder::{self, CHECKPOINT, Record},
};

/// The exit status of a command that Ctrl-C ended.
pub const INTERRUPTED: u8 = 130;

/// Ends the command once an interrupted fit is saved.
#[derive(Debug, thiserror::Error)]
#[error("interrupted; add --resume to the same command to go on")]
pub struct Interrupted;

pub struct Session {
    options: DataOptions,
    reader: Reader,
    processor: Processor,
    interrupt: Arc<AtomicBool>,
    /// Whether a checkpoint is taken up, or else replaced.
    pub resumes: bool,
    /// What the data is, if it is not a measurement.
    pub generated: Option<&'static str>,
}

/// A flag that the first Ctrl-C sets. A second one ends the command at once.
fn catch_signals() -> Result<Arc<AtomicBool>> {
    // Some programs, such as `timeout`, send one signal twice.
    const GRACE: Duration = Duration::from_millis(500);
    let (interrupt, insists) = <(Arc<AtomicBool>, Arc<AtomicBool>)>::default();
    for &signal in TERM_SIGNALS {
        flag::register_conditional_shutdown(signal, INTERRUPTED.into(), insists.clone())?;
        flag::register(signal, interrupt.clone())?;
    }
    let watched = interrupt.clone();
    thread::spawn(move || {
        while !watched.load(Ordering::Relaxed) {
            thread::sleep(GRACE / 5);
        }
        thread::sleep(GRACE);
        insists.store(true, Ordering::Relaxed);
    });
    Ok(interrupt)
}

impl Session {
    pub fn new(options: DataOptions, settings: &Settings, common: &Common) -> Result<Self> {
        settings.validate()?;
        let (reader, processor) = (options.reader()?, common.open(settings.device)?);
        let interrupt = catch_signals()?;
        Ok(Self { options, reader, processor, interrupt, resumes: false, generated: None })
    }

    pub fn record<'a>(&'a self, fit: &'a Fit, data: &Path) -> Record<'a> {
        let source = data.display().to_string();
        Record { summary: &fit.summary, data: &self.options, source, generated: self.generated }
    }

    /// Reads the data, fits it, and writes the run folder.
    pub fn fit(
        &self,
        data: &Path,
        out: Option<PathBuf>,
        settings: &Settings,
        earlier: Option<&Field>,
    ) -> Result<(Fit, PathBuf)> {
        let (samples, validation) = self.options.read(&self.reader, data)?;
        // A folder that cannot be written must fail now, not after the training.
        let (folder, is_new) = run_folder::make(out, data)?;
        let checkpoint = Checkpoint { resumes: self.resumes, ..Checkpoint::new(folder.join(CHECKPOINT)) };
        let was_there = checkpoint.path.exists();

        let mut fitter = Fitter::new(&samples, settings)
            .on(self.processor.clone())
            .with_checkpoint(&checkpoint)
            .with_interrupt(&self.interrupt);
        fitter = validation.iter().fold(fitter, Fitter::with_validation);
        fitter = earlier.into_iter().fold(fitter, Fitter::reusing);
        let progress = Progress::new();
        let fit = fitter.run(|event| progress.show(event));
        drop(progress);

        let explain = |error: anyhow::Error| match checkpoint.path.exists() {
            true => {
                anyhow!("{error:#}\nthe last checkpoint is kept, and --resume goes on from it")
            }
            false => error,
        };
        let fit = fit.map_err(|error| {
            if matches!(error, Error::Io(_) | Error::Device(_)) {
                return explain(error.into());
            }
            // Going on would meet the same refusal.
            if !was_there {
                fs::remove_file(&checkpoint.path).ok();
            }
            if is_new {
                fs::remove_dir(&folder).ok();
            }
            if let Error::Data(cause) = error { anyhow!("{}: {cause}", data.display()) } else { error.into() }
        })?;
        run_folder::write(&folder, &fit, &self.record(&fit, data), &samples, validation.as_ref())
            .map_err(explain)?;
        if fit.summary.stop_reason != StopReason::Interrupted {
            fs::remove_file(&checkpoint.path)?;
        }
        Ok((fit, folder))
    }
}
