//! `git receipt accept`.
use crate::cli::terminal::Terminal;
use crate::model::error::Result;
use crate::model::verdict::Code;
use crate::ops::accept::{self, Accepted};
use crate::ops::context::Context;
use serde_json::json;
use std::process::ExitCode;

/// Sign, as a person, that you accept these files or excuse a gap in their evidence
///
/// It takes a key with the `human` role in the policy, and holds for exactly this tree.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
        git receipt accept\n  \
        git receipt accept feature --check test --waive check-changed")]
pub struct Args {
    /// [default: the working tree]
    #[arg(value_name = "REV")]
    revision: Option<String>,
    /// Excuse this PARTIAL reason, in place of accepting the work
    #[arg(long, value_name = "CODE", value_parser = Code::gap_named)]
    waive: Vec<Code>,
    /// The check that the waiver is for [default: each that has that reason]
    #[arg(long, value_name = "NAME", requires = "waive")]
    check: Vec<String>,
    /// What you accept, or why the gap is excused
    #[arg(long, value_name = "TEXT")]
    claim: Option<String>,
}

pub fn run(args: &Args, context: &Context, terminal: &Terminal) -> Result<ExitCode> {
    let request = accept::AcceptRequest {
        revision: args.revision.clone(),
        waive: args.waive.clone(),
        checks: args.check.clone(),
        claim: args.claim.clone(),
    };
    let Accepted { tree, receipts } = accept::accept(context, &request)?;
    let ids: Vec<_> = receipts.iter().map(|signed| signed.id()).collect();
    terminal.report(
        &json!({ "tree": tree.to_string(), "receipts": ids }),
        |page| {
            let waived: Vec<&str> = args.waive.iter().map(|code| code.name()).collect();
            for signed in &receipts {
                let what = match &signed.receipt.check {
                    Some(check) => format!("Waived {} for {check} on", waived.join(", ")),
                    None => "Accepted".to_owned(),
                };
                page.line(format!(
                    "{what} tree {} · receipt {}",
                    tree.short(),
                    signed.id().short()
                ));
            }
        },
    );
    Ok(ExitCode::SUCCESS)
}
