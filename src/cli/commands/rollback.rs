//! `git receipt rollback`.

use crate::agent::rollback::{
    Plan, RollbackRequest, RollbackScope, RollbackSubject, RolledBack, rollback,
};
use crate::agent::session;
use crate::cli::exit::exit_code;
use crate::cli::render;
use crate::cli::terminal::Terminal;
use crate::model::error::{Error, Result};
use crate::model::verdict::Verdict;
use crate::ops::context::Context;
use serde_json::{Value, json};
use std::process::ExitCode;

const EXAMPLES: &str = "Examples:
  git receipt rollback 7c1e09a4b2d3 --dry-run
  git receipt rollback 7c1e09a4b2d3 --action 4
  git receipt rollback --session";

/// Put files back as they were before an agent's actions, or before a run
///
/// It changes all of the files or none, leaves the index and the commits alone, and can itself be
/// rolled back.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The id of a session, a run or a rollback, or its start
    #[arg(value_name = "RECEIPT")]
    name: Option<String>,
    /// Sign the turn of an agent that was interrupted, and undo that
    #[arg(long, value_name = "SESSION", conflicts_with = "name")]
    #[arg(num_args = 0..=1, default_missing_value = "")]
    open: Option<String>,
    /// Undo every turn of an agent's session, by its id or its start [default: the latest]
    #[arg(long, value_name = "ID", conflicts_with_all = ["name", "open", "action"])]
    #[arg(num_args = 0..=1, default_missing_value = "")]
    session: Option<String>,
    /// Only this action, as `git receipt show` numbers them
    #[arg(long, value_name = "N")]
    action: Option<u64>,
    /// Also undo the changes that no action accounts for
    #[arg(long, conflicts_with = "action")]
    all: bool,
    /// Say what would be done, and change nothing
    #[arg(short = 'n', long)]
    dry_run: bool,
}

pub fn run(args: &Args, context: &Context, terminal: &Terminal) -> Result<ExitCode> {
    if args.open.is_none() && args.session.is_none() {
        session::warn_of_open_turn(context);
    }
    let RolledBack { plan, applied } = rollback(context, &request(args)?)?;

    let verdict = Verdict::of(&plan.refusals);
    let report = json!({
        "verdict": verdict,
        "reasons": plan.refusals,
        "rollback_of": plan.of.receipt(),
        "dry_run": args.dry_run,
        "files": files(&plan),
        "not_undone": plan.not_undone,
        "receipt": applied.as_ref().map(|it| it.receipt.id()),
        "backup": applied.as_ref().and_then(|it| Some(it.backup.as_ref()?.to_string_lossy())),
    });
    terminal.report(&report, |page| {
        render::rollback(page, &plan, applied.as_ref())
    });
    Ok(exit_code(verdict))
}

fn request(args: &Args) -> Result<RollbackRequest> {
    let subject = match (&args.session, &args.open, &args.name) {
        (Some(id), _, _) => RollbackSubject::Session(id.clone()),
        (None, Some(session), _) => RollbackSubject::OpenTurn(session.clone()),
        (None, None, Some(name)) => RollbackSubject::Receipt(name.clone()),
        (None, None, None) => {
            return Err(Error::usage(
                "rollback needs a RECEIPT, --session or --open",
                "see `git receipt log`",
            ));
        }
    };
    let scope = match args.action {
        Some(sequence) => RollbackScope::Action(sequence),
        None if args.all => RollbackScope::All,
        None => RollbackScope::Actions,
    };
    Ok(RollbackRequest {
        subject,
        scope,
        dry_run: args.dry_run,
    })
}

/// A refused rollback changes no file, so it lists none.
fn files(plan: &Plan) -> Vec<Value> {
    if !plan.refusals.is_empty() {
        return Vec::new();
    }
    plan.steps
        .iter()
        .map(|step| json!({ "path": step.path, "change": render::step_verb(step) }))
        .collect()
}
