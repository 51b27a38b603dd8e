use crate::agent::claims::verify::Request;
use crate::cli::{Terminal, exit_code, render};
use crate::model::error::{During, Error, Result};
use crate::sys::git::Repo;
use crate::sys::process::Sink;
use crate::trust::config;
use std::io::{IsTerminal, Read};
use std::path::PathBuf;
use std::process::ExitCode;

/// Check what a coding agent's message claims, such as "all tests pass"
///
/// Only commands that .receipts.toml or the project's manifests declare are run, never text from the message.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  echo 'Done. All tests pass.' | git receipt claims\n  git receipt claims summary.md --since main"
)]
pub struct Args {
    /// The message [default: standard input]
    file: Option<PathBuf>,
    /// The commit that the work began from [default: any recent commit may be part of the work]
    #[arg(long, value_name = "REV")]
    since: Option<String>,
}

/// Keeps the commands' own output off the screen: the report quotes what matters of it.
pub struct Hushed<'a>(pub &'a Terminal);

impl Sink for Hushed<'_> {
    fn progress(&self, text: &str) {
        self.0.progress(text);
    }

    fn warn(&self, text: &str) {
        self.0.warn(text);
    }
}

pub fn run(args: &Args, terminal: &Terminal) -> Result<ExitCode> {
    let repo = &Repo::discover()?;
    let since = args
        .since
        .as_deref()
        .map(|revision| repo.resolve(revision))
        .transpose()?;
    let mut bytes = Vec::new();
    match args.file.as_ref().filter(|file| file.as_os_str() != "-") {
        Some(file) => {
            bytes = std::fs::read(file).during(format_args!("read {}", file.display()))?
        }
        None if args.file.is_none() && std::io::stdin().is_terminal() => {
            return Err(Error::usage(
                "there is no message to check",
                "name a file, or pipe the message in",
            ));
        }
        None => {
            _ = std::io::stdin()
                .read_to_end(&mut bytes)
                .during("read the message")?
        }
    }
    let message = &crate::model::text::decode(&bytes);
    let policy = config::definitions(repo, None)?.unwrap_or_default();
    let findings = crate::agent::claims::verify::examine(
        repo,
        &policy,
        &Request {
            message,
            since,
            ..Request::default()
        },
        &Hushed(terminal),
    )?;
    terminal.report(&findings, |page| render::claims(page, &findings));
    Ok(exit_code(findings.overall.verdict))
}
