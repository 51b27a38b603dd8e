//! Writes down exactly what a run did to the files, so that it can be rolled back.

use super::Execution;
use crate::model::error::Result;
use crate::model::receipt::Changes;
use crate::storage::evidence::{self, Evidence};
use crate::sys::git::Repo;
use crate::worktree::{Exact, Fingerprint};

/// Call it before the files can change.
pub fn keep_exact(repo: &Repo, fingerprint: &Fingerprint) -> Result<Exact> {
    let (exact, written) = Exact::keep(repo, fingerprint)?;
    Evidence::of(repo).account(written).map(|()| exact)
}

pub(super) fn note(repo: &Repo, before: Exact, execution: &mut Execution) -> Result<()> {
    let Some(after) = &execution.after else {
        return Ok(());
    };
    let edits = before.edits_until(repo, &keep_exact(repo, after)?, after)?;
    if !edits.is_empty() {
        execution.bundle.add_json(
            evidence::CHANGES,
            &Changes {
                edits,
                folders: before.folders,
            },
        );
    }
    Ok(())
}
