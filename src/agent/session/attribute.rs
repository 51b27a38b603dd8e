//! Decides which of the pending calls made an edit.

use super::pending_call::PendingCall;
use super::state::SessionState;
use crate::model::receipt::{Edit, Timestamp};

/// A call that has not reported its end within an hour is no longer taken to be running.
const CALL_LIFETIME_MS: i64 = 60 * 60 * 1000;

/// Gives `edit` to the call that named its file, else to a command, else to nobody. Among equals,
/// the last one gets it, and all of them are marked as overlapping.
pub(super) fn attribute(state: &mut SessionState, edit: Edit, now: Timestamp) {
    let (commands, file_tools): (Vec<_>, Vec<_>) = state
        .pending
        .iter_mut()
        .filter(|call| now.unix_millis() - call.since.unix_millis() < CALL_LIFETIME_MS)
        .partition(|call| call.is_command());

    let mut naming = Vec::new();
    for call in file_tools.into_iter().filter(|call| call.names(&edit.path)) {
        // A call that its agent has since followed with a command was probably refused.
        if commands.iter().any(|command| follows(command, call)) {
            call.changed_by_others.push(edit.path.clone());
        } else {
            naming.push(call);
        }
    }

    let is_named = !naming.is_empty();
    let mut candidates = if is_named { naming } else { commands };
    let Some(owner) = candidates.pop() else {
        state.unaccounted.push(edit);
        return;
    };

    for other in candidates {
        owner.overlapped = true;
        other.overlapped = true;
        if is_named {
            other.changed_by_others.push(edit.path.clone());
        }
    }
    if !is_named {
        state.presumed.push(edit.path.clone());
    }
    owner.measured_at.insert(edit.order, now.unix_millis());
    owner.edits.push(edit);
}

fn follows(later: &PendingCall, earlier: &PendingCall) -> bool {
    later.session == earlier.session && later.order > earlier.order
}
