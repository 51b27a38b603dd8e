//! `git receipt check`.
use crate::agent::whole_session::WholeSession;
use crate::cli::exit::exit_code;
use crate::cli::render::{self, DIM, PLAIN};
use crate::cli::terminal::Terminal;
use crate::model::error::Result;
use crate::model::receipt::{Signed, Timestamp};
use crate::ops::check::check;
use crate::ops::context::Context;
use crate::ops::report::Report;
use serde_json::json;
use std::process::ExitCode;

/// Say whether these files have passed, from the stored receipts; nothing is run
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
        git receipt check\n  \
        git receipt check origin/main..HEAD --policy origin/main\n  \
        git receipt check --session")]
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
    /// Judge an agent's last message in this session [default: the latest session]
    #[arg(long, value_name = "ID", num_args = 0..=1, default_missing_value = "")]
    #[arg(conflicts_with_all = ["revision", "check"])]
    session: Option<String>,
}

pub fn run(args: &Args, context: &Context, terminal: &Terminal) -> Result<ExitCode> {
    let context = &context.with_policy(args.policy.as_deref());
    if let Some(id) = &args.session {
        return Ok(check_session(&WholeSession::find(context, id)?, terminal));
    }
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

fn check_session(session: &WholeSession, terminal: &Terminal) -> ExitCode {
    let overall = session.verdict();
    let last = session.turns.last().map(|turn| &turn.judged.signed);
    let mut report = json!(overall);
    report["session"] = json!(session.id);
    report["receipt"] = json!(last.map(Signed::id));
    terminal.report(&report, |page| {
        page.verdict(overall.verdict(), "session", &session.id);
        if let Some(signed) = last {
            let finished = signed.receipt.finished_at.map(Timestamp::brief);
            page.aside(format!(
                "receipt {} · {}",
                signed.id().short(),
                finished.unwrap_or_default()
            ));
        }
        page.grounds(overall.reasons(), &[]);
    });
    exit_code(overall.verdict())
}
