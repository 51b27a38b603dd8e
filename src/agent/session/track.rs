//! Turns an agent's events into actions in the ledger.

use super::state::{Baseline, LockedState, Running, Tracked, Turn, key_of};
use crate::agent::protocols::event::{Call, EventKind, Reach};
use crate::model::error::Result;
use crate::model::receipt::{
    Action, ActionStatus, ActionType, Actor, Bytes, Digest, Edit, FileState, Timestamp, Trigger,
};
use crate::model::{redact, text};
use crate::ops::context::Context;
use crate::ops::record;
use crate::storage::ledger::{Event, Ledger};
use crate::sys::clock;
use crate::sys::platform::OnDisk;
use crate::worktree::location::{is_plain, is_under, within};
use crate::worktree::raw;

const MAX_TEXT: usize = 1000;
const MAX_ABANDONED: usize = 16;
/// How long after a call's end its event may arrive.
const HOOK_DELAY_MS: u64 = 2000;

/// One session's hold on the board.
pub struct Tracker<'r> {
    pub locked: LockedState<'r>,
    pub key: String,
    actor: Actor,
    /// When the event came, before any wait for the board.
    arrived: Timestamp,
}

/// Records a start or a tool event.
pub fn track(context: &Context, actor: &Actor, event: EventKind) -> Result<()> {
    let mut tracker = Tracker::open(context, actor)?;
    match event {
        EventKind::Start => tracker.start()?,
        EventKind::Before(call) if call.reach == Reach::None => {}
        EventKind::Before(call) => {
            tracker.look_or_warn();
            tracker.turn()?;
            let running = tracker.running(call)?;
            tracker.locked.state.running.push(Running {
                order: tracker.locked.state.order,
                ..running
            });
        }
        EventKind::After {
            call,
            status,
            duration_ms,
            found,
        } => {
            let running = tracker.running(call)?;
            tracker.after(running, status, duration_ms, found)?;
        }
        EventKind::Stop(_) | EventKind::EndedWithoutStop(_) | EventKind::Nothing => {}
    }
    tracker.locked.save()
}

impl<'r> Tracker<'r> {
    pub fn open(context: &'r Context, actor: &Actor) -> Result<Self> {
        let key = key_of(actor);
        let mut tracker = Self {
            arrived: clock::now(),
            locked: LockedState::take(context)?,
            key,
            actor: actor.clone(),
        };
        let tracked = tracker.tracked();
        tracked.heard = clock::now();
        tracked.actor.agent = actor.agent.clone().or(tracked.actor.agent.take());
        // `hook` is only what an event that names no trigger gets.
        tracked.actor.trigger = actor
            .trigger
            .clone()
            .filter(|name| name != Trigger::Hook.name())
            .or(tracked.actor.trigger.take());
        Ok(tracker)
    }

    pub fn tracked(&mut self) -> &mut Tracked {
        self.locked
            .state
            .sessions
            .entry(self.key.clone())
            .or_insert_with(|| Tracked {
                actor: self.actor.clone(),
                heard: clock::now(),
                sequence: 0,
                watched: false,
                turn: None,
                last_receipt: None,
                abandoned: Vec::new(),
            })
    }

    fn note(&self, event: Event) -> Result<Digest> {
        Ledger::of(self.locked.repo).lock()?.append_unflushed(event)
    }

    /// An action is recorded even if the files cannot be read, as one that was only reported.
    fn look_or_warn(&mut self) -> bool {
        let was_watched = self.tracked().watched;
        let looked = self
            .locked
            .look()
            .inspect_err(|cause| self.locked.context.sink.warn(&cause.message))
            .is_ok();
        let measured = looked && was_watched && self.tracked().watched;
        self.tracked().watched = looked;
        measured
    }

