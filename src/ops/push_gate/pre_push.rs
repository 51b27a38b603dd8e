//! The client's side of a push: it judges the tips, and sends the receipts along.

use super::allow_or_refuse::{PushDecision, judge_push};
use super::already_published::excuse_copies;
use super::detect_dry_run::is_dry_run;
use super::idle_settings::warn_of_idle_settings;
use super::new_default_branch::warn_of_new_default_branch;
use super::protection::is_protected;
use super::send_along::{send_along, sharing_destinations};
use super::updates::{Destination, RefUpdate};
use crate::model::error::{OrLog, Result};
use crate::model::policy::FILE_NAME;
use crate::ops::check::Judge;
use crate::ops::context::Context;
use crate::ops::sync::{Remote, Transfer};
use crate::sys::git::Repo;
use crate::trust::config;
use std::sync::Arc;

#[derive(Default)]
pub struct Outgoing {
    pub decisions: Vec<PushDecision>,
    /// The receipts that went along. None do with a push that is refused.
    pub transfers: Vec<Transfer>,
}

pub fn pre_push(context: &Context, to: &Destination, updates: &[RefUpdate]) -> Result<Outgoing> {
    if !needs_gate(&context.repo, updates) {
        return Ok(Outgoing::default());
    }
    let decisions = judge_outgoing(context, to, updates)?;
    let transfers = if decisions.iter().any(PushDecision::refuses) {
        Vec::new()
    } else {
        send_along(context, to, updates)
    };
    Ok(Outgoing {
        decisions,
        transfers,
    })
}

/// Not a dry run, and not a push of deletions alone.
fn needs_gate(repo: &Repo, updates: &[RefUpdate]) -> bool {
    // A shared hooks folder also serves repositories that have nothing to do with receipts.
    let uses_receipts = repo.setting("receipt.remote").is_some()
        || repo.root().is_ok_and(|root| root.join(FILE_NAME).exists());
    let has_code = updates.iter().any(|update| update.pushed().is_some());
    uses_receipts && (updates.is_empty() || has_code) && !is_dry_run()
}

fn judge_outgoing(
    context: &Context,
    to: &Destination,
    updates: &[RefUpdate],
) -> Result<Vec<PushDecision>> {
    if updates.is_empty() {
        return Ok(Vec::new());
    }
    let repo = &context.repo;
    let default = find_default_branch(context);
    warn_of_new_default_branch(context, to, updates);
    let store = context.store()?;
    let decisions = context.authority().and_then(|authority| {
        warn_of_idle_settings(context, &authority, updates);
        let judge_by = |store| -> Result<_> {
            let judge = Judge::by(context, store, Arc::clone(&authority));
            let mut decisions = judge_push(&judge, updates)?;
            excuse_copies(context, to, updates, &mut decisions);
            Ok(decisions)
        };
        let decisions = judge_by(store)?;
        if decisions.iter().any(PushDecision::refuses) && fetch_new_receipts(context, to) {
            return judge_by(context.store()?);
        }
        Ok(decisions)
    });

    let has_protected_ref = || {
        updates
            .iter()
            .filter_map(RefUpdate::pushed)
            .any(|(pushed, id)| {
                let commit = repo
                    .tagged_commit(id)
                    .or_log("read what is pushed")
                    .flatten();
                is_protected(repo, None, default.as_deref(), &pushed, commit)
            })
    };
    match decisions {
        Err(cause) if !has_protected_ref() => {
            context
                .sink
                .warn(&format!("this push was not checked: {cause}"));
            Ok(Vec::new())
        }
        decisions => decisions,
    }
}

/// Says whether any came. A teammate may have pushed the waiver, retraction or replica that is missing.
fn fetch_new_receipts(context: &Context, to: &Destination) -> bool {
    let Some((_, destinations)) = sharing_destinations(context, to) else {
        return false;
    };
    let transfers = destinations
        .iter()
        .filter_map(|remote| remote.fetch().or_log("fetch receipts"));
    transfers.map(|transfer| transfer.receipts).sum::<usize>() > 0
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
