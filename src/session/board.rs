//! What all agents in one working tree share: the last look at the files, and the calls that are under way.
//!
//! Looks are taken under one lock, so they have one order, and each edit is found exactly once.

use super::event::{Call, Reach};
use super::location::is_under;
use crate::error::Result;
use crate::git::Repo;
use crate::process::Sink;
use crate::receipt::{Actor, Digest, Edit, Timestamp};
use crate::workspace::{Exact, Fingerprint};
use crate::{files, record};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

/// After this, a call that never reported its end is no longer taken to be running.
const CALL_MS: i64 = 60 * 60 * 1000;
/// After this, a silent session is forgotten. Its actions stay in the ledger.
const SESSION_MS: i64 = 7 * 24 * CALL_MS;

#[derive(Default, Serialize, Deserialize)]
pub struct Board {
    pub last: Option<Exact>,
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
}

/// From a prompt to the stop that answers it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Turn {
    /// Its entry in the ledger.
    pub entry: Digest,
    pub started: Timestamp,
    pub actions: usize,
    pub baseline: Option<Baseline>,
    /// Looks that found the person's own edits, or those of the gate's checks.
    pub excused: Vec<u64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Baseline {
    pub order: u64,
    pub tree: String,
    pub revision: Option<String>,
    pub folders: BTreeSet<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Running {
    pub session: String,
    pub call: Call,
    pub since: Timestamp,
    /// The files of `call` that are in the repository, and those that are not.
    pub paths: Vec<String>,
    pub outside: Vec<String>,
    pub edits: Vec<Edit>,
    pub overlapped: bool,
    /// Its own files that changed while it ran, and were put down to another call.
    pub shared: Vec<String>,
}

/// The board, and the sole right to it.
pub struct Held<'r> {
    pub repo: &'r Repo,
    pub sink: &'r dyn Sink,
    pub board: Board,
    _lock: std::fs::File,
}

fn path(repo: &Repo) -> PathBuf {
    repo.git_dir().join("receipts/sessions.json")
}

impl Board {
    /// An empty one if the file is missing or damaged.
    pub fn read(repo: &Repo) -> Self {
        std::fs::read(path(repo)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    /// Gives `edit` to the call that named its file, else to a command. Among equals, the last one gets it.
    fn attribute(&mut self, edit: Edit, now: i64) {
        let mut live: Vec<&mut Running> =
            self.running.iter_mut().filter(|running| now - running.since.unix_millis() < CALL_MS).collect();
        live.retain(|running| running.call.reach == Reach::Any || running.names(&edit.path));
        live.sort_by_key(|running| running.names(&edit.path));
        let Some(owner) = live.pop() else { return self.unclaimed.push(edit) };
        let is_named = owner.names(&edit.path);
        for rival in live.into_iter().filter(|rival| rival.names(&edit.path) == is_named) {
            (owner.overlapped, rival.overlapped) = (true, true);
            rival.shared.extend(is_named.then(|| edit.path.clone()));
        }
        self.presumed.extend((!is_named).then(|| edit.path.clone()));
        owner.edits.push(edit);
    }
}

impl Running {
    fn names(&self, path: &str) -> bool {
        self.paths.iter().any(|named| is_under(path, named))
    }
}

impl<'r> Held<'r> {
    pub fn take(repo: &'r Repo, sink: &'r dyn Sink) -> Result<Self> {
        repo.root()?;
        let lock = files::lock(&path(repo).with_extension("lock"))?;
        Ok(Self { repo, sink, board: Board::read(repo), _lock: lock })
    }

    /// Takes a fingerprint, keeps the files, and shares out the edits since the last look.
    pub fn look(&mut self) -> Result<Fingerprint> {
        let began = Timestamp::now();
        let fingerprint = Fingerprint::take(self.repo)?;
        record::keep_snapshot(self.repo, &fingerprint, self.sink);
        let mut exact = record::keep_exact(self.repo, &fingerprint)?;
        // Another call may have written since the scan passed.
        exact.taken = began;
        let board = &mut self.board;
        let edits = match board.last.as_ref().map(|last| last.edits_until(self.repo, &exact, &fingerprint)) {
            Some(Ok(edits)) => edits,
            None => Vec::new(),
            // The last snapshot was purged. What happened since then cannot be measured.
            Some(Err(_)) => {
                board.sessions.values_mut().for_each(|tracked| tracked.watched = false);
                Vec::new()
            }
        };
        (board.last, board.order) = (Some(exact), board.order + 1);
        if !edits.is_empty() {
            board.presumed.clear();
        }
        let (order, now) = (board.order, Timestamp::now().unix_millis());
        edits.into_iter().for_each(|edit| board.attribute(Edit { order, ..edit }, now));
        Ok(fingerprint)
    }

    pub fn save(&mut self) -> Result<()> {
        let (Board { sessions, running, unclaimed, .. }, now) = (&mut self.board, Timestamp::now().unix_millis());
        sessions.retain(|_, tracked| now - tracked.heard.unix_millis() < SESSION_MS);
        running.retain(|running| sessions.contains_key(&running.session));
        let baselines = sessions.values().filter_map(|tracked| tracked.turn.as_ref()?.baseline.as_ref());
        let oldest = baselines.map(|baseline| baseline.order).min().unwrap_or(u64::MAX);
        unclaimed.retain(|edit| edit.order > oldest);
        files::replace(&path(self.repo), &serde_json::to_vec(&self.board).unwrap_or_default())
    }
}
