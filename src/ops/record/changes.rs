//! Writes down exactly what a run did to the files, so that it can be rolled back.

use super::execute::Execution;
use crate::ecosystem::clutter::is_made_by_tools;
use crate::model::error::Result;
use crate::model::receipt::Changes;
use crate::storage::evidence::{self, Evidence};
use crate::sys::git::Repo;
use crate::worktree::raw::Copier;
use crate::worktree::{DiskState, Fingerprint};

/// Stores the exact bytes of the files. Call it before they can change.
pub fn keep_disk_state(repo: &Repo, fingerprint: &Fingerprint) -> Result<DiskState> {
    let mut copier = Copier::new(repo)?;
    let state = DiskState::capture(repo, fingerprint, &mut copier, is_made_by_tools)?;
    Evidence::of(repo).account(copier.bytes_written)?;
    Ok(state)
}

/// Adds to the evidence of `execution` the edits that were made since `before`.
pub(super) fn add_to_evidence(
    repo: &Repo,
    before: DiskState,
    execution: &mut Execution,
) -> Result<()> {
    let Some(after) = &execution.after else {
        return Ok(());
    };
    let edits = before.edits_until(repo, &keep_disk_state(repo, after)?, after)?;
    if !edits.is_empty() {
        // If the run committed, `after` has another base than the files that a rollback needs.
        let began_on = repo.tree_of(execution.receipt.revision)?;
        Evidence::of(repo).keep_base(began_on)?;
        let changes = Changes {
            edits,
            folders: before.untracked_folders,
        };
        execution.bundle.add_json(evidence::CHANGES, &changes);
    }
    Ok(())
}
