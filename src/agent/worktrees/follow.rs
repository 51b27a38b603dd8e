//! Records a start or a call in each worktree that it concerns.

use super::named::named_worktrees;
use super::visits::{Use, Visits};
use crate::agent::protocols::EventKind;
use crate::agent::protocols::event::{Call, Reach};
use crate::agent::session::{Recording, track};
use crate::model::error::{OrLog, Result};
use crate::model::receipt::Actor;
use crate::ops::context::Context;
use crate::sys::git::Repo;
use std::path::PathBuf;

pub fn follow(context: &Context, actor: &Actor, event: EventKind) -> Result<()> {
    let call = match &event {
        EventKind::Before(call) | EventKind::After { call, .. } => Some(call),
        _ => None,
    };
    let can_write = call.is_some_and(|call| call.reach != Reach::None);
    let used = if can_write { Use::Ran } else { Use::Entered };
    let elsewhere = match call {
        Some(call) => other_worktrees(context, call)?,
        None => Vec::new(),
    };

    for root in &elsewhere {
        // The call's paths still start from where the agent stands.
        let there = Context::new(Repo::open(root)?, context.directory.clone(), context.sink);
        track_and_note(&there, actor, event.clone(), Recording::Always, used)?;
    }
    if elsewhere.is_empty() {
        track_and_note(context, actor, event, Recording::Always, used)
    } else {
        track_and_note(context, actor, event, Recording::IfItEdits, Use::Entered)
    }
}

fn other_worktrees(context: &Context, call: &Call) -> Result<Vec<PathBuf>> {
    let repo = &context.repo;
    if !repo.has_linked_worktrees() {
        return Ok(Vec::new());
    }
    let here = repo.root()?;
    let roots = repo.worktree_roots()?;
    let named = named_worktrees(call, &context.directory, &roots);
    Ok(named
        .into_iter()
        .filter(|root| *root != here)
        .cloned()
        .collect())
}

fn track_and_note(
    context: &Context,
    actor: &Actor,
    event: EventKind,
    recording: Recording,
    used: Use,
) -> Result<()> {
    let has_edited = track(context, actor, event, recording)?;
    let used = if has_edited { Use::Edited } else { used };
    Visits::note(context, actor, context.repo.root()?, used).or_log("note the agent's worktree");
    Ok(())
}
