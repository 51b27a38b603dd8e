//! The evidence of what was done to the files, in a session or by a run.

use super::{ACTIONS, Bundle, CHANGES, Evidence, SESSION};
use crate::model::error::{Error, ErrorCode, OrLog, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::{
    Action, Changes, Digest, Edit, FileState, Receipt, Session, SessionStatus, Signed,
};
use crate::model::repo_path::RepoPath;
use crate::storage::ledger::Ledger;
use crate::sys::git::{ByteSlice, Place, Repo};
use crate::worktree::location::worktree_name;
use crate::worktree::raw::item_of;
use std::collections::HashSet;

/// How many of the latest receipts are searched for the rollbacks of one.
const SEARCHED_FOR_ROLLBACKS: usize = 200;

#[derive(Default)]
pub struct History {
    pub actions: Vec<Action>,
    /// A run's edits, or those of a session that no action accounts for.
    pub changes: Changes,
    /// The session with all of its claims and anomalies, where the receipt had to cap them.
    pub whole: Option<Session>,
}

impl History {
    pub fn in_bundle(bundle: &Bundle) -> Self {
        Self {
            actions: bundle.json(ACTIONS).unwrap_or_default(),
            changes: bundle.json(CHANGES).unwrap_or_default(),
            whole: bundle.json(SESSION),
        }
    }

    /// Nothing if the receipt has evidence and it is not in this clone.
    pub fn of(repo: &Repo, receipt: &Receipt) -> Option<Self> {
        match receipt.evidence {
            Some(_) => Evidence::of(repo)
                .bundle(receipt)
                .map(|bundle| Self::in_bundle(&bundle)),
            None => Some(Self::default()),
        }
    }

    /// The turns of one session in one worktree, as one. They can overlap, so an edit that several of
    /// them hold is taken once.
    pub fn joined(turns: impl IntoIterator<Item = Self>) -> Self {
        let mut whole = Self::default();
        let mut seen = HashSet::new();
        let mut is_new = |edit: &Edit| seen.insert((edit.order, edit.path.clone()));
        for turn in turns {
            let is_first = whole.edits().next().is_none();
            for mut action in turn.actions {
                action.edits.retain(&mut is_new);
                whole.actions.push(action);
            }
            whole
                .changes
                .edits
                .extend(turn.changes.edits.into_iter().filter(&mut is_new));
            // Only the folders that were there before the first edit are the person's.
            if is_first {
                whole.changes.folders = turn.changes.folders;
            }
        }
        whole
    }

    /// This clone's rollbacks of a receipt, if they are among its latest receipts.
    pub fn rollbacks(repo: &Repo, of: &Signed) -> Vec<Digest> {
        if of.receipt.touched.is_empty() {
            return Vec::new();
        }

        let id = of.id();
        let undoes = |session: &Session| {
            session.rollback_of == Some(id) && session.status == SessionStatus::RolledBack
        };
        Ledger::of(repo)
            .finishes()
            .take(SEARCHED_FOR_ROLLBACKS)
            .take_while(|finish| finish.line.id != id)
            .filter_map(|finish| Signed::open(finish.line).or_log("read a receipt in the ledger"))
            .filter(|signed| signed.receipt.session.as_ref().is_some_and(undoes))
            .map(|signed| signed.id())
            .collect()
    }

    pub fn edits(&self) -> impl Iterator<Item = &Edit> {
        self.actions
            .iter()
            .flat_map(|action| &action.edits)
            .chain(&self.changes.edits)
    }

    /// Sums itself up in the receipt, and gives the evidence to go with it.
    pub fn seal(&self, repo: &Repo, receipt: &mut Receipt, session: &mut Session) -> Bundle {
        receipt.touched = self.edits().map(|edit| edit.path.clone()).collect();
        receipt.touched.sort_unstable();
        receipt.touched.dedup();
        session.actions = self.actions.len();
        session.worktree = worktree_name(repo);

        let mut bundle = Bundle::default();
        if !self.actions.is_empty() || !self.changes.edits.is_empty() {
            bundle.add_json(ACTIONS, &self.actions);
            bundle.add_json(CHANGES, &self.changes);
        }
        bundle
    }

    /// What a receipt changed, as `git apply` takes it. Edits that another agent made at the same
    /// time are left out.
    pub fn patch(repo: &Repo, signed: &Signed) -> Result<Vec<u8>> {
        if let Some(trees) = Trees::of(repo, &signed.receipt) {
            if trees.before == trees.after {
                return Ok(Vec::new());
            }
            if let Some(patch) = repo.patch(trees.before, trees.after).or_log("make a patch") {
                return Ok(patch);
            }
        }

        Err(Error::new(
            ErrorCode::EvidenceMissing,
            format!("the files of receipt {} are not here", signed.id().short()),
            "snapshots stay in the clone that made them, \
             until they are purged or pass its size limits",
        ))
    }

    /// Two trees with only the edited files: before the first edit of each, and after the last.
    fn trees(&self, repo: &Repo) -> Result<Trees> {
        let mut before = Vec::new();
        let mut after = Vec::new();
        for (path, edits) in Edit::by_path(self.edits()) {
            before.push((path, edits.first().and_then(|edit| edit.before.as_ref())));
            after.push((path, edits.last().and_then(|edit| edit.after.as_ref())));
        }
        Ok(Trees {
            before: write_tree(repo, &before)?,
            after: write_tree(repo, &after)?,
        })
    }

    /// Removes every version of the edited files from the snapshots. Gives how many that was.
    pub fn purge(&self, repo: &Repo) -> usize {
        let mut removed = 0;
        for id in self
            .edits()
            .flat_map(Edit::states)
            .flat_map(FileState::object_ids)
        {
            if repo.format().admits(id) && repo.remove_snapshot_object(id) {
                removed += 1;
            }
        }
        removed
    }
}

/// The two sides of a patch.
struct Trees {
    before: ObjectId,
    after: ObjectId,
}

impl Trees {
    fn of(repo: &Repo, receipt: &Receipt) -> Option<Self> {
        if receipt.session.is_some()
            && let Some(history) = History::of(repo, receipt)
        {
            return history
                .trees(repo)
                .or_log("build the trees of a session's edits");
        }
        Some(Self {
            before: receipt.workspace_before.get()?,
            after: receipt.workspace_after.get()?,
        })
    }
}

/// Writes a tree of just these files among the snapshots.
fn write_tree(repo: &Repo, files: &[(&RepoPath, Option<&FileState>)]) -> Result<ObjectId> {
    let items = files.iter().map(|(path, state)| {
        let item = state.and_then(|state| item_of(repo, state));
        (path.as_bytes().as_bstr(), item)
    });
    let tree = repo.edit_tree(repo.format().empty_tree(), items)?;
    repo.write_tree(tree, Place::Snapshots)?;
    Ok(tree)
}
