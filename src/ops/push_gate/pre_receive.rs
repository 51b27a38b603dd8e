//! The server's side of a push: no receipt may be lost, and a protected tip must be proven.

use super::allow_or_refuse::{PushDecision, judge_push};
use super::idle_settings::warn_of_idle_settings;
use super::updates::RefUpdate;
use crate::model::error::Result;
use crate::model::receipt::Digest;
use crate::ops::check::Judge;
use crate::ops::context::Context;
use crate::storage::receipts::{NotesRef, Store, Walk};
use crate::sys::git::Repo;
use crate::trust::{Authority, require_default_branch};
use std::collections::BTreeSet;
use std::sync::Arc;

pub enum Reception {
    /// Accepting the push would remove these receipts.
    WouldRemove(BTreeSet<Digest>),
    /// On the protected branches and tags.
    Judged(Vec<PushDecision>),
}

pub fn pre_receive(context: &Context, mut updates: Vec<RefUpdate>) -> Result<Reception> {
    let repo = &context.repo;
    // A push to a symbolic ref moves the ref behind it.
    for update in &mut updates {
        update.name = repo.final_name(&update.name);
    }
    let removed = removed_receipts(repo, &updates)?;
    if !removed.is_empty() {
        return Ok(Reception::WouldRemove(removed));
    }
    // With every branch deleted, the next push would bring its own policy.
    let is_of_branch = |update: &RefUpdate| update.name.starts_with("refs/heads/");
    if updates.iter().any(is_of_branch) && repo.setting("receipt.policy").is_none() {
        require_default_branch(repo)?;
    }
    if updates.iter().all(|update| update.pushed().is_none()) {
        return Ok(Reception::Judged(Vec::new()));
    }

    let incoming = updates
        .iter()
        .filter(|it| NotesRef::is_store(&it.name))
        .filter_map(|it| it.new);
    let store = Arc::new(Store::at(
        repo,
        NotesRef::Store.on_server(repo)?.into_iter().chain(incoming),
    ));
    let authority = Arc::new(Authority::of_server(repo)?);
    warn_of_idle_settings(context, &authority, &updates);
    let judge = Judge::by(context, store, authority);
    let mut decisions = judge_push(&judge, &updates)?;
    decisions.retain(|decision| decision.protected);
    Ok(Reception::Judged(decisions))
}

/// The receipts that a server would lose by accepting `updates`.
fn removed_receipts(repo: &Repo, updates: &[RefUpdate]) -> Result<BTreeSet<Digest>> {
    let of_store: Vec<&RefUpdate> = updates
        .iter()
        .filter(|it| NotesRef::is_store(&it.name))
        .collect();
    let main = NotesRef::Store.local();
    let main_afterwards = match of_store.iter().find(|it| it.name == main) {
        Some(update) => update.new,
        None => repo.tip(main),
    };

    let mut removed = BTreeSet::new();
    for update in of_store {
        // A waiting ref may go once the main one has its receipts. Git may yet refuse a move of the
        // main one in the same push, so it must have had them before too.
        let mut keepers = vec![main_afterwards];
        if update.name != main {
            keepers.push(repo.tip(main));
        }
        for keeper in keepers {
            let kept = Store::at(repo, keeper);
            removed.extend(Store::at(repo, update.old).missing_from(&kept, Walk::Exhaustive)?);
        }
    }
    Ok(removed)
}
