//! `git receipt fetch`.
use crate::cli::terminal::Terminal;
use crate::model::error::Result;
use crate::ops::context::Context;
use crate::ops::sync;
use serde_json::json;
use std::process::ExitCode;

/// Get receipts from a remote or a fork; `git fetch` does this by itself
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git receipt fetch\n  git receipt fetch --rev HEAD\n  git receipt fetch https://example.com/fork.git"
)]
pub struct Args {
    /// A remote or an address [default: git config receipt.remote]
    remote: Option<String>,
    /// Only the receipts that the verdict on this commit rests on; may repeat
    #[arg(long = "rev", value_name = "REV")]
    revisions: Vec<String>,
}

pub fn run(args: &Args, context: &Context, terminal: &Terminal) -> Result<ExitCode> {
    let transfers = sync::fetch(context, args.remote.as_deref(), &args.revisions)?;
    terminal.report(&json!({ "remotes": transfers }), |page| {
        for transfer in &transfers {
            page.line(format!(
                "Fetched {} from {}.",
                transfer.counted(),
                transfer.remote
            ));
        }
    });
    Ok(ExitCode::SUCCESS)
}
