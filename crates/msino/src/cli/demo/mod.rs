//! `msino demo`: the paper's three experiments, at its sizes, on generated data.

mod climate;
mod cortex;
mod robot;

use std::path::{Path, PathBuf};

use anyhow::Result;
use msino::Table;
use msino_io::write_atomically;
use serde_json::json;

use super::{Common, data_options::DataOptions, fit, run_folder, tuning::Tuning};

/// The limits, unless a flag bounds the run. Only a slow or busy machine meets the second.
const STEPS: usize = 800;
const SECONDS: f64 = 45.0;
/// The paper's share of validation rows.
const HELD_BACK: &str = "0.2";

#[derive(Clone, Copy, clap::ValueEnum)]
enum Experiment {
    /// Thickness on a folded surface of 2562 vertices
    Cortex,
    /// Temperature on a 64 × 64 grid of the globe
    Climate,
    /// Distance to a goal, from 1000 orientations with angular velocities
    Robot,
}

#[derive(clap::Args)]
#[command(
    after_help = "Each stops after 800 steps or 45 seconds, unless --max-time or --max-steps says otherwise.

Examples:
  msino demo cortex
  msino demo robot --out run --optimizer sgd --lambda paper"
)]
pub struct Arguments {
    /// The experiment
    experiment: Experiment,
    /// The folder for the data and the run [default: a new one named after the experiment]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace a finished run in that folder
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    tuning: Tuning,
}

pub fn run(arguments: Arguments, common: &Common) -> Result<()> {
    let (name, description) = match arguments.experiment {
        Experiment::Cortex => ("cortex", cortex::DESCRIPTION),
        Experiment::Climate => ("climate", climate::DESCRIPTION),
        Experiment::Robot => ("robot", robot::DESCRIPTION),
    };
    let mut settings = arguments.tuning.over(arguments.tuning.config()?.settings);
    if settings.max_time.is_none() && settings.max_steps.is_none() {
        (settings.max_steps, settings.max_time) = (Some(STEPS), Some(SECONDS));
    }
    settings.validate()?;
    run_folder::refuse_used(arguments.out.as_deref(), arguments.force)?;
    let (folder, _) = run_folder::make(arguments.out, Path::new(&format!("demo-{name}")))?;

    let (data, mut options) =
        (folder.join(format!("generated-{name}.csv")), json!({ "validation": HELD_BACK }));
    let table = match arguments.experiment {
        Experiment::Cortex => {
            let (mesh, table) = cortex::generate()?;
            let path = data.with_extension("obj");
            write_atomically(&path, |file| cortex::write_mesh(&mesh, file))?;
            options["on"] = json!(path.display().to_string());
            table
        }
        Experiment::Climate => climate::generate()?,
        Experiment::Robot => {
            options["group"] = json!(robot::GROUP);
            settings.frequency = settings.frequency.or(Some(robot::FREQUENCY));
            robot::generate()?
        }
    };
    write_atomically(&data, |file| {
        writeln!(file, "# {description}")?;
        table.write_csv(file)
    })?;
    note!("{description}");
    let options: DataOptions = serde_json::from_value(options)?;
    let settings = options.apply(settings);
    let mut session = super::session::Session::new(options, &settings, common)?;
    session.generated = Some(description);
    fit::train(&session, &data, Some(folder), &settings, common)
}

fn table<const N: usize>(names: [&str; N], rows: &[[f64; N]]) -> Result<Table> {
    let column = |index: usize| rows.iter().map(|row| row[index]).collect();
    Ok(Table::from_columns((0..N).map(|index| (names[index], column(index))))?)
}

/// A function's partial derivatives, by central differences.
fn partials<const N: usize>(function: impl Fn([f64; N]) -> f64, point: [f64; N]) -> [f64; N] {
    const STEP: f64 = 1e-5;
    std::array::from_fn(|axis| {
        let moved =
            |step: f64| function(std::array::from_fn(|at| point[at] + if at == axis { step } else { 0.0 }));
        (moved(STEP) - moved(-STEP)) / (2.0 * STEP)
    })
}
