//! `msino fit`.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use msino::{Error, Fit, Fitter, On, Reading, StopReason, Summary};
use msino_io::write_atomically;

use super::{Common, progress::Progress, read_samples, tuning::Tuning};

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
    /// sphere, so3, se3, torus, hyperbolic, euclidean, or a mesh or point-cloud file
    #[arg(long, value_name = "DOMAIN")]
    on: Option<String>,
    /// The folder to write [default: a new one named after the data]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace a finished run in that folder
    #[arg(long)]
    force: bool,
    /// The value columns
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    values: Vec<String>,
    /// A number that marks a missing label
    #[arg(long, value_name = "VALUE")]
    missing: Option<f64>,
    /// The sphere's radius, which makes derivatives per unit of length
    #[arg(long)]
    radius: Option<f64>,
    /// On se3, the translation that counts as much as one radian [default: from the data]
    #[arg(long, value_name = "LENGTH")]
    length_scale: Option<f64>,
    /// The share of the rows to hold back, or a file of other rows to validate on
    #[arg(long, value_name = "FRACTION|FILE")]
    validation: Option<String>,
    /// A column whose equal cells stay on one side of the validation split
    #[arg(long, value_name = "COLUMN")]
    group: Option<String>,
    #[command(flatten)]
    tuning: Tuning,
}

pub fn run(arguments: Arguments, common: &Common) -> Result<()> {
    let mut settings = arguments.tuning.settings()?;
    settings.device = common.device.unwrap_or(settings.device);
    settings.balance_factors &= arguments.length_scale.is_none();
    let fraction = arguments
        .validation
        .as_deref()
        .and_then(|text| text.parse().ok());
    settings.validation = fraction.or(settings.validation);
    settings.validate()?;
    if let Some(folder) = arguments
        .out
        .as_ref()
        .filter(|folder| folder.join(MODEL).exists() && !arguments.force)
    {
        bail!(
            "{} holds a finished run; choose another --out, or replace it with --force",
            folder.display()
        );
    }

    let reading = Reading {
        on: arguments.on.as_deref().map(On::parse).transpose()?,
        values: arguments.values,
        group: arguments.group,
        radius: arguments.radius,
        length_scale: arguments.length_scale,
        missing: arguments.missing,
    };
    eprintln!("{}:", arguments.data.display());
    let samples = read_samples(&arguments.data, &reading)?;
    let validation = arguments
        .validation
        .filter(|_| fraction.is_none())
        .map(|path| {
            eprintln!("{path}:");
            let values = samples
                .rotation
                .clone()
                .map_or_else(|| samples.names.clone(), |name| vec![name]);
            let reading = Reading {
                on: Some(On::Domain(samples.domain.clone())),
                values,
                missing: reading.missing,
                ..Reading::default()
            };
            read_samples(path.as_ref(), &reading)
        });
    let validation = validation.transpose()?;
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
    write_run(&fit, &folder)?;
    if common.json {
        eprintln!("saved in {}", folder.display());
        return common.print(&fit.summary);
    }
    Ok(writeln!(
        io::stdout(),
        "{}\nsaved in {}",
        verdict(&fit.summary),
        folder.display()
    )?)
}

/// The folder for the run, and whether it was made now.
fn make_folder(given: Option<PathBuf>, data: &Path) -> Result<(PathBuf, bool)> {
    let folder = given.unwrap_or_else(|| {
        let name = data.file_name().unwrap_or_default().to_string_lossy();
        let name = Path::new(name.trim_end_matches(".gz"))
            .with_extension("")
            .display()
            .to_string();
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

fn write_run(fit: &Fit, folder: &Path) -> Result<()> {
    fit.field.save(folder.join(MODEL))?;
    write_atomically(folder.join("metrics.csv"), |file| {
        let mut writer = csv::Writer::from_writer(file);
        fit.metrics
            .iter()
            .try_for_each(|row| writer.serialize(row))?;
        writer.flush()
    })?;
    write_atomically(folder.join("summary.json"), |file| {
        serde_json::to_writer_pretty(&mut *file, &fit.summary)?;
        writeln!(file)
    })?;
    Ok(())
}

fn verdict(summary: &Summary) -> String {
    let scores = summary.validation.as_ref();
    let error = match scores.map(|scores| (scores.rmse, scores.relative_rmse, scores.gradient_rmse))
    {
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
    };
    format!(
        "{error}\nstopped after {} steps and {:.1} s: {reason}",
        summary.steps, summary.seconds
    )
}
