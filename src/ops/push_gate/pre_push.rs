//! The client's side of a push: whether it is ours to judge, the verdicts, and sending the receipts along.

use super::{Decision, RefUpdate, judge_push};
use crate::model::error::Result;
use crate::model::policy::{FILE_NAME, Policy};
use crate::ops::check::Judge;
use crate::ops::sync::{Remote, Transfer};
use crate::storage::receipts::Store;
use crate::sys::git::Repo;
use crate::sys::platform;
use crate::sys::process::Sink;
use crate::trust::{Authority, config};

/// The most commits of one push that get their notes filled in.
const MAX_ANNOTATED: &str = "--max-count=1000";

/// Not a dry run, and not a push of tags or deletions alone.
pub fn concerns_us(repo: &Repo, updates: &[RefUpdate]) -> bool {
    // A shared hooks folder also serves repositories that have nothing to do with receipts.
    let uses_receipts = repo.setting("receipt.remote").is_some()
        || repo.root().is_ok_and(|root| root.join(FILE_NAME).exists());
    uses_receipts
        && (updates.is_empty() || updates.iter().any(|update| update.branch_tip().is_some()))
        && !is_dry_run()
}

pub fn judge_outgoing(
    repo: &Repo,
    updates: &[RefUpdate],
    sink: &dyn Sink,
) -> Result<Vec<Decision>> {
    if updates.is_empty() {
        return Ok(Vec::new());
    }
    let default_branch =
        |remote: &String| config::default_branch(repo, remote).map(|(branch, _)| branch);
    let remote = config::default_remote(repo);
    let has_branches = |remote: &&String| {
        repo.refs_under(&format!("refs/remotes/{remote}/"))
            .is_ok_and(|refs| !refs.is_empty())
    };
    if let Some(remote) = remote
        .as_ref()
        .filter(|remote| default_branch(remote).is_none())
        .filter(has_branches)
    {
        let _ = Remote::new(repo, remote).learn_default_branch();
    }
    let store = Store::open(repo)?;
    let decisions = Authority::resolve(repo, None)
        .and_then(|authority| judge_push(&Judge::new(repo, &store, &authority), updates));
    // Someone else's mistake in the policy must not stop work on other branches.
    let default = remote.as_ref().and_then(default_branch);
    let is_at_stake = updates
        .iter()
        .filter_map(RefUpdate::branch_tip)
        .any(|(branch, _)| Policy::default().protects(branch, default.as_deref()));
    decisions.or_else(|cause| {
        if is_at_stake {
            return Err(cause);
        }
        sink.warn(&format!("this push was not checked: {cause}"));
        Ok(Vec::new())
    })
}

/// Trouble here never stops the push of the code.
pub fn send_along(
    repo: &Repo,
    remote: &str,
    updates: &[RefUpdate],
    sink: &dyn Sink,
) -> Vec<Transfer> {
    // A push that names the receipt refs itself, as --mirror does, would be overtaken by ours.
    if !config::receipt_remotes(repo)
        .iter()
        .any(|name| name == remote)
        || updates
            .iter()
            .any(|update| update.name.starts_with("refs/receipts/"))
    {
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
    let commits = if updates.is_empty() {
        Vec::new()
    } else {
        repo.list_commits(&range).unwrap_or_default()
    };
    let send = |destination: &Remote| {
        let sent = destination.push_if_due(&commits);
        sent.inspect_err(|cause| {
            sink.warn(&format!(
                "{cause}; the receipts are kept, and `git receipt push` tries again"
            ))
        })
        .ok()
    };
    Remote::new(repo, remote)
        .destinations()
        .iter()
        .filter_map(send)
        .collect()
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