    /// The turn that is under way. A new one starts from the last look.
    fn turn(&mut self) -> Result<&mut Turn> {
        let Tracked {
            watched,
            turn,
            actor,
            ..
        } = self.tracked();
        let (watched, turn, actor) = (*watched, turn.take(), actor.clone());
        let (repo, state) = (self.locked.repo, &self.locked.state);
        let baseline = || {
            let last = state.last.as_ref().filter(|_| watched)?;
            let revision = repo.tip("HEAD");
            Some(Baseline {
                order: state.order,
                tree: last.tree,
                revision,
                folders: last.folders.clone(),
            })
        };
        let turn = match turn {
            Some(turn) => Turn {
                baseline: turn.baseline.or_else(baseline),
                ..turn
            },
            None => {
                let baseline = baseline();
                let entry = self.note(Event::Turn {
                    actor,
                    tree: baseline.as_ref().map(|it| it.tree.into()),
                })?;
                Turn {
                    entry,
                    started: clock::now(),
                    actions: 0,
                    signed: 0,
                    baseline,
                    excused: Vec::new(),
                }
            }
        };
        Ok(self.tracked().turn.insert(turn))
    }

    fn start(&mut self) -> Result<()> {
        let was_cut_short = self.abandon_calls()?;
        self.look_or_warn();
        // A turn that the person interrupted had no stop, so it goes on, and the next receipt covers it.
        self.tracked().turn.take_if(|turn| turn.actions == 0);
        let order = self.locked.state.order;
        self.turn()?
            .excused
            .extend((!was_cut_short).then_some(order));
        Ok(())
    }

    /// Records this session's calls that never reported their end. Says whether there were any.
    pub fn abandon_calls(&mut self) -> Result<bool> {
        let key = &self.key;
        let calls: Vec<Running> = self
            .locked
            .state
            .running
            .extract_if(.., |running| running.session == *key)
            .collect();
        let any = !calls.is_empty();
        for mut running in calls {
            // The person may have refused the call, and then these edits are not its own.
            self.locked.state.unclaimed.append(&mut running.edits);
            let abandoned = &mut self.tracked().abandoned;
            abandoned.insert(0, running.clone());
            abandoned.truncate(MAX_ABANDONED);
            let action = self.action(running, ActionStatus::Unfinished, None, false);
            self.record(action)?;
        }
        Ok(any)
    }

