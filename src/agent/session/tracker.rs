//! One session's access to the locked state: its record, its turn and its entries in the ledger.

use super::locked_state::LockedState;
use super::pending_call::{CallOutcome, PendingCall};
use super::state::{Baseline, SessionRecord, Turn, key_of};
use crate::model::error::Result;
use crate::model::receipt::{Action, ActionStatus, Actor, Digest, Trigger};
use crate::ops::context::Context;
use crate::storage::ledger::{Event, Ledger};
use crate::worktree::LargeFiles;
use std::mem;

/// How many abandoned calls a session remembers.
const MAX_ABANDONED: usize = 16;
/// With paths of the greatest length too, such an entry is one that every release reads.
const EDITS_PER_ENTRY: usize = 2000;

pub(super) struct Tracker<'r> {
    pub locked: LockedState<'r>,
    pub key: String,
    actor: Actor,
}

impl<'r> Tracker<'r> {
    /// Waits for the lock. Nothing is written to the state file until `locked.save()`.
    pub fn open(context: &'r Context, actor: &Actor) -> Result<Self> {
        let mut tracker = Self {
            locked: LockedState::take(context)?,
            key: key_of(actor),
            actor: actor.clone(),
        };

        let session = tracker.session();
        session.last_event = context.now();
        if let Some(agent) = &actor.agent {
            session.actor.agent = Some(agent.clone());
        }
        // An event that names no trigger gets `hook`, which must not replace one that was named.
        if let Some(trigger) = &actor.trigger
            && trigger != Trigger::Hook.name()
        {
            session.actor.trigger = Some(trigger.clone());
        }
        Ok(tracker)
    }

    pub fn session(&mut self) -> &mut SessionRecord {
        let context = self.locked.context;
        let sessions = &mut self.locked.state.sessions;
        sessions
            .entry(self.key.clone())
            .or_insert_with(|| SessionRecord::new(self.actor.clone(), context.now()))
    }

    pub fn has_pending_calls(&self) -> bool {
        self.locked.state.pending_calls_of(&self.key) > 0
    }

    /// Measures the files, and says whether this found all edits since the session's last event.
    /// A failure is only a warning, since an action is still recorded, as one that was reported.
    pub fn measure_or_warn(&mut self) -> bool {
        let large = match self.session().turn {
            Some(_) => LargeFiles::Skip,
            None => LargeFiles::Copy,
        };
        if let Err(cause) = self.locked.measure_with(large) {
            self.locked.context.sink.warn(&cause.message);
            self.session().is_measured = false;
            return false;
        }

        let session = self.session();
        let had_earlier_measurement = session.is_measured;
        session.is_measured = true;
        had_earlier_measurement
    }

    /// The open turn. If there is none, it begins one at the last measurement.
    pub fn ensure_turn(&mut self) -> Result<&mut Turn> {
        let turn = match self.session().turn.take() {
            Some(turn) if turn.baseline.is_some() => turn,
            Some(turn) => Turn {
                baseline: self.new_baseline(),
                ..turn
            },
            None => self.begin_turn()?,
        };
        Ok(self.session().turn.insert(turn))
    }

    fn begin_turn(&mut self) -> Result<Turn> {
        let baseline = self.new_baseline();
        let event = Event::Turn {
            actor: self.session().actor.clone(),
            tree: baseline.as_ref().map(|baseline| baseline.tree.into()),
        };
        Ok(Turn {
            entry: self.append_to_ledger(event)?,
            started: self.locked.context.now(),
            actions: 0,
            signed: 0,
            baseline,
            excused: Vec::new(),
        })
    }

    /// The last measurement, unless that is older than the session.
    pub fn new_baseline(&mut self) -> Option<Baseline> {
        if !self.session().is_measured {
            return None;
        }

        let state = &self.locked.state;
        let last = state.last.as_ref()?;
        Some(Baseline {
            order: state.order,
            tree: last.tree,
            revision: self.locked.repo.tip("HEAD"),
            untracked_folders: last.untracked_folders.clone(),
        })
    }

    /// Gives up on this session's calls that never reported their end, and records them so.
    pub fn record_unfinished_calls(&mut self) -> Result<()> {
        for action in self.abandon_calls() {
            self.record(action)?;
        }
        Ok(())
    }

    /// Moves this session's pending calls to its abandoned ones, and gives their actions.
    pub fn abandon_calls(&mut self) -> Vec<Action> {
        let pending = &mut self.locked.state.pending;
        let calls: Vec<_> = pending
            .extract_if(.., |call| call.session == self.key)
            .collect();

        let mut actions = Vec::new();
        for mut call in calls {
            // The person may have refused the call, and then these edits are not its own.
            self.locked.state.unaccounted.append(&mut call.edits);

            let abandoned = &mut self.session().abandoned;
            abandoned.insert(0, call.clone());
            abandoned.truncate(MAX_ABANDONED);

            let outcome = CallOutcome {
                status: ActionStatus::Unfinished,
                duration_ms: None,
                is_measured: false,
            };
            actions.push(self.next_action(call, outcome));
        }
        actions
    }

    /// The action that `call` becomes, with the session's next sequence number.
    pub fn next_action(&mut self, call: PendingCall, outcome: CallOutcome) -> Action {
        let last = self.locked.state.last.as_ref();
        let action = call.into_action(self.locked.context, last, outcome);

        let session = self.session();
        session.sequence += 1;
        Action {
            sequence: session.sequence,
            ..action
        }
    }

    /// Adds `action` to the open turn, in the ledger.
    pub fn record(&mut self, mut action: Action) -> Result<()> {
        let turn = self.ensure_turn()?;
        turn.actions += 1;
        let turn = turn.entry;

        let order = self.locked.state.order;
        let session = self.session();
        session.acted_at = order;
        if !action.edits.is_empty() {
            session.edited_at = order;
        }

        // An action with many edits takes several entries, so that each line stays short.
        let actor = self.session().actor.clone();
        let mut edits = mem::take(&mut action.edits).into_iter().peekable();
        let ledger = Ledger::of(self.locked.repo).lock()?;
        loop {
            let part = Action {
                edits: edits.by_ref().take(EDITS_PER_ENTRY).collect(),
                ..action.clone()
            };
            ledger.append_unflushed(Event::Action {
                turn,
                actor: actor.clone(),
                action: part,
            })?;
            if edits.peek().is_none() {
                return Ok(());
            }
        }
    }

    fn append_to_ledger(&self, event: Event) -> Result<Digest> {
        Ledger::of(self.locked.repo).lock()?.append_unflushed(event)
    }
}
