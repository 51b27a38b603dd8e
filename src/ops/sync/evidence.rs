//! Logs and snapshots on a remote: shared only when asked, and fetched only when needed.

use super::Remote;
use crate::model::error::{OrLog, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::{Digest, Receipt, Signed, Snapshot};
use crate::storage::evidence::{Bundle, Evidence, MAX_PART_BYTES};
use crate::sys::git::{Item, Place, Repo};
use crate::trust::config;
use std::collections::BTreeMap;

const PREFIX: &str = "refs/receipt-evidence/";
const INCOMING: &str = "refs/receipts-incoming/";
/// The folder of an evidence commit that holds the tree that the command ran on.
const SNAPSHOT_FOLDER: &str = "snapshot";
const REFS_PER_PUSH: usize = 200;

fn ref_name(digest: Digest) -> String {
    format!("{PREFIX}{}", digest.hex())
}

impl Remote<'_> {
    fn shared_evidence(&self) -> Result<Vec<String>> {
        let refs = self
            .repo
            .remote_refs(&self.address, &[&format!("{PREFIX}*")])
            .map_err(|cause| self.failed("list the evidence on", &cause))?;
        Ok(refs
            .into_iter()
            .map(|(name, _)| name)
            .filter(|name| name.starts_with(PREFIX))
            .collect())
    }

    fn push_all(&self, refspecs: &[String], action: &str) -> Result<usize> {
        refspecs
            .chunks(REFS_PER_PUSH)
            .try_for_each(|batch| self.repo.push(&self.address, batch))
            .map_err(|cause| self.failed(action, &cause))?;
        Ok(refspecs.len())
    }

    /// The newest ancestor of `revision` that the remote has. As a parent, it spares sending its files again
    /// and publishes no commit.
    fn published_ancestor(&self, revision: ObjectId) -> Option<ObjectId> {
        let arguments = [
            "--first-parent",
            &revision.to_string(),
            "--not",
            &format!("--remotes={}", self.tracking),
        ];
        match self.repo.list_commits(&arguments).ok()?.last() {
            Some(oldest) => self.repo.commit(*oldest).ok()?.parents.first().copied(),
            None => Some(revision),
        }
    }
}

/// Shares the evidence of `receipts` that is here and not there yet. Gives how many that was.
pub fn push_evidence(remote: &Remote, receipts: &[Signed]) -> Result<usize> {
    let (repo, shared) = (remote.repo, remote.shared_evidence()?);
    let mut refspecs = BTreeMap::new();
    for signed in receipts {
        let receipt = &signed.receipt;
        let name = receipt
            .evidence
            .map(ref_name)
            .filter(|name| !shared.contains(name) && !refspecs.contains_key(name));
        let Some((name, bundle)) =
            name.and_then(|name| Some((name, Evidence::of(repo).bundle(receipt)?)))
        else {
            continue;
        };
        let part = |(name, bytes): (&String, &Vec<u8>)| {
            Ok((
                name.as_str().into(),
                Item::file(repo.write_blob(bytes, Place::Snapshots)?),
            ))
        };
        let mut entries = bundle.parts.iter().map(part).collect::<Result<Vec<_>>>()?;
        let kept = receipt
            .workspace_before
            .get()
            .filter(|_| receipt.snapshot == Some(Snapshot::Kept));
        let mut parent = None;
        if let Some(tree) = kept.filter(|tree| repo.has_whole_tree(*tree)) {
            entries.push((SNAPSHOT_FOLDER.into(), Item::tree(tree)));
            parent = receipt
                .revision
                .and_then(|commit| remote.published_ancestor(commit));
        }
        let commit = repo.write_commit(
            repo.make_tree(entries)?,
            parent,
            "Share the evidence of a receipt",
            Place::Snapshots,
        )?;
        refspecs.insert(name.clone(), format!("{commit}:{name}"));
    }
    remote.push_all(
        &refspecs.into_values().collect::<Vec<_>>(),
        "send evidence to",
    )
}

/// Gets a receipt's evidence from the first remote that has it as the receipt signed it.
pub fn fetch_evidence(repo: &Repo, receipt: &Receipt) -> Option<Bundle> {
    let digest = receipt.evidence?;
    let incoming = format!("{INCOMING}{}", digest.hex());
    let from = |remote: &String| {
        repo.fetch(remote, &[format!("+{}:{incoming}", ref_name(digest))])
            .ok()?;
        let tip = repo.tip(&incoming);
        let _ = repo.delete_ref(&incoming);
        let tree = repo.commit(tip?).ok()?.tree;
        let (mut bundle, mut budget) = (
            Bundle::default(),
            MAX_PART_BYTES.checked_sub(repo.size_of(tree)?.saturating_mul(1000))?,
        );
        for (name, blob) in repo
            .entries(tree)
            .ok()?
            .into_iter()
            .filter_map(|(name, item)| Some((name, item.as_blob()?)))
        {
            budget = budget.checked_sub(repo.size_of(blob)?)?;
            bundle.parts.insert(name.to_string(), repo.blob(blob).ok()?);
        }
        Some(bundle).filter(|bundle| bundle.digest() == digest)
    };
    let bundle = config::sharing_remotes(repo).iter().find_map(from)?;
    Evidence::of(repo)
        .put(&bundle)
        .or_log("keep fetched evidence");
    Some(bundle)
}

/// Removes the shared evidence with these digests, or all of it. Gives how many were there.
pub fn purge_remote_evidence(remote: &Remote, digests: Option<&[Digest]>) -> Result<usize> {
    let wanted = |name: &String| {
        digests.is_none_or(|digests| digests.iter().any(|digest| ref_name(*digest) == *name))
    };
    let deletions: Vec<String> = remote
        .shared_evidence()?
        .into_iter()
        .filter(wanted)
        .map(|name| format!(":{name}"))
        .collect();
    remote.push_all(&deletions, "remove evidence from")
}

/// A receipt's evidence from this clone, or else from a remote that it was shared with.
pub fn find_evidence(repo: &Repo, receipt: &Receipt) -> Option<Bundle> {
    Evidence::of(repo)
        .bundle(receipt)
        .or_else(|| fetch_evidence(repo, receipt))
}
