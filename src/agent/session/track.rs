//! Records an agent's events: the start of a turn, and the start and the end of each call.

use super::call_end::{EndReport, end_call};
use super::pending_call::PendingCall;
use super::tracker::Tracker;
use crate::agent::protocols::event::{Call, EventKind, Reach};
use crate::model::error::{OrLog, Result};
use crate::model::receipt::{Action, ActionType, Actor, Timestamp};
use crate::model::repo_path::RepoPath;
use crate::ops::context::Context;
use crate::ops::record::Masker;
use crate::worktree::env_files;

/// Which calls get an action in this worktree.
#[derive(Clone, Copy, PartialEq)]
pub enum Recording {
    Always,
    /// The call is aimed at another worktree, and has its action there.
    IfItEdits,
}

/// Says whether the event ended a call that changed files here, or may have.
pub fn track(
    context: &Context,
    actor: &Actor,
    event: EventKind,
    recording: Recording,
) -> Result<bool> {
    // The wait for the lock must not count towards the duration of a call.
    let arrived = context.now();
    let mut tracker = Tracker::open(context, actor)?;

    let mut has_edited = false;
    match event {
        EventKind::Start => start_turn(&mut tracker)?,
        EventKind::Before(call) if call.reach == Reach::None => {}
        EventKind::Before(call) => {
            let call = masked_call(&mut tracker, call, arrived)?;
            begin_call(&mut tracker, call)?;
        }
        EventKind::After {
            call,
            status,
            duration_ms,
            found,
        } => {
            let call = masked_call(&mut tracker, call, arrived)?;
            let report = EndReport {
                status,
                duration_ms,
                found,
            };
            let action = end_call(&mut tracker, call, &report)?;
            has_edited = may_have_edited(&tracker, &action);
            if recording == Recording::Always || !action.edits.is_empty() {
                tracker.record(action)?;
            } else {
                tracker.session().sequence -= 1;
            }
        }
        EventKind::Said(_)
        | EventKind::Stop(_)
        | EventKind::EndedWithoutStop(_)
        | EventKind::Nothing => {}
    }
    tracker.locked.save()?;
    Ok(has_edited)
}

/// A command that makes a worktree and edits it is seen there only afterwards.
fn may_have_edited(tracker: &Tracker, action: &Action) -> bool {
    let repo = tracker.locked.repo;
    let state = &tracker.locked.state;
    let has_uncommitted_files = || {
        let committed = repo.tree_of(state.revision).or_log("read HEAD");
        state.last.as_ref().map(|last| last.tree) != committed
    };
    let is_unseen =
        !action.measured && (action.r#type == ActionType::ShellExec || !action.paths.is_empty());
    !action.edits.is_empty()
        || (is_unseen && action.unmeasured.is_empty() && has_uncommitted_files())
}

fn masked_call(tracker: &mut Tracker, call: Call, arrived: Timestamp) -> Result<PendingCall> {
    let context = tracker.locked.context;
    let repo = &context.repo;
    let state = &mut tracker.locked.state;
    // Many events measure nothing, and must not pay for a search of the working tree.
    let masker = match &state.last {
        Some(last) => {
            let ignored = last.ignored.iter().map(RepoPath::as_bytes);
            Masker::with_files(repo, &env_files::among(repo, ignored))
        }
        None => Masker::new(repo),
    };
    // A call may have put a secret into an env file, and its start must still match its end.
    for pending in &mut state.pending {
        pending.mask(&masker);
    }
    PendingCall::new(context, &masker, &tracker.key, call, arrived)
}

fn start_turn(tracker: &mut Tracker) -> Result<()> {
    let was_interrupted_in_call = tracker.has_pending_calls();
    tracker.record_unfinished_calls()?;

    // A turn that has actions was interrupted before its stop. It goes on, so that the next receipt
    // covers them. One without actions is replaced.
    let session = tracker.session();
    if session.actions_in_turn() == 0 {
        session.turn = None;
    }
    tracker.measure_or_warn();

    // Edits since the last event are the person's, unless an unfinished call may have made them.
    let order = tracker.locked.state.order;
    let turn = tracker.ensure_turn()?;
    if !was_interrupted_in_call {
        turn.excused.push(order);
    }
    Ok(())
}

fn begin_call(tracker: &mut Tracker, mut call: PendingCall) -> Result<()> {
    tracker.measure_or_warn();
    tracker.ensure_turn()?;

    let state = &mut tracker.locked.state;
    call.order = state.order;
    state.pending.push(call);
    Ok(())
}
