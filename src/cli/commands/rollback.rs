use crate::agent::rollback::{Plan, Scope};
use crate::agent::session::{self, Stopped, TurnEnd};
use crate::cli::{Terminal, exit_code, render};
use crate::model::error::{Error, Result};
use crate::model::receipt::{SessionStatus, Signed};
use crate::model::verdict::{Standing, Verdict};
use crate::ops::lookup::{Named, find_named};
use crate::ops::run::Runner;
use crate::storage::receipts::Store;
use crate::sys::git::Repo;
use crate::sys::process::Sink;
use crate::trust::Authority;
use serde_json::json;
use std::process::ExitCode;

/// Put files back as they were before an agent's actions, or before a run
///
/// It changes all of the files or none, leaves the index and the commits alone, and can itself be rolled back.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  git receipt rollback 7c1e09a4b2d3 --dry-run\n  git receipt rollback 7c1e09a4b2d3 --action 4"
)]
pub struct Args {
    /// The id of a session, a run or a rollback, or its start
    #[arg(value_name = "RECEIPT")]
    name: Option<String>,
    /// Sign the turn of an agent that was interrupted, and undo that
    #[arg(long, value_name = "SESSION", num_args = 0..=1, default_missing_value = "", conflicts_with = "name")]
    open: Option<String>,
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

pub fn run(args: &Args, terminal: &Terminal) -> Result<ExitCode> {
    let repo = &Repo::discover()?;
    let signed = match &args.open {
        Some(session) => sign_open_turn(repo, session, args.dry_run, terminal)?,
        None => {
            session::open_turn_notice(repo)
                .iter()
                .for_each(|notice| terminal.warn(notice));
            named(repo, args.name.as_deref())?
        }
    };
    ensure_trusted(repo, &signed)?;
    let scope = args.action.map_or(
        if args.all { Scope::All } else { Scope::Actions },
        Scope::Action,
    );
    let mut plan = Plan::make(repo, &signed, scope, terminal)?;
    let is_due = plan.refusals.is_empty() && !plan.steps.is_empty() && !args.dry_run;
    let receipt = is_due
        .then(|| plan.apply(&Runner::new(repo, terminal).recorder()?))
        .transpose()?;

    let verdict = Verdict::of(&plan.refusals);
    let steps = plan.steps.iter().filter(|_| plan.refusals.is_empty());
    let files: Vec<_> = steps
        .map(|step| json!({ "path": step.path, "change": if step.after.is_some() { "restore" } else { "remove" } }))
        .collect();
    let report = json!({
        "verdict": verdict,
        "reasons": plan.refusals,
        "rollback_of": plan.of,
        "dry_run": args.dry_run,
        "files": files,
        "not_undone": plan.lasting,
        "receipt": receipt.as_ref().map(Signed::id),
    });
    terminal.report(&report, |page| {
        render::rollback(page, &plan, receipt.as_ref())
    });
    Ok(exit_code(verdict))
}

fn named(repo: &Repo, name: Option<&str>) -> Result<Signed> {
    let name = name.ok_or_else(|| {
        Error::usage(
            "rollback needs a RECEIPT, or --open",
            "see `git receipt log`",
        )
    })?;
    let Named::Receipt(signed) = find_named(repo, &Store::open(repo)?, name)? else {
        let message = format!("`{name}` is a commit, and rollback takes a receipt");
        return Err(Error::usage(
            message,
            "see `git receipt log`; `git revert` undoes a commit",
        ));
    };
    Ok(Signed::clone(&signed))
}

fn sign_open_turn(
    repo: &Repo,
    session: &str,
    dry_run: bool,
    terminal: &Terminal,
) -> Result<Signed> {
    let (actor, runner) = (
        session::open_turn(repo, session)?,
        Runner::new(repo, terminal),
    );
    let rules = crate::trust::config::definitions(repo, None)
        .ok()
        .flatten()
        .unwrap_or_default()
        .agent;
    let ending = TurnEnd {
        reported: Some(SessionStatus::Partial),
        continues: dry_run,
        ..TurnEnd::default()
    };
    let recorder = runner.recorder()?;
    Stopped::measure(repo, &actor, &rules, terminal)?.sign(&recorder, &rules, ending)
}

/// A receipt says which bytes to write where, so not just anyone's will do.
fn ensure_trusted(repo: &Repo, signed: &Signed) -> Result<()> {
    // One's own receipts need no policy: breaking that file may be the very thing to undo.
    let is_own = crate::trust::config::key_file(Some(repo))?
        .public()
        .is_some_and(|key| key == signed.line.key);
    let doubt = match signed.unknown_format() {
        Some(unknown) => format!("it has {unknown}, which needs a newer git-receipt"),
        None if is_own
            && crate::trust::signing::verify(signed) == crate::trust::signing::Signature::Good =>
        {
            return Ok(());
        }
        None => match Authority::resolve(repo, None)?
            .current()?
            .map(|trust| trust.standing(signed))
        {
            Ok(Standing::Refused(reason)) | Err(reason) => reason.detail,
            Ok(_) => return Ok(()),
        },
    };
    let message = format!(
        "receipt {} cannot be relied on: {doubt}",
        signed.id().short()
    );
    Err(Error::usage(
        message,
        "roll it back where it was made, or trust its key with `git receipt key trust`",
    ))
}
