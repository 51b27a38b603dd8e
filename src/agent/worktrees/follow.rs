//! Records a start or a call in each worktree that it concerns.

use super::named::{tested_and_removed, worktrees_used};
use super::visits::{Use, Visit, Visits};
use crate::agent::protocols::EventKind;
use crate::agent::protocols::event::Call;
use crate::agent::session::{Recording, track};
use crate::model::error::{OrLog, Result};
use crate::model::receipt::Actor;
use crate::ops::context::Context;
use crate::sys::git::Repo;
use std::collections::BTreeMap;
use std::path::PathBuf;

pub fn follow(context: &Context, actor: &Actor, event: EventKind) -> Result<()> {
    let here = context.repo.root()?.to_owned();
    let mut uses = match &event {
        EventKind::Before(call) | EventKind::After { call, .. } => uses_of(context, call)?,
        _ => BTreeMap::new(),
    };
    let is_aimed_elsewhere = uses
        .iter()
        .any(|(root, used)| *root != here && *used > Use::Entered);
    uses.entry(here.clone()).or_default();

    let mut visits = Vec::new();
    for (root, used) in uses {
        let has_action = used > Use::Entered || (root == here && !is_aimed_elsewhere);
        let recording = if has_action {
            Recording::Always
        } else {
            Recording::IfItEdits
        };
        let edited = if root == here {
            track(context, actor, event.clone(), recording)?
        } else {
            // The call's paths still start from where the agent stands.
            let there = Context::new(Repo::open(&root)?, context.directory.clone(), context.sink);
            track(&there, actor, event.clone(), recording)?
        };
        visits.push((root, Visit { used, edited }));
    }
    if let EventKind::Before(call) | EventKind::After { call, .. } = &event
        && let Some(removed) = tested_and_removed(call, &context.directory)
    {
        // What was done there can no longer be measured, so it is taken to hold the work.
        for (_, visit) in &mut visits {
            visit.used = visit.used.min(Use::Ran);
        }
        visits.push((
            removed,
            Visit {
                used: Use::Tested,
                edited: true,
            },
        ));
    }
    Visits::note(context, actor, &visits).or_log("note the agent's worktrees");
    Ok(())
}

fn uses_of(context: &Context, call: &Call) -> Result<BTreeMap<PathBuf, Use>> {
    let repo = &context.repo;
    // The turn may yet add a worktree, so what it does in the only one is noted too.
    let roots = if repo.has_linked_worktrees() {
        repo.worktree_roots()?
    } else {
        vec![repo.root()?.to_owned()]
    };
    let uses = worktrees_used(call, &context.directory, &roots);
    Ok(uses
        .into_iter()
        .map(|(root, used)| (root.clone(), used))
        .collect())
}
