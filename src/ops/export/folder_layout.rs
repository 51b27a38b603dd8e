//! What `export` and `import` agree on about a receipt's folder.

use crate::model::error::OrLog;
use crate::model::ids::ObjectId;
use crate::model::receipt::Receipt;
use crate::sys::git::Repo;

pub const RECEIPT: &str = "receipt.json";
pub const MINISIGN_SIGNATURE: &str = "receipt.json.minisig";
pub const SSH_SIGNATURE: &str = "receipt.json.sig";
pub const EVIDENCE: &str = "evidence.json";
pub const WORKTREE_DIFF: &str = "worktree.diff";
pub const MANIFEST: &str = "MANIFEST.sha256";
pub(super) const PUBLIC_KEY: &str = "signer.pub";
pub(super) const IDENTITY: &str = "identity.txt";
pub(super) const STATUS: &str = "status.txt";
pub(super) const CHANGES_DIFF: &str = "changes.diff";
pub(super) const JUNIT: &str = "junit.xml";

const MAX_NAME_BYTES: usize = 100;

/// Whether `name`, which someone else chose, stays inside its folder and needs no quoting.
pub fn is_plain_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.len() <= MAX_NAME_BYTES
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

/// Whether a part of the evidence with this name would overwrite one of the files above.
pub(super) fn is_reserved(name: &str) -> bool {
    let signed = [
        RECEIPT,
        MINISIGN_SIGNATURE,
        SSH_SIGNATURE,
        PUBLIC_KEY,
        EVIDENCE,
    ];
    let derived = [
        WORKTREE_DIFF,
        CHANGES_DIFF,
        MANIFEST,
        IDENTITY,
        STATUS,
        JUNIT,
    ];
    signed
        .iter()
        .chain(&derived)
        .any(|reserved| reserved.eq_ignore_ascii_case(name))
}

/// The tree that `worktree.diff` applies to, if it is here.
pub fn base_tree(repo: &Repo, receipt: &Receipt) -> Option<ObjectId> {
    repo.tree_of(receipt.revision)
        .or_log("read the commit of a receipt")
}
