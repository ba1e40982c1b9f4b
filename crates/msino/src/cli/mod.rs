//! The subcommands, one to a file.

mod bench;
mod completions;
mod data_options;
mod demo;
mod devices;
mod evaluate;
mod file_flags;
mod fit;
mod inspect;
mod label_flags;
mod predict;
mod progress;
mod report;
mod run_folder;
mod session;
mod study;
mod tuning;
mod verdict;

use std::io::{self, Write};

use anyhow::Result;
use clap::{Parser, Subcommand};
use msino::{DeviceChoice, Processor};
use serde::Serialize;

/// Learns smooth functions on curved spaces from values and gradients
#[derive(Parser)]
#[command(
    name = "msino",
    version,
    after_help = "Examples:
  msino demo climate                            a first run, on generated data
  msino fit stations.csv --out run              train, and write run/report.html
  msino predict run places.csv --gradient       ask the model
  msino help fit                                one subcommand's flags and examples"
)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

/// The options of every subcommand.
#[derive(clap::Args)]
struct Common {
    /// Where to compute [default: auto]
    #[arg(long, global = true)]
    device: Option<DeviceChoice>,
    /// Print results as JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Train a model on labelled points
    Fit(Box<fit::Arguments>),
    /// Give a model's values and derivatives at points
    Predict(predict::Arguments),
    /// Measure a model's errors against labelled points
    Evaluate(evaluate::Arguments),
    /// Say what a data, mesh or model file holds
    Inspect(inspect::Arguments),
    /// Draw a run's report again, or write its figures as files
    Report(report::Arguments),
    /// Run one of the paper's experiments, on generated data
    Demo(Box<demo::Arguments>),
    /// Time a training step on this machine
    Bench(bench::Arguments),
    /// List the devices that msino can use
    Devices,
    /// Print a shell's completion script
    Completions(completions::Arguments),
}

impl Cli {
    pub fn run(self) -> Result<()> {
        match self.command {
            Command::Fit(arguments) => fit::run(*arguments, &self.common),
            Command::Predict(arguments) => predict::run(arguments, &self.common),
            Command::Evaluate(arguments) => evaluate::run(arguments, &self.common),
            Command::Inspect(arguments) => inspect::run(arguments, &self.common),
            Command::Report(arguments) => report::run(arguments, &self.common),
            Command::Demo(arguments) => demo::run(*arguments, &self.common),
            Command::Bench(arguments) => bench::run(arguments, &self.common),
            Command::Devices => devices::run(&self.common),
            Command::Completions(arguments) => completions::run(&arguments),
        }
    }
}

impl Common {
    /// Opens the device, and says which it is.
    fn open(&self, fallback: DeviceChoice) -> Result<Processor> {
        let choice = self.device.unwrap_or(fallback);
        let processor = choice.open()?;
        let reason = if choice == DeviceChoice::Auto && !processor.is_gpu {
            ", since no hardware GPU was found"
        } else {
            ""
        };
        note!("device: {}{reason}", processor.name);
        Ok(processor)
    }

    /// Prints a result on one line of JSON, or as a line for each of its fields.
    fn print(&self, result: &impl Serialize) -> Result<()> {
        let mut out = io::stdout().lock();
        match serde_json::to_value(result)? {
            serde_json::Value::Object(fields) if !self.json => {
                for (name, value) in fields.iter().filter(|field| !field.1.is_null()) {
                    writeln!(
                        out,
                        "{name}: {}",
                        value.as_str().map_or_else(|| value.to_string(), str::to_owned)
                    )?;
                }
            }
            _ => writeln!(out, "{}", serde_json::to_string(result)?)?,
        }
        Ok(())
    }
}

/// The status with which an error ends the command.
pub fn exit_code(error: &anyhow::Error) -> std::process::ExitCode {
    if error.is::<session::Interrupted>() {
        session::INTERRUPTED.into()
    } else {
        std::process::ExitCode::FAILURE
    }
}

/// Whether the reader of our output has left, as `head` does.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
