//! Handles the end of a call: measures its edits, takes away those of others, and makes its action.

use super::pending_call::{CallOutcome, PendingCall};
use super::tracker::Tracker;
use crate::agent::protocols::event::Reach;
use crate::model::error::Result;
use crate::model::receipt::{Action, ActionStatus, Bytes, Edit};
use crate::model::repo_path::RepoPath;
use crate::sys::git::Repo;
use crate::worktree::location::{absolute, inspect};
use crate::worktree::raw;
use std::mem;
use std::ops::Range;

/// How long after the end of a call its event may arrive.
const HOOK_DELAY_MS: u64 = 2000;

/// What the agent says about the end of a call.
pub(super) struct EndReport {
    pub status: ActionStatus,
    /// How long it ran, not counting any wait for permission.
    pub duration_ms: Option<u64>,
    /// The text that a file tool found in its file.
    pub found: Option<String>,
}

/// What became of the event that announced a call.
#[derive(Clone, Copy, PartialEq)]
enum Announcement {
    Pending,
    /// A stop or a prompt came before the call's end.
    Abandoned,
    Missing,
}

/// The end of a call, joined with its announcement.
struct EndedCall {
    call: PendingCall,
    announcement: Announcement,
    /// The time between the two events.
    elapsed_ms: Option<u64>,
}

/// Gives the call's action, for the caller to record.
pub(super) fn end_call(
    tracker: &mut Tracker,
    call: PendingCall,
    report: &EndReport,
) -> Result<Action> {
    tracker.ensure_turn()?;
    let mut outcome = CallOutcome {
        status: report.status,
        duration_ms: report.duration_ms,
        is_measured: false,
    };
    if call.call.reach == Reach::None {
        return Ok(tracker.next_action(call, outcome));
    }

    let EndedCall {
        mut call,
        announcement,
        elapsed_ms,
    } = join_with_announcement(tracker, call);
    let presumed = tracker.locked.state.presumed.clone();
    let can_have_edited = !did_nothing(&call, report);

    // With no earlier measurement, the person's own edits would pass for this call's.
    let is_measured = if can_have_edited && tracker.session().is_measured {
        measure_while_pending(tracker, &mut call)
    } else {
        tracker.measure_or_warn()
    };
    if is_measured && can_have_edited && announcement != Announcement::Pending {
        claim_earlier_edits(tracker, &mut call, &presumed)?;
    }

    let edits_of_others = take_edits_of_others(tracker.locked.repo, &mut call, report, elapsed_ms);
    tracker.locked.state.unaccounted.extend(edits_of_others);

    // An abandoned call may have done its work before the stop or the prompt measured the files.
    outcome.is_measured = is_measured && announcement != Announcement::Abandoned;
    outcome.duration_ms = report.duration_ms.or(elapsed_ms);
    Ok(tracker.next_action(call, outcome))
}

/// A file tool often fails because somebody else has changed its file, so no edit is its own.
fn did_nothing(call: &PendingCall, report: &EndReport) -> bool {
    !call.is_command() && report.status.is_failed_or_unfinished()
}

/// Takes the call's announcement out of the state, with the edits that it has been given so far.
fn join_with_announcement(tracker: &mut Tracker, ended: PendingCall) -> EndedCall {
    let pending = take_same_call(&mut tracker.locked.state.pending, &ended);
    let abandoned = take_same_call(&mut tracker.session().abandoned, &ended);
    let (announcement, announced) = match (pending, abandoned) {
        (Some(call), _) => (Announcement::Pending, Some(call)),
        (None, Some(call)) if ended.call.id.is_some() => (Announcement::Abandoned, Some(call)),
        // Without an id, the abandoned call may be an earlier try at the same thing.
        (None, Some(_)) => (Announcement::Abandoned, None),
        (None, None) => (Announcement::Missing, None),
    };

    let Some(mut call) = announced else {
        return EndedCall {
            call: ended,
            announcement,
            elapsed_ms: None,
        };
    };
    let elapsed_ms = (ended.since.unix_millis() - call.since.unix_millis()).max(0) as u64;
    call.since = ended.since;
    EndedCall {
        call,
        announcement,
        elapsed_ms: Some(elapsed_ms),
    }
}

fn take_same_call(calls: &mut Vec<PendingCall>, ended: &PendingCall) -> Option<PendingCall> {
    let position = calls.iter().position(|call| call.is_same_call(ended))?;
    Some(calls.remove(position))
}

