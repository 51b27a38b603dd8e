//! Gathers what a turn did: its actions, and the changes that none of them accounts for.

use super::state::{SessionState, Turn};
use crate::model::receipt::{Action, Changes};
use crate::storage::evidence::History;
use crate::storage::ledger::{Event, Ledger};
use crate::sys::git::Repo;

pub(super) fn history_of(repo: &Repo, state: &SessionState, turn: &Turn) -> History {
    History {
        actions: recorded_actions(repo, turn),
        changes: unaccounted_changes(state, turn),
        whole: None,
    }
}

/// Oldest first.
fn recorded_actions(repo: &Repo, of: &Turn) -> Vec<Action> {
    let mut actions = Vec::new();
    for (digest, entry) in Ledger::of(repo).newest_first() {
        if digest == of.entry {
            break;
        }
        if let Event::Action { turn, action, .. } = entry.event
            && turn == of.entry
        {
            actions.push(action);
        }
    }
    actions.reverse();
    actions
}

fn unaccounted_changes(state: &SessionState, turn: &Turn) -> Changes {
    let Some(baseline) = &turn.baseline else {
        return Changes::default();
    };
    let edits = state
        .unaccounted
        .iter()
        .filter(|edit| turn.answers_for(edit));
    Changes {
        edits: edits.cloned().collect(),
        folders: baseline.untracked_folders.clone(),
    }
}
