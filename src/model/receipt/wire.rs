//! The receipt as it is stored and signed: one flat object with the fields of every kind.
//! `Receipt::body` decodes the part that depends on the kind.

use super::digest::Digest;
use super::ending::Ending;
use super::origin::{Actor, Environment};
use super::test_counts::{CachedBy, Tests};
use super::timestamp::Timestamp;
use super::{ChangeReport, Definition, Lesson, Session, is_default};
use crate::model::ids::{ObjectId, StatedId, stated_or_null};
use crate::model::repo_path::RepoPath;
use crate::model::text;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
pub const TYPE: &str = "git-receipt";

pub const FORMAT: u64 = 1;

/// How many names a list in a receipt holds; the whole list is in its evidence.
pub const MAX_LISTED: usize = 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Run,
    Replay,
    Session,
    Acceptance,
    Lesson,
    Retraction,
    /// A command that ran for `verify --against`. It is no run of its files, which may mix two trees.
    Experiment,
    /// What such experiments showed.
    Change,
    #[default]
    #[serde(other)]
    Unknown,
}

/// An absent field is unknown, never wrong, so every field has a default.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipt {
    pub r#type: String,
    pub format: u64,
    pub kind: Kind,
    #[serde(skip_serializing_if = "is_default")]
    pub critical: Vec<String>,

    #[serde(skip_serializing_if = "is_default")]
    pub claim: Option<String>,
    pub limitations: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub task: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub check: Option<String>,

    #[serde(deserialize_with = "stated_or_null")]
    pub revision: Option<ObjectId>,
    pub branch: Option<String>,
    pub workspace_before: StatedId,
    pub workspace_after: StatedId,
    /// `workspace_before` less every untracked file.
    #[serde(
        skip_serializing_if = "is_default",
        deserialize_with = "stated_or_null"
    )]
    pub workspace_tracked: Option<ObjectId>,
    /// For a run that saw only its inputs: the tree that `workspace_before` was selected from.
    #[serde(
        skip_serializing_if = "is_default",
        deserialize_with = "stated_or_null"
    )]
    pub whole_tree: Option<ObjectId>,
    /// For a run that has inputs and saw all files: the tree of those inputs.
    #[serde(
        skip_serializing_if = "is_default",
        deserialize_with = "stated_or_null"
    )]
    pub inputs_tree: Option<ObjectId>,
    /// Files of the tested tree were modified or deleted while the command ran.
    #[serde(skip_serializing_if = "is_default")]
    pub workspace_changed: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub snapshot: Option<Snapshot>,

    pub touched: Vec<RepoPath>,
    #[serde(skip_serializing_if = "is_default")]
    pub untracked: Vec<RepoPath>,
    /// `<mode> <object id>` for each of `untracked`, so that any clone can recognise a forgotten
    /// file.
    #[serde(skip_serializing_if = "is_default")]
    pub untracked_entries: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub absent: Vec<RepoPath>,
    #[serde(skip_serializing_if = "is_default")]
    pub dirty_submodules: Vec<RepoPath>,
    #[serde(skip_serializing_if = "is_default")]
    pub foreign_code: Vec<String>,
    /// The true length of each list that was capped.
    #[serde(skip_serializing_if = "is_default")]
    pub totals: BTreeMap<String, usize>,

    #[serde(skip_serializing_if = "is_default")]
    pub definition: Option<Definition>,
    pub exit_code: Option<i32>,
    pub signal: Option<i32>,
    pub timed_out: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub interrupted: bool,
    /// What could not be found or started.
    #[serde(skip_serializing_if = "is_default")]
    pub not_found: Option<String>,
    /// The ending is that of `setup`; the command never ran.
    #[serde(skip_serializing_if = "is_default")]
    pub setup_failed: bool,
    /// The ending is that of `requires`, whose last line this is; the command never ran.
    #[serde(skip_serializing_if = "is_default")]
    pub precondition_failed: Option<String>,
    /// An experiment in which the command was made to run only some tests. It says nothing of the check as a whole.
    #[serde(skip_serializing_if = "is_default")]
    pub only_chosen_tests: bool,

    #[serde(skip_serializing_if = "is_default")]
    pub started_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    pub finished_at: Option<Timestamp>,
    pub duration_ms: u64,

    #[serde(skip_serializing_if = "is_default")]
    pub output_digest: Option<Digest>,
    pub output_bytes: u64,
    /// Bytes left out of the middle of the stored log.
    #[serde(skip_serializing_if = "is_default")]
    pub output_cut: u64,
    #[serde(skip_serializing_if = "is_default")]
    pub evidence: Option<Digest>,

    #[serde(skip_serializing_if = "is_default")]
    pub tests: Option<Tests>,
    #[serde(skip_serializing_if = "is_default")]
    pub cached_by: Vec<CachedBy>,
    /// Why a report file that the run wrote could not be read.
    #[serde(skip_serializing_if = "is_default")]
    pub report_error: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub artifacts: BTreeMap<String, Digest>,
    /// Covers every artifact, where `artifacts` was capped.
    #[serde(skip_serializing_if = "is_default")]
    pub artifacts_digest: Option<Digest>,
    #[serde(skip_serializing_if = "is_default")]
    pub observations: Vec<Observation>,

    pub environment: Environment,
    #[serde(skip_serializing_if = "is_default")]
    pub actor: Actor,
    #[serde(skip_serializing_if = "is_default")]
    pub session: Option<Session>,

    pub signer: String,
    pub previous: Option<Digest>,
    #[serde(skip_serializing_if = "is_default")]
    pub ledger: Option<Digest>,
    pub after: Vec<Digest>,
    /// In place of `after`, where `answers` has a no. The first release takes a pass for the answer
    /// to everything that it follows, and does not read this.
    #[serde(skip_serializing_if = "is_default")]
    pub also_after: Vec<Digest>,
    /// For each earlier run in which tests failed, whether those tests ran here. In a pass, that
    /// answers the failure.
    #[serde(skip_serializing_if = "is_default")]
    pub answers: BTreeMap<Digest, bool>,

    #[serde(skip_serializing_if = "is_default")]
    pub replay_of: Option<Digest>,
    #[serde(skip_serializing_if = "is_default")]
    pub clean: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub redacted: bool,
    /// The receipt that this one repeats under another key.
    #[serde(skip_serializing_if = "is_default")]
    pub countersigns: Option<Digest>,
    /// The reason codes that an acceptance excuses for `check`.
    #[serde(skip_serializing_if = "is_default")]
    pub waives: Vec<String>,
    /// The run that a retraction is about. Its `claim` says why.
    #[serde(skip_serializing_if = "is_default")]
    pub retracts: Option<Digest>,
    #[serde(skip_serializing_if = "is_default")]
    pub lesson: Option<Lesson>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<ChangeReport>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Snapshot {
    Kept,
    #[serde(other)]
    NotKept,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Observation {
    pub expect: String,
    /// Null where it could not be checked.
    pub held: Option<bool>,
    pub detail: String,
}

impl Receipt {
    pub fn new(kind: Kind) -> Self {
        Self {
            r#type: TYPE.to_owned(),
            format: FORMAT,
            kind,
            ..Self::default()
        }
    }

    /// The definition, if this receipt records a command that was executed.
    pub fn executed(&self) -> Option<&Definition> {
        match self.kind {
            Kind::Run | Kind::Replay => self.definition.as_ref(),
            _ => None,
        }
    }

    /// Records `cached_by` so that a release that does not know that field gives no PROVEN either.
    pub fn set_cached_by(&mut self, cached_by: Vec<CachedBy>) {
        if cached_by.is_empty() {
            return;
        }
        self.cached_by = cached_by;
        match &mut self.tests {
            Some(tests) => tests.cached = true,
            None => self.critical.push("cached_by".to_owned()),
        }
    }

    /// The receipts that it names as known when it began.
    pub fn follows(&self) -> impl Iterator<Item = &Digest> {
        let earlier = self.after.iter().chain(&self.also_after);
        earlier.chain(self.answers.keys()).chain(&self.replay_of)
    }

    pub fn expects_change(&self) -> bool {
        self.definition
            .as_ref()
            .is_some_and(Definition::expects_change)
    }

    /// The tree that this receipt is evidence about.
    pub fn covered_tree(&self) -> StatedId {
        if self.kind == Kind::Session || self.expects_change() {
            self.workspace_after
        } else {
            self.workspace_before
        }
    }

    /// All of the project's files when it was made, of which it may cover only some.
    pub fn project_tree(&self) -> StatedId {
        self.whole_tree.map_or(self.covered_tree(), StatedId::from)
    }

    /// Whether it ran in the user's own working tree, and not in a checkout.
    pub fn ran_in_place(&self) -> bool {
        self.executed()
            .is_some_and(|definition| !self.clean && !definition.is_confined())
    }

    /// The tested tree plus what the run left behind, if it changed nothing else.
    pub fn tree_with_leftovers(&self) -> Option<ObjectId> {
        let only_added = self.executed().is_some() && !self.workspace_changed;
        if only_added && self.workspace_after != self.covered_tree() {
            self.workspace_after.get()
        } else {
            None
        }
    }

    /// The trees whose notes hold this receipt: the one that it covers, and those that it may speak for.
    pub fn filed_under(&self) -> impl Iterator<Item = ObjectId> {
        [
            self.covered_tree().get(),
            self.tree_with_leftovers(),
            self.workspace_tracked,
            self.whole_tree,
            self.inputs_tree,
        ]
        .into_iter()
        .flatten()
    }

    /// An agent stops many times on one commit, and a session proves nothing about it. Nor does an
    /// experiment.
    pub fn gets_a_commit_note(&self) -> bool {
        !matches!(self.kind, Kind::Session | Kind::Experiment | Kind::Change)
    }

    /// The true length of the list `name`, of which this receipt holds `listed`.
    pub fn total(&self, name: &str, listed: &[impl AsRef<str>]) -> usize {
        self.totals.get(name).copied().unwrap_or(listed.len())
    }

    pub fn some_of(&self, name: &str, listed: &[impl AsRef<str>]) -> String {
        text::some_of(listed, self.total(name, listed))
    }

    pub fn ending(&self) -> Ending {
        match (self.signal, self.exit_code) {
            _ if self.timed_out => Ending::TimedOut,
            _ if self.interrupted => Ending::Interrupted,
            (Some(signal), _) => Ending::Signalled(signal),
            (None, Some(code)) => Ending::Exited(code),
            (None, None) => Ending::NotStarted,
        }
    }

    /// How the command ended, for people.
    pub fn ending_in_words(&self) -> String {
        match self.precondition_failed {
            Some(_) => "not run".to_owned(),
            None => self.ending().to_string(),
        }
    }

    /// The check's name, or what stands for it.
    pub fn label(&self) -> &str {
        self.check.as_deref().unwrap_or(match self.kind {
            Kind::Run | Kind::Replay => "ad hoc",
            Kind::Session => "session",
            Kind::Acceptance => "acceptance",
            Kind::Lesson => "lesson",
            Kind::Retraction => "retraction",
            Kind::Experiment => "experiment",
            Kind::Change => "change",
            Kind::Unknown => "unknown",
        })
    }
}
