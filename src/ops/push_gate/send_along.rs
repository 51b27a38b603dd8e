//! Sends receipts to where a push of code goes.

use super::updates::{Destination, RefUpdate};
use crate::model::error::OrLog;
use crate::model::failure_kind::FailureKind;
use crate::model::ids::ObjectId;
use crate::ops::context::Context;
use crate::ops::sync::{Remote, Transfer};
use crate::storage::receipts::NotesRef;
use crate::sys::git::Repo;
use crate::trust::config;

/// The most commits of one push that get their notes filled in.
const MAX_ANNOTATED: &str = "--max-count=1000";

/// Trouble here never stops the push of the code.
pub fn send_along(context: &Context, to: &Destination, updates: &[RefUpdate]) -> Vec<Transfer> {
    // A push that names the receipt refs itself, as --mirror does, would be overtaken by ours.
    if updates
        .iter()
        .any(|update| update.name.starts_with("refs/receipts/"))
    {
        return Vec::new();
    }
    let Some((remote, destinations)) = sharing_destinations(context, to) else {
        if !updates.is_empty() {
            say_why_not(context, to);
        }
        return Vec::new();
    };

    let commits = outgoing_commits(&context.repo, &remote, updates);
    let mut transfers = Vec::new();
    for destination in destinations {
        match destination.push_if_due(&commits) {
            Ok(transfer) => transfers.push(transfer),
            Err(cause) if cause.is(FailureKind::RefRejected) => context.sink.warn(&format!(
                "{cause}; the receipts are kept, and `git receipt push` tries again; `git receipt doctor` says what else can be done"
            )),
            Err(cause) => context.sink.warn(&format!(
                "{cause}; the receipts are kept, and `git receipt push` tries again"
            )),
        }
    }
    transfers
}

/// The entry of git config `receipt.remote` that the push is for, and where its receipts go.
pub fn sharing_destinations<'c>(
    context: &'c Context,
    to: &Destination,
) -> Option<(String, Vec<Remote<'c>>)> {
    let (name, destinations) = destinations_of_code(context, to)?;
    if config::repository_instead_of(&context.repo, &name).is_none() {
        return Some((name, destinations));
    }
    let destinations = Remote::new(context, &name).for_receipts().destinations();
    Some((name, destinations))
}

fn destinations_of_code<'c>(
    context: &'c Context,
    to: &Destination,
) -> Option<(String, Vec<Remote<'c>>)> {
    let sharing = config::receipt_remotes(&context.repo);
    if sharing.contains(&to.remote) {
        let remote = Remote::new(context, &to.remote);
        let destinations = match &to.url {
            Some(url) => vec![remote.destination(url)],
            None => remote.destinations(),
        };
        return Some((to.remote.clone(), destinations));
    }
    let url = to.url.as_deref()?;
    sharing.into_iter().find_map(|name| {
        let destination = Remote::new(context, &name).destination_by_address(url)?;
        Some((name, vec![destination]))
    })
}

/// Receipts cannot be taken back, so they go to no remote that the user has not listed.
fn say_why_not(context: &Context, to: &Destination) {
    let repo = &context.repo;
    if repo.tip(NotesRef::Store.local()).is_none() {
        return;
    }
    if to.remote.is_empty() {
        return context.sink.warn(
            "no receipts were sent, since the hook does not pass its arguments on: git receipt push",
        );
    }
    let name = Remote::new(context, &to.remote).name();
    // The first entry holds the policy, and `init` knows which remote that should be.
    let cure = if config::receipt_remotes(repo).is_empty() {
        "git receipt init".to_owned()
    } else {
        shell_words::join(["git", "config", "--add", "receipt.remote", &name])
    };
    context.sink.warn(&format!(
        "no receipts were sent to {name}, since git config receipt.remote does not list it: {cure}"
    ));
}

fn outgoing_commits(repo: &Repo, remote: &str, updates: &[RefUpdate]) -> Vec<ObjectId> {
    if updates.is_empty() {
        return Vec::new();
    }
    let mut range: Vec<String> = updates
        .iter()
        .filter_map(RefUpdate::pushed)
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
