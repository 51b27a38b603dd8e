//! The evidence of what was done to the files, in a session or by a run.

use super::{ACTIONS, Bundle, CHANGES, Evidence, SESSION};
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::{
    Action, Bytes, Changes, Digest, Edit, FileState, Receipt, Session, SessionStatus, Signed,
};
use crate::model::text::path_bytes;
use crate::storage::ledger::Ledger;
use crate::sys::git::{ByteSlice, Place, Repo};
use crate::worktree::item_of;
use crate::worktree::location::worktree_name;

#[derive(Default)]
pub struct History {
    pub actions: Vec<Action>,
    /// A run's edits, or those of a session that no action accounts for.
    pub changes: Changes,
    /// Where the receipt had to cap its claims or anomalies.
    pub whole: Option<Session>,
}

impl History {
    pub fn in_bundle(bundle: &Bundle) -> Self {
        let (actions, changes) = (
            bundle.json(ACTIONS).unwrap_or_default(),
            bundle.json(CHANGES).unwrap_or_default(),
        );
        Self {
            actions,
            changes,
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

    /// This clone's rollbacks of a receipt, if they are among its latest receipts.
    pub fn rollbacks(repo: &Repo, of: &Signed) -> Vec<Digest> {
        const HORIZON: usize = 200;
        let horizon = if of.receipt.touched.is_empty() {
            0
        } else {
            HORIZON
        };
        let later = Ledger::of(repo)
            .finishes()
            .take(horizon)
            .take_while(|finish| finish.line.id != of.id());
        let undoes = |session: &Session| {
            session.rollback_of == Some(of.id()) && session.status == SessionStatus::RolledBack
        };
        let receipts = later.filter_map(|finish| Signed::open(finish.line).ok());
        receipts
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
        receipt.touched = Edit::by_path(self.edits())
            .into_keys()
            .map(str::to_owned)
            .collect();
        (session.actions, session.worktree) = (self.actions.len(), worktree_name(repo));
        let mut bundle = Bundle::default();
        if !self.actions.is_empty() || !self.changes.edits.is_empty() {
            bundle.add_json(ACTIONS, &self.actions);
            bundle.add_json(CHANGES, &self.changes);
        }
        bundle
    }

    /// What a receipt changed, as `git apply` takes it. Another agent's edits of the same time are left out.
    pub fn patch(repo: &Repo, signed: &Signed) -> Result<Vec<u8>> {
        let receipt = &signed.receipt;
        let between = || {
            let own = Self::of(repo, receipt).filter(|_| receipt.session.is_some());

            match own {
                Some(history) => history.trees(repo).ok(),
                None => Some([
                    receipt.workspace_before.get()?,
                    receipt.workspace_after.get()?,
                ]),
            }
        };
        let patch = |[before, after]: [ObjectId; 2]| {
            if before == after {
                Some(Vec::new())
            } else {
                repo.patch(before, after).ok()
            }
        };
        between().and_then(patch).ok_or_else(|| {
            let message = format!("the files of receipt {} are not here", signed.id().short());
            let hint = "snapshots stay in the clone that made them, until they are purged or pass its size limits";
            Error::new(ErrorCode::EvidenceMissing, message, hint)
        })
    }

    /// Two trees with only the edited files: before the first edit of each, and after the last.
    fn trees(&self, repo: &Repo) -> Result<[ObjectId; 2]> {
        let mut sides = [Vec::new(), Vec::new()];
        for (name, edits) in Edit::by_path(self.edits()) {
            let ends = [
                edits.first().map(|edit| &edit.before),
                edits.last().map(|edit| &edit.after),
            ];
            for (side, state) in sides.iter_mut().zip(ends) {
                side.push((
                    path_bytes(name),
                    state.and_then(|state| item_of(repo, state.as_ref()?)),
                ));
            }
        }
        let [before, after] = sides.map(|side| {
            let files = side.iter().map(|(path, item)| (path.as_bstr(), *item));
            let tree = repo.edit_tree(repo.format().empty_tree(), files)?;
            repo.write_tree(tree, Place::Snapshots).map(|_| tree)
        });
        Ok([before?, after?])
    }

    /// Removes every version of the edited files from among the snapshots. Gives how many that was.
    pub fn purge(&self, repo: &Repo) -> usize {
        let states = self
            .edits()
            .flat_map(|edit| edit.before.iter().chain(&edit.after));
        let ids = states.flat_map(|FileState { id, bytes, .. }| match bytes {
            Bytes::Blob(raw) => [id, raw],
            _ => [id, id],
        });
        ids.filter_map(|id| repo.format().parse(id))
            .filter(|id| repo.remove_snapshot_object(*id))
            .count()
    }
}