/// Measures with `call` as the last of the pending calls, so that it gets the edits that can be its
/// own. Gives what `Tracker::measure_or_warn` does.
fn measure_while_pending(tracker: &mut Tracker, call: &mut PendingCall) -> bool {
    let state = &mut tracker.locked.state;
    if !call.is_command() {
        // It has reported its end, so it was not refused, whatever command was announced after it.
        call.order = state.order;
    }
    state.pending.push(call.clone());

    let is_measured = tracker.measure_or_warn();
    if let Some(with_edits) = tracker.locked.state.pending.pop() {
        *call = with_edits;
    }
    is_measured
}

/// A call that was not announced may have done its work before the measurement that ended another
/// call. `presumed` is what the state had before this call's own measurement.
fn claim_earlier_edits(
    tracker: &mut Tracker,
    call: &mut PendingCall,
    presumed: &[RepoPath],
) -> Result<()> {
    let turn = tracker.ensure_turn()?.clone();
    let is_of_turn = |edit: &Edit| {
        let baseline = turn.baseline.as_ref();
        baseline.is_some_and(|it| it.answers_for(edit, &turn.excused))
    };

    let unaccounted = &mut tracker.locked.state.unaccounted;
    for path in &call.paths {
        if call.has_edit_under(path) {
            continue;
        }

        let is_claimable = |edit: &Edit| edit.path == *path && is_of_turn(edit);
        if let Some(position) = unaccounted.iter().rposition(is_claimable) {
            call.edits.push(unaccounted.remove(position));
        }
        if presumed.contains(path) {
            call.changed_by_others.push(path.clone());
        }
    }
    Ok(())
}

/// Takes from `call` the edits that were made while it was pending, and that it cannot have made.
fn take_edits_of_others(
    repo: &Repo,
    call: &mut PendingCall,
    report: &EndReport,
    elapsed_ms: Option<u64>,
) -> Vec<Edit> {
    let mut taken = Vec::new();
    if did_nothing(call, report) {
        taken = mem::take(&mut call.edits);
    } else if !call.is_command()
        && let Some(found) = &report.found
    {
        let first_own = call
            .edits
            .iter()
            .position(|edit| may_start_from(repo, edit, found));
        taken.extend(call.edits.drain(..first_own.unwrap_or(call.edits.len())));
    }

    if let Some(elapsed_ms) = elapsed_ms
        && let Some(ran_ms) = report.duration_ms
    {
        let ended = call.since.unix_millis();
        let announced = ended.saturating_sub_unsigned(elapsed_ms);
        let earliest_start = ended.saturating_sub_unsigned(ran_ms.saturating_add(HOOK_DELAY_MS));
        taken.extend(take_edits_during(repo, call, announced..earliest_start));
    }

    if !call.is_command() {
        call.changed_by_others
            .extend(taken.iter().map(|edit| edit.path.clone()));
    }
    taken
}

/// False if the file is known to have held other text than `found` before `edit`.
fn may_start_from(repo: &Repo, edit: &Edit, found: &str) -> bool {
    let Some(before) = &edit.before else {
        return false;
    };

    let is_regular_file = before.permissions.is_some();
    if is_regular_file
        && let Bytes::Blob(raw) = before.bytes
        && let Some(bytes) = raw::recover(repo, raw, before.id)
        && let Ok(text) = String::from_utf8(bytes)
    {
        return normalized(&text) == normalized(found);
    }
    true
}

/// A tool may report a file without its byte order mark, and with other line endings.
fn normalized(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

/// A call can wait for permission long after it was announced, and what is written during that
/// `wait`, in Unix milliseconds, is not its work.
fn take_edits_during(repo: &Repo, call: &mut PendingCall, wait: Range<i64>) -> Vec<Edit> {
    if wait.is_empty() {
        return Vec::new();
    }

    let was_made_in_wait = |edit: &mut Edit| {
        let measured_at = call.measured_at.get(&edit.order);
        if measured_at.is_some_and(|time| wait.contains(time)) {
            return true;
        }
        absolute(repo, &edit.path).is_ok_and(|location| {
            inspect(&location).is_some_and(|file| wait.contains(&file.stat.changed_millis()))
        })
    };
    call.edits.extract_if(.., was_made_in_wait).collect()
}
