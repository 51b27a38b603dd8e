//! A tool call that is under way, and the action that it becomes.

use crate::agent::protocols::event::{Call, Reach};
use crate::model::error::Result;
use crate::model::receipt::{Action, ActionStatus, ActionType, Bytes, Edit, Timestamp};
use crate::model::repo_path::RepoPath;
use crate::model::text;
use crate::ops::context::Context;
use crate::ops::record::Masker;
use crate::sys::git::Repo;
use crate::worktree::DiskState;
use crate::worktree::location::{Destination, absolute};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::mem;

/// The longest target or summary that is recorded, in characters.
const MAX_TEXT: usize = 1000;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct PendingCall {
    /// The key of its session.
    pub session: String,
    pub call: Call,
    /// When its latest event arrived.
    pub since: Timestamp,
    /// The last measurement at which it is known to have been under way.
    #[serde(default)]
    pub order: u64,
    /// When each measurement that gave it an edit was taken, in Unix milliseconds.
    #[serde(default, rename = "looks")]
    pub measured_at: BTreeMap<u64, i64>,
    /// The files that it names in the repository.
    pub paths: Vec<RepoPath>,
    /// The files that it names elsewhere, as the agent wrote them.
    outside: Vec<String>,
    pub edits: Vec<Edit>,
    pub overlapped: bool,
    /// Files of `paths` that changed while it ran, in edits that it was not given.
    #[serde(rename = "shared")]
    pub changed_by_others: Vec<RepoPath>,
}

/// How a call ended.
pub(super) struct CallOutcome {
    pub status: ActionStatus,
    pub duration_ms: Option<u64>,
    /// Whether the files were measured both before and after its work.
    pub is_measured: bool,
}

impl PendingCall {
    /// Locates the files of `call`, and masks its secrets.
    pub fn new(
        context: &Context,
        masker: &Masker,
        session: &str,
        call: Call,
        since: Timestamp,
    ) -> Result<Self> {
        let mut pending = Self {
            session: session.to_owned(),
            call,
            since,
            order: 0,
            measured_at: BTreeMap::new(),
            paths: Vec::new(),
            outside: Vec::new(),
            edits: Vec::new(),
            overlapped: false,
            changed_by_others: Vec::new(),
        };
        if let Reach::Files(names) = &mut pending.call.reach {
            // They are not masked, so they must not stay in the state file.
            let names = mem::take(names);
            pending.locate(context, names)?;
        }

        pending.mask(masker);
        for words in [&mut pending.call.target, &mut pending.call.summary] {
            *words = text::clip(words, MAX_TEXT);
        }
        Ok(pending)
    }

    pub fn mask(&mut self, masker: &Masker) {
        let call = [&mut self.call.target, &mut self.call.summary];
        for words in self.outside.iter_mut().chain(call) {
            *words = masker.script(words);
        }
    }

    /// Sorts `names` into `paths` and `outside`, and makes them the call's target.
    fn locate(&mut self, context: &Context, names: Vec<String>) -> Result<()> {
        let root = context.repo.root()?;
        let mut shown = Vec::new();
        for name in names {
            let Destination { link, target } =
                Destination::of(root, &context.directory.join(&name));
            shown.push(match link.as_ref().or(target.as_ref()) {
                Some(path) => path.to_string(),
                None => name.clone(),
            });

            // A write may go through a symlink or replace it. A deletion only removes the link.
            let is_write = self.call.r#type == ActionType::FileWrite;
            if target.is_none() && (link.is_none() || is_write) {
                self.outside.push(name);
            }
            self.paths.extend(link);
            self.paths.extend(target);
        }

        self.paths.dedup();
        self.call.target = shown.join(", ");
        Ok(())
    }

    /// Whether it can change any file, and not only those that it names.
    pub fn is_command(&self) -> bool {
        self.call.reach == Reach::Any
    }

    pub fn is_same_call(&self, other: &Self) -> bool {
        self.session == other.session
            && self.call.id == other.call.id
            && (self.call.id.is_some() || self.call.target == other.call.target)
    }

    /// Whether it names `path`, or a folder that `path` is in.
    pub fn names(&self, path: &RepoPath) -> bool {
        self.paths.iter().any(|named| path.is_under(named))
    }

    pub fn has_edit_under(&self, named: &RepoPath) -> bool {
        self.edits.iter().any(|edit| edit.path.is_under(named))
    }

    /// `last` is the last measurement. The action has no sequence number yet.
    pub fn into_action(
        self,
        context: &Context,
        last: Option<&DiskState>,
        outcome: CallOutcome,
    ) -> Action {
        let repo = &context.repo;
        let mut unmeasured = Vec::new();
        let mut unchanged = Vec::new();
        for path in &self.paths {
            let is_covered = path.is_plain() && last.is_some_and(|last| last.covers(repo, path));
            if !is_covered {
                unmeasured.push(path.to_string());
            } else if outcome.is_measured && !is_symlink(repo, path) && !self.saw_change(path) {
                unchanged.push(path.clone());
            }
        }
        unmeasured.extend(self.outside);

        let has_measured_files = unmeasured.is_empty() || !unchanged.is_empty();
        let measured = !self.edits.is_empty() || (outcome.is_measured && has_measured_files);
        let reversible = measured
            && self.call.r#type.is_file()
            && unmeasured.is_empty()
            && self.edits.iter().all(|edit| can_undo(repo, edit));

        Action {
            sequence: 0,
            r#type: self.call.r#type,
            target: self.call.target,
            summary: self.call.summary,
            status: outcome.status,
            duration_ms: outcome.duration_ms,
            at: context.now(),
            measured,
            reversible,
            overlapped: self.overlapped,
            paths: self.paths,
            unmeasured,
            unchanged,
            edits: self.edits,
        }
    }

    /// Whether anything under `named` changed while it ran, whoever changed it.
    fn saw_change(&self, named: &RepoPath) -> bool {
        self.has_edit_under(named)
            || self
                .changed_by_others
                .iter()
                .any(|path| path.is_under(named))
    }
}

fn is_symlink(repo: &Repo, path: &RepoPath) -> bool {
    absolute(repo, path).is_ok_and(|location| location.is_symlink())
}

fn can_undo(repo: &Repo, edit: &Edit) -> bool {
    if edit.was_ignored || edit.is_submodule() {
        return false;
    }
    let Some(before) = &edit.before else {
        return true;
    };
    before.bytes != Bytes::Unknown && before.id.get().is_some_and(|id| repo.has(id))
}
