//! The `msino` command.

/// A line on standard error. Unlike `eprintln!` it does not panic once the reader has left.
macro_rules! note {
    ($($text:tt)*) => {{
        std::io::Write::write_all(&mut std::io::stderr(), (format!($($text)*) + "\n").as_bytes()).ok();
    }};
}

mod cli;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    // Without a desktop session, Mesa's device-select layer prints an error for each adapter probe.
    // msino picks its adapter itself.
    if cfg!(target_os = "linux") && std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: no other thread exists yet to read the environment.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
    match cli::Cli::parse().run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if cli::is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            note!("error: {error:#}");
            cli::exit_code(&error)
        }
    }
}
