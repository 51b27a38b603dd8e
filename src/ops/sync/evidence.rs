//! Logs and snapshots on a remote: shared only when asked, and fetched only when needed.

use super::remote::Remote;
use crate::model::error::{OrLog, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::{Digest, Receipt, Signed, Snapshot};
use crate::storage::evidence::{Bundle, Evidence, MAX_PART_BYTES};
use crate::sys::git::{Item, Place, Repo};
use crate::trust::config;
use std::collections::{BTreeMap, HashSet};

const PREFIX: &str = "refs/receipt-evidence/";
const INCOMING: &str = "refs/receipts-incoming/";
/// The folder of an evidence commit that holds the tree that the command ran on.
const SNAPSHOT_FOLDER: &str = "snapshot";
const REFS_PER_PUSH: usize = 200;
/// Each byte of a fetched tree object counts this many times against the size limit, which bounds
/// the number of parts.
const TREE_BYTE_WEIGHT: u64 = 1000;

fn ref_name(digest: Digest) -> String {
    format!("{PREFIX}{}", digest.hex())
}

impl Remote<'_> {
    /// The names of the evidence refs that the remote has.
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
        for batch in refspecs.chunks(REFS_PER_PUSH) {
            self.repo
                .push(&self.address, batch)
                .map_err(|cause| self.failed(action, &cause))?;
        }
        Ok(refspecs.len())
    }

    /// The newest ancestor of `revision` that the remote has. With it as the parent, git does not
    /// send its files again, and no commit gets published.
    fn published_ancestor(&self, revision: ObjectId) -> Option<ObjectId> {
        let arguments = [
            "--first-parent",
            &revision.to_string(),
            "--not",
            &format!("--remotes={}", self.tracking),
        ];
        let unpublished = self
            .repo
            .list_commits(&arguments)
            .or_log("list the unpublished commits")?;
        let Some(oldest) = unpublished.last() else {
            return Some(revision);
        };
        let oldest = self.repo.commit(*oldest).or_log("read a commit")?;
        oldest.parents.first().copied()
    }
}

/// Shares the evidence of `receipts` that is here and not there yet. Gives how many that was.
pub fn push_evidence(remote: &Remote, receipts: &[Signed]) -> Result<usize> {
    let shared = remote.shared_evidence()?;
    let mut commits = BTreeMap::new();
    for signed in receipts {
        let receipt = &signed.receipt;
        let Some(name) = receipt.evidence.map(ref_name) else {
            continue;
        };
        if shared.contains(&name) || commits.contains_key(&name) {
            continue;
        }
        if let Some(bundle) = Evidence::of(remote.repo).bundle(receipt) {
            commits.insert(name, commit_evidence(remote, receipt, &bundle)?);
        }
    }

    let refspecs: Vec<String> = commits
        .iter()
        .map(|(name, commit)| format!("{commit}:{name}"))
        .collect();
    remote.push_all(&refspecs, "send evidence to")
}

/// A commit with one file for each part of `bundle`, and the snapshot if it is here whole.
fn commit_evidence(remote: &Remote, receipt: &Receipt, bundle: &Bundle) -> Result<ObjectId> {
    let repo = remote.repo;
    let mut entries = Vec::new();
    for (name, bytes) in &bundle.parts {
        let blob = repo.write_blob(bytes, Place::Snapshots)?;
        entries.push((name.as_str().into(), Item::file(blob)));
    }

    let mut parent = None;
    if receipt.snapshot == Some(Snapshot::Kept)
        && let Some(snapshot) = receipt.workspace_before.get()
        && repo.has_whole_tree(snapshot)
    {
        entries.push((SNAPSHOT_FOLDER.into(), Item::tree(snapshot)));
        parent = receipt
            .revision
            .and_then(|commit| remote.published_ancestor(commit));
    }

    let tree = repo.make_tree(entries)?;
    repo.write_commit(
        tree,
        parent,
        "Share the evidence of a receipt",
        Place::Snapshots,
    )
}

/// Gets a receipt's evidence from the first remote that has it as the receipt signed it.
pub fn fetch_evidence(repo: &Repo, receipt: &Receipt) -> Option<Bundle> {
    let digest = receipt.evidence?;
    let bundle = config::sharing_remotes(repo)
        .into_iter()
        .map(|remote| config::repository_instead_of(repo, &remote).map_or(remote, |it| it.address))
        .find_map(|address| fetch_bundle(repo, &address, digest))?;
    Evidence::of(repo)
        .put(&bundle)
        .or_log("keep fetched evidence");
    Some(bundle)
}

fn fetch_bundle(repo: &Repo, remote: &str, digest: Digest) -> Option<Bundle> {
    let incoming = format!("{INCOMING}{}", digest.hex());
    let refspec = format!("+{}:{incoming}", ref_name(digest));
    repo.fetch(remote, &[refspec]).or_log("fetch evidence")?;
    let tip = repo.tip(&incoming);
    repo.delete_ref(&incoming)
        .or_log("delete the ref of fetched evidence");

    let commit = repo.commit(tip?).or_log("read fetched evidence")?;
    read_bundle(repo, commit.tree).filter(|bundle| bundle.digest() == digest)
}

/// The files at the top of `tree`. Nothing if they are too large, which is known before they are
/// read.
fn read_bundle(repo: &Repo, tree: ObjectId) -> Option<Bundle> {
    let listing_cost = repo.size_of(tree)?.saturating_mul(TREE_BYTE_WEIGHT);
    let mut bytes_left = MAX_PART_BYTES.checked_sub(listing_cost)?;

    let mut bundle = Bundle::default();
    for (name, item) in repo.entries(tree).or_log("list fetched evidence")? {
        let Some(blob) = item.as_blob() else {
            continue;
        };
        bytes_left = bytes_left.checked_sub(repo.size_of(blob)?)?;
        let bytes = repo.blob(blob).or_log("read fetched evidence")?;
        bundle.parts.insert(name.to_string(), bytes);
    }
    Some(bundle)
}

/// Removes the shared evidence with these digests, or all of it. Gives how many were there.
pub fn purge_remote_evidence(remote: &Remote, digests: Option<&HashSet<Digest>>) -> Result<usize> {
    let mut names = remote.shared_evidence()?;
    if let Some(digests) = digests {
        names.retain(|name| {
            Digest::from_hex(&name[PREFIX.len()..]).is_some_and(|it| digests.contains(&it))
        });
    }
    let deletions: Vec<String> = names.iter().map(|name| format!(":{name}")).collect();
    remote.push_all(&deletions, "remove evidence from")
}

/// A receipt's evidence from this clone, or else from a remote that it was shared with.
pub fn find_evidence(repo: &Repo, receipt: &Receipt) -> Option<Bundle> {
    Evidence::of(repo)
        .bundle(receipt)
        .or_else(|| fetch_evidence(repo, receipt))
}
