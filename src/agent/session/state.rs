//! What all agents in one working tree share: the last look at the files, and the calls that are under way.
//!
//! Looks are taken under one lock, so they have one order, and each edit is found exactly once.

use crate::agent::protocols::event::{Call, Reach};
use crate::ecosystem::clutter::is_clutter;
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::receipt::{Actor, Digest, Edit, Timestamp};
use crate::ops::context::Context;
use crate::ops::record;
use crate::storage::evidence::Evidence;
use crate::sys::files;
use crate::sys::git::Repo;
use crate::worktree::location::is_under;
use crate::worktree::{Exact, Fingerprint, Hidden};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

/// After this, a call that never reported its end is no longer taken to be running.
const CALL_MS: i64 = 60 * 60 * 1000;
/// After this, a silent session is forgotten. Its actions stay in the ledger.
const SESSION_MS: i64 = 7 * 24 * CALL_MS;

#[derive(Default, Serialize, Deserialize)]
pub struct SessionState {
    pub last: Option<Exact>,
    /// HEAD at the last look.
    pub revision: Option<ObjectId>,
    #[serde(default)]
    hidden: Hidden,
    /// How many looks there have been.
    pub order: u64,
    pub sessions: BTreeMap<String, Tracked>,
    pub running: Vec<Running>,
    /// Edits that no call accounts for.
    pub unclaimed: Vec<Edit>,
    /// The paths that the last look with edits could only presume to be a command's.
    pub presumed: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Tracked {
    pub actor: Actor,
    pub heard: Timestamp,
    pub sequence: u64,
    /// Whether the files were looked at since this session began. Until then nothing can be laid at its door.
    pub watched: bool,
    pub turn: Option<Turn>,
    pub last_receipt: Option<Digest>,
    /// The latest calls that a stop or a prompt overtook. Their end may still be reported.
    #[serde(default)]
    pub abandoned: Vec<Running>,
}

/// From a prompt to the stop that answers it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Turn {
    /// Its entry in the ledger.
    pub entry: Digest,
    pub started: Timestamp,
    pub actions: usize,
    /// How many of them a receipt covers already.
    #[serde(default)]
    pub signed: usize,
    pub baseline: Option<Baseline>,
    /// Looks that found the person's own edits, or those of the gate's checks or of a rollback.
    pub excused: Vec<u64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Baseline {
    pub order: u64,
    pub tree: ObjectId,
    pub revision: Option<ObjectId>,
    pub folders: BTreeSet<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Running {
    pub session: String,
    pub call: Call,
    pub since: Timestamp,
    /// The last look at which it is known to have been under way.
    #[serde(default)]
    pub order: u64,
    /// When each look that gave it an edit was taken.
    #[serde(default)]
    pub looks: BTreeMap<u64, i64>,
    /// The files of `call` that are in the repository, and those that are not.
    pub paths: Vec<String>,
    pub outside: Vec<String>,
    pub edits: Vec<Edit>,
    pub overlapped: bool,
    /// Its own files that changed while it ran, and were put down to another call.
    pub shared: Vec<String>,
}

/// The state, held under its lock.
pub struct LockedState<'r> {
    pub context: &'r Context<'r>,
    pub repo: &'r Repo,
    pub state: SessionState,
    _lock: std::fs::File,
}

fn path(repo: &Repo) -> PathBuf {
    repo.git_dir().join("receipts/sessions.json")
}

impl SessionState {
    /// An empty one if the file is missing or damaged.
    pub fn read(repo: &Repo) -> Self {
        std::fs::read(path(repo))
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default()
    }

    /// Gives `edit` to the call that named its file, else to a command. Among equals, the last one gets it.
    fn attribute(&mut self, edit: Edit, now: i64) {
        let mut live: Vec<&mut Running> = self
            .running
            .iter_mut()
            .filter(|running| now - running.since.unix_millis() < CALL_MS)
            .collect();
        live.retain(|running| running.call.reach == Reach::Any || running.names(&edit.path));
        // A call that the agent has since followed with a command was probably refused.
        let commands = live
            .iter()
            .filter(|running| running.call.reach == Reach::Any);
        let commands: Vec<(String, u64)> =
            commands.map(|it| (it.session.clone(), it.order)).collect();
        let is_stale = |running: &mut &mut Running| {
            running.names(&edit.path)
                && commands
                    .iter()
                    .any(|it| it.0 == running.session && it.1 > running.order)
        };
        live.extract_if(.., is_stale)
            .for_each(|stale| stale.shared.push(edit.path.clone()));
        live.sort_by_key(|running| running.names(&edit.path));
        let Some(owner) = live.pop() else {
            return self.unclaimed.push(edit);
        };
        let is_named = owner.names(&edit.path);
        for rival in live
            .into_iter()
            .filter(|rival| rival.names(&edit.path) == is_named)
        {
            (owner.overlapped, rival.overlapped) = (true, true);
            rival.shared.extend(is_named.then(|| edit.path.clone()));
        }
        self.presumed.extend((!is_named).then(|| edit.path.clone()));
        owner.looks.insert(edit.order, now);
        owner.edits.push(edit);
    }

