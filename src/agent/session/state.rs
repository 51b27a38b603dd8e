//! The state file that all agents in one working tree share.

use super::pending_call::PendingCall;
use crate::model::error::{OrLog, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::{Actor, Digest, Edit, Timestamp};
use crate::model::repo_path::RepoPath;
use crate::sys::files;
use crate::sys::git::Repo;
use crate::worktree::{DiskState, NewlyIgnored};
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

/// A session that has sent no event for a week is forgotten, once its last turn has a receipt.
pub const SESSION_LIFETIME_MS: i64 = 7 * 24 * 60 * 60 * 1000;

#[derive(Default, Serialize, Deserialize)]
pub struct SessionState {
    /// The files at the last measurement.
    pub last: Option<DiskState>,
    /// HEAD at the last measurement.
    pub revision: Option<ObjectId>,
    #[serde(default, rename = "hidden")]
    pub(super) newly_ignored: NewlyIgnored,
    /// The number of the last measurement. They count from 1.
    pub(super) order: u64,
    /// By `key_of` their actor.
    pub(super) sessions: BTreeMap<String, SessionRecord>,
    #[serde(rename = "running")]
    pub(super) pending: Vec<PendingCall>,
    /// Edits that no call accounts for.
    #[serde(rename = "unclaimed")]
    pub(super) unaccounted: Vec<Edit>,
    /// Of the latest edits, the paths that went to a command only because no call named them.
    pub(super) presumed: Vec<RepoPath>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SessionRecord {
    pub actor: Actor,
    #[serde(rename = "heard")]
    pub last_event: Timestamp,
    /// That of its last action.
    pub sequence: u64,
    /// Whether the files have been measured since the session began. Until then, an edit may be
    /// older than the session.
    #[serde(rename = "watched")]
    pub is_measured: bool,
    pub turn: Option<Turn>,
    pub last_receipt: Option<Digest>,
    /// The latest calls that were pending at a stop or a prompt. Their end may yet be reported.
    #[serde(default)]
    pub abandoned: Vec<PendingCall>,
    /// The measurement at its last action, and that at its last action that had edits.
    #[serde(default)]
    pub acted_at: u64,
    #[serde(default)]
    pub edited_at: u64,
    /// Its last stop was sent back.
    #[serde(default)]
    pub was_sent_back: bool,
}

/// From a prompt to the stop that answers it.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Turn {
    /// Its entry in the ledger.
    pub entry: Digest,
    pub started: Timestamp,
    pub actions: usize,
    /// How many of them a receipt covers already.
    #[serde(default)]
    pub signed: usize,
    /// `None` if the files could not be measured at its start.
    pub baseline: Option<Baseline>,
    /// The measurements that found the edits of the person, of the gate's checks or of a rollback.
    pub excused: Vec<u64>,
}

/// The files at the start of a turn.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Baseline {
    /// The number of that measurement.
    pub order: u64,
    pub tree: ObjectId,
    pub revision: Option<ObjectId>,
    #[serde(rename = "folders")]
    pub untracked_folders: BTreeSet<RepoPath>,
}

/// A session's id, or the agent's name: an agent that gives no id has one session. A subagent has a
/// record of its own.
pub fn key_of(actor: &Actor) -> String {
    let session = actor.session.as_ref().or(actor.agent.as_ref());
    let session = session.cloned().unwrap_or_default();
    match &actor.subagent {
        Some(subagent) => format!("{session}/{subagent}"),
        None => session,
    }
}

/// Whether both are of one session, as its main agent or as subagents.
pub fn is_same_session(one: &Actor, other: &Actor) -> bool {
    one.session == other.session && (one.session.is_some() || one.agent == other.agent)
}

impl SessionState {
    pub(super) fn path(repo: &Repo) -> PathBuf {
        repo.git_dir().join("receipts/sessions.json")
    }

    /// An empty one if the file is missing or damaged.
    pub fn read(repo: &Repo) -> Self {
        fs::read(Self::path(repo))
            .or_log("read the state of the sessions")
            .and_then(|json| {
                serde_json::from_slice(&json).or_log("parse the state of the sessions")
            })
            .unwrap_or_default()
    }

    pub(super) fn write(&self, repo: &Repo) -> Result<()> {
        let json = serde_json::to_vec(self).expect("every map in the state has string keys");
        files::replace(&Self::path(repo), &json)
    }

    pub(super) fn pending_calls_of(&self, key: &str) -> usize {
        self.pending
            .iter()
            .filter(|call| call.session == key)
            .count()
    }

    /// The sessions that have done something which no receipt covers, the latest first.
    pub(super) fn unsigned(&self) -> Vec<(&str, &SessionRecord)> {
        let mut unsigned = Vec::new();
        for (key, session) in &self.sessions {
            let has_actions = session
                .turn
                .as_ref()
                .is_some_and(|turn| turn.actions > turn.signed);
            if has_actions || self.pending_calls_of(key) > 0 {
                unsigned.push((key.as_str(), session));
            }
        }
        unsigned.sort_by_key(|(_, session)| Reverse(session.last_event.unix_millis()));
        unsigned
    }

    /// Whether another agent changed files after the last action of this turn, in a way that the agent
    /// of `key` need not know of. What a main agent's finished subagents did is its own work.
    pub(super) fn has_later_edits_of_others(&self, key: &str) -> bool {
        let Some(own) = self
            .sessions
            .get(key)
            .filter(|own| own.actions_in_turn() > 0)
        else {
            return false;
        };
        self.sessions.values().any(|other| {
            let is_delegated = own.actor.subagent.is_none()
                && other.turn.is_none()
                && is_same_session(&own.actor, &other.actor);
            other.edited_at > own.acted_at && !is_delegated
        })
    }

    /// Drops the silent sessions that need no receipt, and what no open turn has a use for.
    pub(super) fn forget_old(&mut self, now: Timestamp) {
        let unsigned: Vec<String> = self
            .unsigned()
            .iter()
            .map(|(key, _)| (*key).to_owned())
            .collect();
        self.sessions
            .retain(|key, session| !session.is_silent(now) || unsigned.contains(key));
        self.pending
            .retain(|call| self.sessions.contains_key(&call.session));

        let oldest_baseline = self
            .sessions
            .values()
            .filter_map(|session| session.turn.as_ref()?.baseline.as_ref())
            .map(|baseline| baseline.order)
            .min()
            .unwrap_or(u64::MAX);
        self.unaccounted.retain(|edit| edit.order > oldest_baseline);
        self.newly_ignored.forget_until(oldest_baseline);
    }
}

impl SessionRecord {
    pub fn new(actor: Actor, now: Timestamp) -> Self {
        Self {
            actor,
            last_event: now,
            sequence: 0,
            is_measured: false,
            turn: None,
            last_receipt: None,
            abandoned: Vec::new(),
            acted_at: 0,
            edited_at: 0,
            was_sent_back: false,
        }
    }

    pub fn is_silent(&self, now: Timestamp) -> bool {
        now.unix_millis() - self.last_event.unix_millis() >= SESSION_LIFETIME_MS
    }

    /// How many actions its open turn has.
    pub fn actions_in_turn(&self) -> usize {
        self.turn.as_ref().map_or(0, |turn| turn.actions)
    }
}

impl Baseline {
    /// Whether the turn that starts here has to account for `edit`, given the measurements that it
    /// has `excused`.
    pub fn answers_for(&self, edit: &Edit, excused: &[u64]) -> bool {
        edit.order > self.order && !excused.contains(&edit.order)
    }
}
