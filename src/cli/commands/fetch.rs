use crate::cli::Terminal;
use crate::model::error::Result;
use crate::ops::sync;
use crate::sys::git::Repo;
use crate::sys::process::Sink;
use crate::trust::config;
use std::process::ExitCode;

/// Get receipts from a remote or a fork; `git fetch` does this by itself
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git receipt fetch\n  git receipt fetch https://example.com/fork.git"
)]
pub struct Args {
    /// A remote or an address [default: git config receipt.remote]
    remote: Option<String>,
}

pub fn run(args: &Args, terminal: &Terminal) -> Result<ExitCode> {
    let repo = &Repo::discover()?;
    let mut transfers = Vec::new();
    for remote in sync::remotes(repo, args.remote.as_deref())? {
        transfers.push(remote.fetch()?);
        if config::default_remote(repo) == Some(remote.name())
            && let Err(cause) = remote.learn_default_branch()
        {
            terminal.warn(&cause.message);
        }
    }
    terminal.report(&serde_json::json!({ "remotes": transfers }), |page| {
        transfers.iter().for_each(|transfer| {
            page.line(format!(
                "Fetched {} from {}.",
                transfer.counted(),
                transfer.remote
            ))
        });
    });
    Ok(ExitCode::SUCCESS)
}
