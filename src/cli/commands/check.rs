//! `git receipt check`.
use crate::cli::exit::exit_code;
use crate::cli::render::{self, DIM, PLAIN};
use crate::cli::terminal::Terminal;
use crate::model::error::Result;
use crate::ops::check::check;
use crate::ops::context::Context;
use crate::ops::report::Report;
use std::process::ExitCode;

/// Judge the stored receipts; nothing is run
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
        git receipt check\n  \
        git receipt check origin/main..HEAD --policy origin/main")]
pub struct Args {
    /// A commit, or a range for every commit in it [default: the working tree]
    #[arg(value_name = "REV|RANGE")]
    revision: Option<String>,
    /// Judge by this revision's checks and signers, and do not trust your own key
    #[arg(long, value_name = "REV")]
    policy: Option<String>,
    /// Only this check [default: all that are required]
    #[arg(long, value_name = "NAME")]
    check: Vec<String>,
}

pub fn run(args: &Args, context: &Context, terminal: &Terminal) -> Result<ExitCode> {
    let context = &context.with_policy(args.policy.as_deref());
    let Report { summary, places } = check(context, args.revision.as_deref(), &args.check)?;
    let verdict = summary.overall.verdict();
    terminal.report(&summary, |page| {
        render::summary(page, &summary, &places);
        let policy = format!("policy: {}", summary.policy);
        if summary.checks.len() > 1 {
            page.styled(&[
                (render::verdict_style(verdict), verdict.name()),
                (PLAIN, " overall · "),
                (DIM, &policy),
            ]);
        } else {
            page.styled(&[(DIM, &policy)]);
        }
    });
    Ok(exit_code(verdict))
}
