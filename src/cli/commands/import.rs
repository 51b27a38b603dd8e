//! `git receipt import`.
use crate::cli::render;
use crate::cli::terminal::Terminal;
use crate::model::error::Result;
use crate::model::text;
use crate::ops::context::Context;
use crate::ops::import::{Intake, Taking, import};
use serde_json::json;
use std::path::PathBuf;
use std::process::ExitCode;

/// Take in the receipts of an exported folder; nothing is run
///
/// With --sign, a CI job that holds the key vouches for the job that ran the checks and never saw
/// it.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
        git receipt import ../evidence\n  \
        git receipt import ../evidence --sign --rev HEAD --policy origin/main")]
pub struct Args {
    /// A folder from `git receipt export`
    #[arg(value_name = "FOLDER", value_hint = clap::ValueHint::DirPath)]
    folder: PathBuf,
    /// Repeat its runs and replays under your own key
    #[arg(long, requires = "rev")]
    sign: bool,
    /// Leave out the receipts of keys that the policy does not trust
    #[arg(long, conflicts_with = "sign")]
    trusted: bool,
    /// The only revision to sign for
    #[arg(long, requires = "sign")]
    rev: Option<String>,
    /// Take the checks and signers from this revision, and do not trust your own key
    #[arg(long, value_name = "REV")]
    policy: Option<String>,
}

pub fn run(args: &Args, context: &Context, terminal: &Terminal) -> Result<ExitCode> {
    let context = &context.with_policy(args.policy.as_deref());
    let taking = match &args.rev {
        Some(revision) => Taking::SignedFor(revision),
        None if args.trusted => Taking::Trusted,
        None => Taking::All,
    };
    let listed = import(context, &args.folder, taking)?;
    terminal.report(&json!({ "receipts": listed }), |page| {
        let (known, new): (Vec<_>, Vec<_>) = listed
            .iter()
            .partition(|entry| entry.outcome == Intake::Known);
        for entry in &new {
            render::log_entry(page, &entry.judged);
        }
        let verb = if args.sign {
            "Countersigned"
        } else {
            "Imported"
        };
        let mut line = format!("{verb} {}", text::count(new.len(), "new receipt"));
        if !known.is_empty() {
            line += &format!("; {} already here", known.len());
        }
        page.line(line + ".");
    });
    Ok(ExitCode::SUCCESS)
}
