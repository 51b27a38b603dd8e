//! `git receipt retract`.

use crate::cli::terminal::Terminal;
use crate::model::error::Result;
use crate::ops::context::Context;
use crate::ops::retract::retract;
use serde_json::json;
use std::process::ExitCode;

/// Sign that a failed run says nothing about the code
///
/// The run stays stored and stops counting. Your reason is printed with every verdict that it
/// affects. A retraction never stands in for a pass.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git receipt retract 3f9a51c --why 'the database was down'")]
pub struct Args {
    /// A run of yours, or a replay of one; with the `human` role, anyone's
    #[arg(value_name = "RECEIPT", required = true)]
    receipts: Vec<String>,

    /// Why it says nothing; this is published with the receipts
    #[arg(long, value_name = "TEXT")]
    why: String,
}

pub fn run(args: &Args, context: &Context, terminal: &Terminal) -> Result<ExitCode> {
    let retracted = retract(context, &args.receipts, &args.why)?;
    let runs: Vec<_> = retracted.iter().map(|it| it.run).collect();
    let receipts: Vec<_> = retracted.iter().map(|it| it.retraction).collect();
    terminal.report(
        &json!({ "retracted": runs, "receipts": receipts }),
        |page| {
            for one in &retracted {
                let done = if one.is_repeat {
                    "You had already retracted"
                } else {
                    "Retracted"
                };
                page.line(format!(
                    "{done} run {} · receipt {}",
                    one.run.short(),
                    one.retraction.short()
                ));
            }
            page.line("Others see it after your next `git push`, or `git receipt push`.");
        },
    );
    Ok(ExitCode::SUCCESS)
}
