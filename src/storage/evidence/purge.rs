//! Removes evidence at the user's request.

use super::folder::Evidence;
use crate::model::error::{During, OrLog, Result};
use crate::model::ids::{ObjectId, StatedId};
use crate::model::receipt::{Receipt, Signed};
use crate::storage::ledger::Ledger;
use crate::sys::files;
use std::fs;
use std::time::SystemTime;

impl Evidence<'_> {
    /// Removes a receipt's log, its reports and the uncommitted files of its snapshots. Gives how
    /// many files that was.
    pub fn purge(&self, receipt: &Receipt) -> usize {
        let mut removed = 0;
        if let Some(manifest) = receipt.evidence {
            for digest in self.digests_under(manifest) {
                if files::remove_file(&self.path(digest)) {
                    removed += 1;
                }
            }
        }

        let base = self
            .repo
            .tree_of(receipt.revision)
            .or_log("read the receipt's commit")
            .unwrap_or(self.repo.format().empty_tree());
        let trees = [receipt.workspace_before, receipt.workspace_after];
        for tree in trees.into_iter().filter_map(StatedId::get) {
            removed += self.purge_snapshot(base, tree);
        }

        if !self.has_snapshot_on(base) {
            self.release_base(base);
        }
        removed
    }

    /// Whether a receipt of this clone that still has its evidence may have a snapshot on `base`.
    fn has_snapshot_on(&self, base: ObjectId) -> bool {
        let finishes = Ledger::of(self.repo).finishes();
        let mut receipts =
            finishes.filter_map(|it| Signed::open(it.line).or_log("read a receipt in the ledger"));
        receipts.any(|Signed { receipt, .. }| {
            (receipt.snapshot.is_some() || !receipt.touched.is_empty())
                && receipt
                    .evidence
                    .is_some_and(|manifest| self.path(manifest).exists())
                && self
                    .repo
                    .tree_of(receipt.revision)
                    .is_ok_and(|tree| tree == base)
        })
    }

    /// Removes the files of `tree` that differ from those of `base`.
    fn purge_snapshot(&self, base: ObjectId, tree: ObjectId) -> usize {
        let changes = self
            .repo
            .diff(base, tree)
            .or_log("read a snapshot")
            .unwrap_or_default();
        let mut removed = 0;
        for item in changes.into_iter().filter_map(|change| change.after) {
            if self.repo.remove_snapshot_object(item.id) {
                removed += 1;
            }
        }
        removed
    }

    /// Removes everything, snapshots too. Gives how many files that was.
    pub fn purge_all(&self) -> Result<usize> {
        let mut removed = 0;
        files::walk(&self.folder, &mut |_, _| removed += 1);
        if self.folder.exists() {
            fs::remove_dir_all(&self.folder)
                .during(format_args!("remove {}", self.folder.display()))?;
        }
        self.release_bases();
        Ok(removed)
    }

    /// Removes what was last used before `cutoff`. Gives how many files that was.
    pub fn purge_unused_since(&self, cutoff: SystemTime) -> usize {
        let mut removed = 0;
        files::walk(&self.folder, &mut |path, file| {
            if file.modified().is_ok_and(|used| used < cutoff) && files::remove_file(path) {
                removed += 1;
            }
        });

        self.release_bases();
        removed
    }
}
