//! Records an agent's events: the start of a turn, and the start and the end of each call.

use super::call_end::{EndReport, end_call};
use super::pending_call::PendingCall;
use super::tracker::Tracker;
use crate::agent::protocols::event::{EventKind, Reach};
use crate::model::error::Result;
use crate::model::receipt::Actor;
use crate::ops::context::Context;

pub fn track(context: &Context, actor: &Actor, event: EventKind) -> Result<()> {
    // The wait for the lock must not count towards the duration of a call.
    let arrived = context.now();
    let mut tracker = Tracker::open(context, actor)?;

    match event {
        EventKind::Start => start_turn(&mut tracker)?,
        EventKind::Before(call) if call.reach == Reach::None => {}
        EventKind::Before(call) => {
            let call = PendingCall::new(context, &tracker.key, call, arrived)?;
            begin_call(&mut tracker, call)?;
        }
        EventKind::After {
            call,
            status,
            duration_ms,
            found,
        } => {
            let call = PendingCall::new(context, &tracker.key, call, arrived)?;
            let report = EndReport {
                status,
                duration_ms,
                found,
            };
            end_call(&mut tracker, call, &report)?;
        }
        EventKind::Stop(_) | EventKind::EndedWithoutStop(_) | EventKind::Nothing => {}
    }
    tracker.locked.save()
}

fn start_turn(tracker: &mut Tracker) -> Result<()> {
    let was_interrupted_in_call = tracker.has_pending_calls();
    tracker.record_unfinished_calls()?;
    tracker.measure_or_warn();

    // A turn that has actions was interrupted before its stop. It goes on, so that the next receipt
    // covers them. One without actions is replaced.
    let session = tracker.session();
    if session.actions_in_turn() == 0 {
        session.turn = None;
    }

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
