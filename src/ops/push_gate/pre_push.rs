//! The client's side of a push: it judges the tips, and sends the receipts along.

use super::allow_or_refuse::{PushDecision, RefUpdate, judge_push};
use super::dry_run::is_dry_run;
use crate::model::error::{OrLog, Result};
use crate::model::ids::ObjectId;
use crate::model::policy::{FILE_NAME, Policy};
use crate::ops::check::Judge;
use crate::ops::context::Context;
use crate::ops::sync::{Remote, Transfer};
use crate::sys::git::Repo;

use crate::trust::config;

/// The most commits of one push that get their notes filled in.
const MAX_ANNOTATED: &str = "--max-count=1000";

#[derive(Default)]
pub struct Outgoing {
    pub decisions: Vec<PushDecision>,
    /// The receipts that went along. None do with a push that is refused.
    pub transfers: Vec<Transfer>,
}

pub fn pre_push(context: &Context, remote: &str, updates: &[RefUpdate]) -> Result<Outgoing> {
    if !needs_gate(&context.repo, updates) {
        return Ok(Outgoing::default());
    }
    let decisions = judge_outgoing(context, updates)?;
    let transfers = if decisions.iter().any(PushDecision::refuses) {
        Vec::new()
    } else {
        send_along(context, remote, updates)
    };
    Ok(Outgoing {
        decisions,
        transfers,
    })
}

/// Not a dry run, and not a push of tags or deletions alone.
fn needs_gate(repo: &Repo, updates: &[RefUpdate]) -> bool {
    // A shared hooks folder also serves repositories that have nothing to do with receipts.
    let uses_receipts = repo.setting("receipt.remote").is_some()
        || repo.root().is_ok_and(|root| root.join(FILE_NAME).exists());
    let has_branch = updates.iter().any(|update| update.branch_tip().is_some());
    uses_receipts && (updates.is_empty() || has_branch) && !is_dry_run()
}

fn judge_outgoing(context: &Context, updates: &[RefUpdate]) -> Result<Vec<PushDecision>> {
    if updates.is_empty() {
        return Ok(Vec::new());
    }
    let default = find_default_branch(context);
    let store = context.store()?;
    let decisions = context
        .authority()
        .and_then(|authority| judge_push(&Judge::by(context, store, authority), updates));

    // Someone else's mistake in the policy must not stop work on other branches.
    let mut tips = updates.iter().filter_map(RefUpdate::branch_tip);
    let has_protected_branch =
        tips.any(|(branch, _)| Policy::default().protects(branch, default.as_deref()));
    match decisions {
        Err(cause) if !has_protected_branch => {
            context
                .sink
                .warn(&format!("this push was not checked: {cause}"));
            Ok(Vec::new())
        }
        decisions => decisions,
    }
}

/// Asks the remote, if this clone has fetched from it and still does not know.
fn find_default_branch(context: &Context) -> Option<String> {
    let repo = &context.repo;
    let remote = config::default_remote(repo)?;
    let known = || config::default_branch(repo, &remote).map(|(branch, _)| branch);
    if known().is_none() && has_fetched_from(repo, &remote) {
        Remote::new(context, &remote)
            .learn_default_branch()
            .or_log("learn the default branch");
    }
    known()
}

fn has_fetched_from(repo: &Repo, remote: &str) -> bool {
    repo.refs_under(&format!("refs/remotes/{remote}/"))
        .or_log("list the fetched branches")
        .is_some_and(|refs| !refs.is_empty())
}

/// Trouble here never stops the push of the code.
fn send_along(context: &Context, remote: &str, updates: &[RefUpdate]) -> Vec<Transfer> {
    let repo = &context.repo;
    let shares_receipts = config::receipt_remotes(repo)
        .iter()
        .any(|name| name == remote);
    // A push that names the receipt refs itself, as --mirror does, would be overtaken by ours.
    let pushes_them_itself = updates
        .iter()
        .any(|update| update.name.starts_with("refs/receipts/"));
    if !shares_receipts || pushes_them_itself {
        return Vec::new();
    }

    let commits = outgoing_commits(repo, remote, updates);
    let mut transfers = Vec::new();
    for destination in Remote::new(context, remote).destinations() {
        match destination.push_if_due(&commits) {
            Ok(transfer) => transfers.push(transfer),
            Err(cause) => context.sink.warn(&format!(
                "{cause}; the receipts are kept, and `git receipt push` tries again"
            )),
        }
    }
    transfers
}

fn outgoing_commits(repo: &Repo, remote: &str, updates: &[RefUpdate]) -> Vec<ObjectId> {
    if updates.is_empty() {
        return Vec::new();
    }
    let mut range: Vec<String> = updates
        .iter()
        .filter_map(RefUpdate::branch_tip)
        .map(|(_, tip)| tip.to_string())
        .collect();
    range.extend([
        MAX_ANNOTATED.to_owned(),
        "--not".to_owned(),
        format!("--remotes={remote}"),
    ]);
    repo.list_commits(&range)
        .or_log("list the commits of the push")
        .unwrap_or_default()
}
