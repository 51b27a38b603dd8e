//! Writes down exactly what a run did to the files, so that it can be rolled back.

use super::execute::Execution;
use crate::model::error::Result;
use crate::model::receipt::Changes;
use crate::storage::evidence::{self, Evidence};
use crate::sys::git::Repo;
use crate::worktree::{Exact, Fingerprint};

/// Stores the exact bytes of the files. Call it before they can change.
pub fn keep_exact(repo: &Repo, fingerprint: &Fingerprint) -> Result<Exact> {
    let (exact, written) = Exact::keep(repo, fingerprint)?;
    Evidence::of(repo).account(written)?;
    Ok(exact)
}

/// Adds to the evidence of `execution` the edits that were made since `before`.
pub(super) fn add_to_evidence(repo: &Repo, before: Exact, execution: &mut Execution) -> Result<()> {
    let Some(after) = &execution.after else {
        return Ok(());
    };
    let edits = before.edits_until(repo, &keep_exact(repo, after)?, after)?;
    if !edits.is_empty() {
        let changes = Changes {
            edits,
            folders: before.folders,
        };
        execution.bundle.add_json(evidence::CHANGES, &changes);
    }
    Ok(())
}
