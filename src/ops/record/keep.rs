//! Keeps the evidence of a run. Trouble with evidence never costs the receipt.

use crate::model::error::Result;
use crate::ops::context::Context;
use crate::storage::evidence::{Bundle, Evidence};
use crate::worktree::{self, Fingerprint};

/// Says whether all of it was kept.
pub fn keep_snapshot(context: &Context, fingerprint: &Fingerprint) -> bool {
    let keep = || -> Result<bool> {
        let kept = worktree::keep_snapshot(&context.repo, fingerprint)?;
        Evidence::of(&context.repo).account(kept.bytes_written)?;
        Ok(kept.whole)
    };
    keep().unwrap_or_else(|cause| {
        context
            .sink
            .warn(&format!("the snapshot was not kept: {cause}"));
        false
    })
}

pub fn keep_evidence(context: &Context, bundle: &Bundle) {
    if !bundle.parts.is_empty()
        && let Err(cause) = Evidence::of(&context.repo).put(bundle)
    {
        context.sink.warn(&format!("the log was not kept: {cause}"));
    }
}