    /// `call` with its secrets masked and its files located.
    fn running(&self, mut call: Call) -> Result<Running> {
        let (root, mask) = (self.locked.repo.root()?, record::masker());
        let (mut paths, mut outside) = (Vec::new(), Vec::new());
        if let Reach::Files(named) = &mut call.reach {
            let mut shown = Vec::new();
            for name in named.drain(..) {
                // A write may go through a symlink, or replace it.
                let [link, file] = [false, true]
                    .map(|follow| within(root, &self.locked.context.directory.join(&name), follow));
                let leaves =
                    file.is_none() && (link.is_none() || call.r#type == ActionType::FileWrite);
                let found: Vec<String> = link
                    .iter()
                    .chain(&file)
                    .map(|path| text::path_name(path))
                    .collect();
                shown.push(found.first().unwrap_or(&name).clone());
                outside.extend(leaves.then(|| mask(&name)));
                paths.extend(found);
            }
            paths.dedup();
            call.target = shown.join(", ");
        }
        for typed in [&mut call.target, &mut call.summary] {
            *typed = text::clip(&redact::mask_arguments(&mask(typed)), MAX_TEXT);
        }
        Ok(Running {
            session: self.key.clone(),
            call,
            since: self.arrived,
            order: 0,
            looks: Default::default(),
            paths,
            outside,
            edits: Vec::new(),
            overlapped: false,
            shared: Vec::new(),
        })
    }

    fn after(
        &mut self,
        ended: Running,
        status: ActionStatus,
        duration_ms: Option<u64>,
        found: Option<String>,
    ) -> Result<()> {
        self.turn()?;
        if ended.call.reach == Reach::None {
            let action = self.action(ended, status, duration_ms, false);
            return self.record(action);
        }
        let take = |calls: &mut Vec<Running>| {
            calls
                .iter()
                .position(|running| running.is_same_call(&ended))
                .map(|position| calls.remove(position))
        };
        let (announced, late) = (
            take(&mut self.locked.state.running),
            take(&mut self.tracked().abandoned),
        );
        let (is_announced, is_late) = (announced.is_some(), announced.is_none() && late.is_some());
        // Without an id, an abandoned call may be an earlier try at the same thing.
        let earlier = announced.or(late.filter(|_| ended.call.id.is_some()));
        let elapsed = earlier
            .as_ref()
            .map(|running| (ended.since.unix_millis() - running.since.unix_millis()).max(0) as u64);
        let (since, presumed) = (ended.since, self.locked.state.presumed.clone());
        let mut running = Running {
            since,
            ..earlier.unwrap_or(ended)
        };
        let is_file_tool = running.call.reach != Reach::Any;
        if is_file_tool {
            running.order = self.locked.state.order;
        }
        // A file tool often fails because somebody else has changed its file.
        let did_nothing =
            is_file_tool && matches!(status, ActionStatus::Failed | ActionStatus::Unfinished);

        // With no earlier look, the files may hold the person's own edits, which must not pass for this call's.
        let mut measured = if self.tracked().watched && !did_nothing {
            self.locked.state.running.push(running);
            let measured = self.look_or_warn();
            let Some(ended) = self.locked.state.running.pop() else {
                return Ok(());
            };
            running = ended;
            measured
        } else {
            self.look_or_warn()
        };
        if measured && !is_announced && !did_nothing {
            self.claim_seen_edits(&mut running, &presumed)?;
        }
        let foreign = match found.filter(|_| is_file_tool) {
            _ if did_nothing => running.edits.len(),
            Some(found) => self.edits_before(&running, &found),
            None => 0,
        };
        let mut disowned: Vec<Edit> = running.edits.drain(..foreign).collect();
        if let Some((elapsed, ran)) = elapsed.zip(duration_ms) {
            disowned.extend(self.take_edits_while_waiting(&mut running, elapsed, ran));
        }
        running.shared.extend(
            disowned
                .iter()
                .filter(|_| is_file_tool)
                .map(|edit| edit.path.clone()),
        );
        self.locked.state.unclaimed.append(&mut disowned);
        // Its work may lie before the look of the stop or the prompt that overtook it.
        measured &= !is_late;
        let action = self.action(running, status, duration_ms.or(elapsed), measured);
        self.record(action)
    }

    /// How many of a file tool's edits start from other text than it `found`, and so hold somebody else's work.
    fn edits_before(&self, running: &Running, found: &str) -> usize {
        let plain = |text: &str| text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let may_be_own = |edit: &Edit| match &edit.before {
            Some(FileState {
                bytes: Bytes::Blob(bytes),
                id,
                permissions: Some(_),
                ..
            }) => {
                let text = raw::recover(self.locked.repo, bytes, id)
                    .and_then(|bytes| String::from_utf8(bytes).ok());
                text.is_none_or(|text| plain(&text) == plain(found))
            }
            before => before.is_some(),
        };
        running
            .edits
            .iter()
            .position(may_be_own)
            .unwrap_or(running.edits.len())
    }

    /// A call can wait for permission long after it was announced. What was written meanwhile is not its work.
    fn take_edits_while_waiting(
        &self,
        running: &mut Running,
        elapsed_ms: u64,
        ran_ms: u64,
    ) -> Vec<Edit> {
        let ago = |millis: u64| running.since.unix_millis().saturating_sub_unsigned(millis);
        let (waiting, repo) = (
            ago(elapsed_ms)..ago(ran_ms.saturating_add(HOOK_DELAY_MS)),
            self.locked.repo,
        );
        if waiting.is_empty() {
            return Vec::new();
        }
        let is_early = |edit: &mut Edit| {
            let location = repo
                .path_of(text::path_bytes(&edit.path).as_slice().into())
                .ok();
            let file = location.and_then(|location| OnDisk::at(&location).ok()?);
            file.is_some_and(|file| waiting.contains(&file.stat.changed_millis()))
                || running
                    .looks
                    .get(&edit.order)
                    .is_some_and(|seen| waiting.contains(seen))
        };
        running.edits.extract_if(.., is_early).collect()
    }

    /// A call that was not announced may have done its work before the look that ended another one.
    fn claim_seen_edits(&mut self, running: &mut Running, presumed: &[String]) -> Result<()> {
        let Turn {
            baseline, excused, ..
        } = self.turn()?.clone();
        let is_of_turn = |edit: &Edit| {
            baseline.as_ref().is_some_and(|it| edit.order > it.order)
                && !excused.contains(&edit.order)
        };
        let unclaimed = &mut self.locked.state.unclaimed;
        for path in &running.paths {
            if !running.edits.iter().any(|edit| is_under(&edit.path, path)) {
                let seen = unclaimed
                    .iter()
                    .rposition(|edit| edit.path == *path && is_of_turn(edit));
                running
                    .edits
                    .extend(seen.map(|position| unclaimed.remove(position)));
                running
                    .shared
                    .extend(presumed.contains(path).then(|| path.clone()));
            }
        }
        Ok(())
    }

    fn action(
        &self,
        running: Running,
        status: ActionStatus,
        duration_ms: Option<u64>,
        looked: bool,
    ) -> Action {
        let Running {
            call,
            paths,
            outside,
            edits,
            overlapped,
            shared,
            ..
        } = running;
        let (repo, last) = (self.locked.repo, self.locked.state.last.as_ref());
        let is_covered = |path: &&String| {
            let path = text::path_bytes(path);
            is_plain(&path) && last.is_some_and(|last| last.covers(repo, &path))
        };
        let changed = |named: &&String| {
            edits
                .iter()
                .map(|edit| &edit.path)
                .chain(&shared)
                .any(|path| is_under(path, named))
        };
        let is_link = |path: &&String| repo.root().is_ok_and(|root| root.join(path).is_symlink());
        let mut unmeasured: Vec<String> = paths
            .iter()
            .filter(|path| !is_covered(path))
            .cloned()
            .collect();
        unmeasured.extend(outside);
        let judged = paths
            .iter()
            .filter(is_covered)
            .filter(|path| looked && !is_link(path));
        let unchanged: Vec<String> = judged.filter(|path| !changed(path)).cloned().collect();
        let measured =
            !edits.is_empty() || looked && (unmeasured.is_empty() || !unchanged.is_empty());
        let can_undo = |edit: &Edit| {
            let is_known = edit.before.as_ref().is_none_or(|state| {
                let is_kept = repo
                    .format()
                    .parse(&state.id)
                    .is_some_and(|id| repo.has(id));
                is_kept && state.bytes != Bytes::Unknown
            });
            is_known && !edit.was_ignored && !edit.is_submodule()
        };
        Action {
            sequence: 0,
            r#type: call.r#type,
            target: call.target,
            summary: call.summary,
            status,
            duration_ms,
            at: clock::now(),
            measured,
            reversible: measured
                && call.r#type.is_file()
                && unmeasured.is_empty()
                && edits.iter().all(can_undo),
            overlapped,
            paths,
            unmeasured,
            unchanged,
            edits,
        }
    }

    fn record(&mut self, action: Action) -> Result<()> {
        let turn = self.turn()?;
        turn.actions += 1;
        let turn = turn.entry;
        let tracked = self.tracked();
        tracked.sequence += 1;
        let (actor, action) = (
            tracked.actor.clone(),
            Action {
                sequence: tracked.sequence,
                ..action
            },
        );
        self.note(Event::Action {
            turn,
            actor,
            action,
        })
        .map(drop)
    }
}
