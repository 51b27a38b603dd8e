//! Gathers what a turn did: its actions, and the changes that none of them accounts for.

use super::state::{Baseline, SessionState, Turn};
use super::tracker::Tracker;
use crate::model::error::Result;
use crate::model::receipt::{Action, Actor, Changes};
use crate::ops::context::Context;
use crate::storage::evidence::History;
use crate::storage::ledger::{Event, Ledger};
use crate::sys::git::Repo;

pub(super) fn history_of(repo: &Repo, state: &SessionState, turn: &Turn) -> History {
    History {
        actions: recorded_actions(repo, turn),
        changes: unaccounted_changes(state, turn.baseline.as_ref(), &turn.excused),
        whole: None,
    }
}

/// The history that `actor`'s open turn would have if it were signed now. It does what a stop does,
/// but only in memory: the state is not saved, and nothing goes into the ledger.
pub fn preview_turn(context: &Context, actor: &Actor) -> Result<History> {
    let mut tracker = Tracker::open(context, actor)?;
    let unfinished = tracker.abandon_calls();

    let mut actions = Vec::new();
    let mut baseline = None;
    let mut excused = Vec::new();
    if let Some(turn) = tracker.session().turn.take() {
        actions = recorded_actions(&context.repo, &turn);
        baseline = turn.baseline;
        excused = turn.excused;
    }
    // Recording the unfinished calls would give the turn a baseline, if it has none.
    if baseline.is_none() && !unfinished.is_empty() {
        baseline = tracker.new_baseline();
    }
    actions.extend(unfinished);

    tracker.locked.measure_without_snapshot()?;
    let changes = unaccounted_changes(&tracker.locked.state, baseline.as_ref(), &excused);
    Ok(History {
        actions,
        changes,
        whole: None,
    })
}

/// Oldest first.
fn recorded_actions(repo: &Repo, of: &Turn) -> Vec<Action> {
    let mut actions: Vec<Action> = Vec::new();
    for (digest, entry) in Ledger::of(repo).newest_first() {
        if digest == of.entry {
            break;
        }
        if let Event::Action {
            turn, mut action, ..
        } = entry.event
            && turn == of.entry
        {
            // An action with many edits has several entries. They are joined as they are read, newest
            // edit first, so that the edits are never held twice.
            action.edits.reverse();
            let is_part =
                |later: &mut Action| later.sequence == action.sequence && later.at == action.at;
            if let Some(mut later) = actions.pop_if(is_part) {
                later.edits.append(&mut action.edits);
                action.edits = later.edits;
            }
            actions.push(action);
        }
    }
    for action in &mut actions {
        action.edits.reverse();
    }
    actions.reverse();
    actions
}

fn unaccounted_changes(
    state: &SessionState,
    baseline: Option<&Baseline>,
    excused: &[u64],
) -> Changes {
    let Some(baseline) = baseline else {
        return Changes::default();
    };
    let edits = state
        .unaccounted
        .iter()
        .filter(|edit| baseline.answers_for(edit, excused));
    Changes {
        edits: edits.cloned().collect(),
        folders: baseline.untracked_folders.clone(),
    }
}
