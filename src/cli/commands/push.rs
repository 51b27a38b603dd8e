//! `git receipt push`.
use crate::cli::terminal::Terminal;
use crate::model::error::Result;
use crate::model::text;
use crate::ops::context::Context;
use crate::ops::sync::{self, Pushed, Share};
use serde_json::json;
use std::process::ExitCode;

/// Send receipts to a remote; `git push` does this by itself
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git receipt push\n  git receipt push --evidence --only 7c1e09a4b2d3"
)]
pub struct Args {
    /// A remote or an address [default: git config receipt.remote]
    remote: Option<String>,
    /// Also share the logs and uncommitted files of this clone's last 100 receipts
    #[arg(long)]
    evidence: bool,
    /// Share the evidence of this receipt only
    #[arg(long, value_name = "RECEIPT", requires = "evidence")]
    only: Vec<String>,
}

pub fn run(args: &Args, context: &Context, terminal: &Terminal) -> Result<ExitCode> {
    let share = if !args.evidence {
        Share::Nothing
    } else if args.only.is_empty() {
        Share::Recent
    } else {
        Share::Only(args.only.clone())
    };
    let sent = sync::push(context, args.remote.as_deref(), &share)?;
    let as_json = |Pushed { transfer, evidence }: &Pushed| {
        json!({
            "remote": transfer.remote,
            "new_receipts": transfer.receipts,
            "evidence": evidence,
        })
    };
    let remotes: Vec<_> = sent.iter().map(as_json).collect();
    terminal.report(&json!({ "remotes": remotes }), |page| {
        for Pushed { transfer, evidence } in &sent {
            let mut line = format!("Sent {} to {}", transfer.counted(), transfer.remote);
            if args.evidence {
                line += &format!(", and the evidence of {}", text::count(*evidence, "run"));
            }
            page.line(line + ".");
        }
    });
    Ok(ExitCode::SUCCESS)
}