    /// The sessions that have done something which no receipt covers, the latest first.
    pub fn unsigned(&self) -> Vec<(&String, &Tracked)> {
        let is_open = |(key, tracked): &(&String, &Tracked)| {
            tracked
                .turn
                .as_ref()
                .is_some_and(|turn| turn.actions > turn.signed)
                || self.running.iter().any(|running| running.session == **key)
        };
        let mut open: Vec<_> = self.sessions.iter().filter(is_open).collect();
        open.sort_by_key(|(_, tracked)| std::cmp::Reverse(tracked.heard.unix_millis()));
        open
    }
}

/// A session's id is its own; an agent that gives none has one session.
pub fn key_of(actor: &Actor) -> String {
    actor
        .session
        .clone()
        .or_else(|| actor.agent.clone())
        .unwrap_or_default()
}

impl Running {
    pub fn is_same_call(&self, other: &Self) -> bool {
        (&self.session, &self.call.id) == (&other.session, &other.call.id)
            && (self.call.id.is_some() || self.call.target == other.call.target)
    }

    fn names(&self, path: &str) -> bool {
        self.paths.iter().any(|named| is_under(path, named))
    }
}

impl<'r> LockedState<'r> {
    pub fn take(context: &'r Context) -> Result<Self> {
        let repo = &context.repo;
        repo.root()?;
        let lock = files::lock(&path(repo).with_extension("lock"))?;
        Ok(Self {
            context,
            repo,
            state: SessionState::read(repo),
            _lock: lock,
        })
    }

    /// Takes a fingerprint, keeps the files, and shares out the edits since the last look.
    pub fn look(&mut self) -> Result<Fingerprint> {
        let began = self.context.now();
        let fingerprint = Fingerprint::take(self.repo)?;
        record::keep_snapshot(self.context, &fingerprint);
        let mut exact = record::keep_exact(self.repo, &fingerprint)?;
        // Another call may have written since the scan passed.
        exact.taken = began;
        let state = &mut self.state;
        let mut edits = match state
            .last
            .as_ref()
            .map(|last| last.edits_until(self.repo, &exact, &fingerprint))
        {
            Some(Ok(edits)) => edits,
            None => Vec::new(),
            // The last snapshot was purged. What happened since then cannot be measured.
            Some(Err(_)) => {
                state
                    .sessions
                    .values_mut()
                    .for_each(|tracked| tracked.watched = false);
                Vec::new()
            }
        };
        if let Some(last) = &state.last {
            let written = state.hidden.follow(
                self.repo,
                [last, &exact],
                state.order + 1,
                &mut edits,
                is_clutter,
            )?;
            if written > 0 {
                Evidence::of(self.repo).account(written)?;
            }
        }
        (state.last, state.order) = (Some(exact), state.order + 1);
        state.revision = fingerprint.head.commit;
        if !edits.is_empty() {
            state.presumed.clear();
        }
        let (order, now) = (state.order, self.context.now().unix_millis());
        edits
            .into_iter()
            .for_each(|edit| state.attribute(Edit { order, ..edit }, now));
        Ok(fingerprint)
    }

    /// Looks, if a turn is under way. No turn has to account for the edits of an `excused` look.
    pub fn look_for_open_turns(&mut self, excused: bool) -> Result<()> {
        if self
            .state
            .sessions
            .values()
            .all(|tracked| tracked.turn.is_none())
        {
            return Ok(());
        }
        self.look()?;
        let turns = self
            .state
            .sessions
            .values_mut()
            .filter_map(|tracked| tracked.turn.as_mut());
        turns.for_each(|turn| turn.excused.extend(excused.then_some(self.state.order)));
        self.save()
    }

    pub fn save(&mut self) -> Result<()> {
        let (
            SessionState {
                sessions,
                running,
                unclaimed,
                hidden,
                ..
            },
            now,
        ) = (&mut self.state, self.context.now().unix_millis());
        sessions.retain(|_, tracked| now - tracked.heard.unix_millis() < SESSION_MS);
        running.retain(|running| sessions.contains_key(&running.session));
        let baselines = sessions
            .values()
            .filter_map(|tracked| tracked.turn.as_ref()?.baseline.as_ref());
        let oldest = baselines
            .map(|baseline| baseline.order)
            .min()
            .unwrap_or(u64::MAX);
        unclaimed.retain(|edit| edit.order > oldest);
        hidden.forget_until(oldest);
        files::replace(
            &path(self.repo),
            &serde_json::to_vec(&self.state).unwrap_or_default(),
        )
    }
}
