//! Stores exported receipts as they are. Whether they count is still for the policy to say.

use super::unpack::ExportedReceipt;
use crate::model::error::Result;
use crate::model::receipt::Signed;
use crate::ops::context::Context;
use crate::ops::export::folder_layout::{WORKTREE_DIFF, base_tree};
use crate::ops::record;
use crate::storage::evidence::Evidence;
use crate::storage::receipts::{Catalog, Writer};
use crate::sys::git::Repo;
use crate::trust::signing::{self, Signature};
use serde::Serialize;
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Intake {
    Stored,
    Countersigned,
    /// The store had it already.
    Known,
}

pub struct Imported {
    /// What the store now holds: the receipt itself, or the one that countersigns it.
    pub signed: Signed,
    pub intake: Intake,
}

/// A copy with a forged signature must not keep the real one out.
pub(super) fn is_known(catalog: &Catalog, signed: &Signed) -> Result<bool> {
    let known = catalog.find(&signed.id().hex())?;
    Ok(known.is_some_and(|known| signing::verify(&known) == Signature::Good))
}

pub fn store(context: &Context, exports: &[ExportedReceipt]) -> Result<Vec<Imported>> {
    let store = context.store()?;
    let catalog = Catalog::open(&store)?;

    let mut imported = Vec::new();
    for exported in exports {
        let signed = exported.signed.clone();
        let contents = exported.contents()?;
        if let Some(bundle) = &contents.evidence {
            record::keep_evidence(context, bundle);
        }
        if let Some(patch) = &contents.worktree_diff
            && let Err(cause) = restore_snapshot(&context.repo, &signed, patch)
        {
            context.sink.warn(&format!(
                "the files of receipt {} were not rebuilt: {cause}",
                signed.id().short()
            ));
        }

        let intake = if is_known(&catalog, &signed)? {
            Intake::Known
        } else {
            Writer::lock(&context.repo)?.receive(&signed, None)?;
            Intake::Stored
        };
        imported.push(Imported { signed, intake });
    }
    Ok(imported)
}

/// Rebuilds the uncommitted files that a run saw, so that it can be replayed here.
fn restore_snapshot(
    repo: &Repo,
    Signed { receipt, .. }: &Signed,
    patch: &[u8],
) -> Result<(), String> {
    let tree = receipt
        .workspace_before
        .get()
        .filter(|tree| repo.format().admits(*tree))
        .ok_or("it is from another kind of repository")?;
    if patch.is_empty() || repo.has_whole_tree(tree) {
        return Ok(());
    }
    let base =
        base_tree(repo, receipt).ok_or("its commit is not here; fetch that, and import again")?;
    let rebuilt = repo
        .apply_to_snapshot(base, patch)
        .map_err(|cause| cause.message)?;
    Evidence::of(repo)
        .account(patch.len() as u64)
        .map_err(|cause| cause.message)?;
    if rebuilt == Some(tree) {
        Ok(())
    } else {
        Err(format!(
            "{WORKTREE_DIFF} gives another tree than the one signed"
        ))
    }
}
