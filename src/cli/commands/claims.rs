//! `git receipt claims`.
use crate::agent::claims::check_message;
use crate::cli::exit::exit_code;
use crate::cli::render;
use crate::cli::terminal::{ProgressOnly, Terminal};
use crate::model::error::{During, Error, Result};
use crate::model::text;
use crate::ops::context::Context;
use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Check what a coding agent's message claims, such as "all tests pass"
///
/// Only commands that .receipts.toml or the project's manifests declare are run, never text from
/// the message.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
        echo 'Done. All tests pass.' | git receipt claims\n  \
        git receipt claims summary.md --since main")]
pub struct Args {
    /// The message [default: standard input]
    file: Option<PathBuf>,
    /// The commit that the work began from [default: any recent commit may be part of the work]
    #[arg(long, value_name = "REV")]
    since: Option<String>,
}

pub fn run(args: &Args, context: &Context, terminal: &Terminal) -> Result<ExitCode> {
    let message = read_message(args.file.as_deref())?;
    let hushed = ProgressOnly(terminal);
    let findings = check_message(
        &context.with_sink(&hushed),
        &text::decode(&message),
        args.since.as_deref(),
    )?;
    terminal.report(&findings, |page| render::claims(page, &findings));
    Ok(exit_code(findings.overall.verdict()))
}

fn read_message(file: Option<&Path>) -> Result<Vec<u8>> {
    match file {
        Some(file) if file.as_os_str() != "-" => {
            std::fs::read(file).during(format_args!("read {}", file.display()))
        }
        None if std::io::stdin().is_terminal() => Err(Error::usage(
            "there is no message to check",
            "name a file, or pipe the message in",
        )),
        _ => {
            let mut bytes = Vec::new();
            std::io::stdin()
                .read_to_end(&mut bytes)
                .during("read the message")?;
            Ok(bytes)
        }
    }
}
