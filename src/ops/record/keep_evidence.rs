//! Keeps the evidence of a run. Trouble with evidence never costs the receipt.

use crate::model::error::Result;
use crate::ops::context::Context;
use crate::storage::evidence::{Bundle, Evidence};
use crate::sys::git::Repo;
use crate::worktree::{self, Fingerprint, LargeFiles};

/// Stores the uncommitted files of `fingerprint`. Says whether all of them were kept.
pub fn keep_snapshot(context: &Context, fingerprint: &Fingerprint) -> bool {
    keep_snapshot_with(context, fingerprint, LargeFiles::Copy)
}

pub fn keep_snapshot_with(context: &Context, fingerprint: &Fingerprint, large: LargeFiles) -> bool {
    match store_snapshot(&context.repo, fingerprint, large) {
        Ok(is_whole) => is_whole,
        Err(cause) => {
            context
                .sink
                .warn(&format!("the snapshot was not kept: {cause}"));
            false
        }
    }
}

fn store_snapshot(repo: &Repo, fingerprint: &Fingerprint, large: LargeFiles) -> Result<bool> {
    let kept = worktree::keep_snapshot(repo, fingerprint, large)?;
    Evidence::of(repo).keep_base(repo.tree_of(fingerprint.head.commit)?)?;
    Evidence::of(repo).account(kept.bytes_written)?;
    Ok(kept.whole)
}

pub fn keep_evidence(context: &Context, bundle: &Bundle) {
    if !bundle.parts.is_empty()
        && let Err(cause) = Evidence::of(&context.repo).put(bundle)
    {
        context.sink.warn(&format!("the log was not kept: {cause}"));
    }
}
