//! The client's side of a push: whether it is ours to judge, the verdicts, and sending the receipts along.

use super::decision::judge_push;
use super::{Decision, RefUpdate};
use crate::model::error::{OrLog, Result};
use crate::model::ids::ObjectId;
use crate::model::policy::{FILE_NAME, Policy};
use crate::ops::check::Judge;
use crate::ops::context::Context;
use crate::ops::sync::{Remote, Transfer};
use crate::sys::git::Repo;
use crate::sys::platform;
use crate::trust::config;

/// The most commits of one push that get their notes filled in.
const MAX_ANNOTATED: &str = "--max-count=1000";

#[derive(Default)]
pub struct Outgoing {
    pub decisions: Vec<Decision>,
    /// The receipts that went along. None do with a push that is refused.
    pub transfers: Vec<Transfer>,
}

pub fn pre_push(context: &Context, remote: &str, updates: &[RefUpdate]) -> Result<Outgoing> {
    if !concerns_us(&context.repo, updates) {
        return Ok(Outgoing::default());
    }
    let decisions = judge_outgoing(context, updates)?;
    let transfers = if decisions.iter().any(Decision::refuses) {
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
fn concerns_us(repo: &Repo, updates: &[RefUpdate]) -> bool {
    // A shared hooks folder also serves repositories that have nothing to do with receipts.
    let uses_receipts = repo.setting("receipt.remote").is_some()
        || repo.root().is_ok_and(|root| root.join(FILE_NAME).exists());
    uses_receipts
        && (updates.is_empty() || updates.iter().any(|update| update.branch_tip().is_some()))
        && !is_dry_run()
}

fn judge_outgoing(context: &Context, updates: &[RefUpdate]) -> Result<Vec<Decision>> {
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
    let is_at_stake =
        tips.any(|(branch, _)| Policy::default().protects(branch, default.as_deref()));
    match decisions {
        Err(cause) if !is_at_stake => {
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
    if known().is_none()
        && repo
            .refs_under(&format!("refs/remotes/{remote}/"))
            .is_ok_and(|refs| !refs.is_empty())
    {
        Remote::new(context, &remote)
            .learn_default_branch()
            .or_log("learn the default branch");
    }
    known()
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

/// Git tells pre-push nothing of `--dry-run`: it shows only in the arguments of the `git push` above us.
fn is_dry_run() -> bool {
    let ancestors = std::iter::successors(
        platform::process_info(platform::parent_id()),
        |(_, parent)| platform::process_info(*parent),
    );
    let push_arguments = ancestors.take(12).find_map(|(arguments, _)| {
        let is_git = arguments.first()?.rsplit('/').next() == Some("git");
        arguments
            .iter()
            .position(|word| word == "push")
            .filter(|_| is_git)
            .map(|position| arguments[position + 1..].to_vec())
    });
    let mut words = push_arguments
        .iter()
        .flatten()
        .map(String::as_str)
        .take_while(|word| *word != "--");
    let mut dry_run = false;
    while let Some(word) = words.next() {
        match word {
            "-o" | "--push-option" | "--repo" | "--receive-pack" | "--exec" => drop(words.next()),
            _ if word.starts_with("--no-dr") => dry_run = false,
            _ if word.starts_with("--") => {
                dry_run |= word.len() > 3 && "--dry-run".starts_with(word)
            }
            _ => {
                dry_run |= word.strip_prefix('-').is_some_and(|flags| {
                    flags
                        .split('o')
                        .next()
                        .is_some_and(|flags| flags.contains('n'))
                })
            }
        }
    }
    dry_run
}
