//! `msino completions`.

use std::io::{self, Write};

use anyhow::Result;
use clap::CommandFactory;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  msino completions bash > ~/.local/share/bash-completion/completions/msino
  msino completions zsh > ~/.zfunc/_msino
  msino completions fish > ~/.config/fish/completions/msino.fish")]
pub struct Arguments {
    /// The shell
    shell: clap_complete::Shell,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    // The generator panics if it cannot write, as to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut super::Cli::command(), "msino", &mut script);
    Ok(io::stdout().write_all(&script)?)
}
