//! Finds the receipts that a user names or asks to have listed.

use crate::model::error::{Error, ErrorCode, Result};
use crate::model::receipt::{Digest, Signed};
use crate::storage::receipts::{Catalog, Store};
use crate::sys::git::{ObjectId, Repo};
use crate::worktree::Target;
use std::cell::LazyCell;
use std::collections::HashSet;

pub enum Named {
    Commit(ObjectId),
    Receipt(Box<Signed>),
}

/// What a name that may be a revision or a receipt stands for. One that is both is an error.
pub fn find_named(repo: &Repo, store: &Store, name: &str) -> Result<Named> {
    let receipt = match Digest::typed_prefix(name) {
        Some(_) => Catalog::open(store)?.find(name)?,
        None => None,
    };
    match (
        receipt,
        Some(name)
            .filter(|name| !name.starts_with("sha256:"))
            .and_then(|name| repo.find_commit(name)),
    ) {
        (Some(_), Some(_)) => {
            let hint = format!("write sha256:{name} for the receipt, or {name}^0 for the commit");
            Err(Error::new(
                ErrorCode::AmbiguousName,
                format!("`{name}` names both a receipt and a commit"),
                hint,
            ))
        }
        (Some(signed), None) => Ok(Named::Receipt(Box::new(signed))),
        (None, Some(commit)) => Ok(Named::Commit(commit)),
        (None, None) => {
            let code = if Digest::typed_prefix(name).is_some() {
                ErrorCode::UnknownReceipt
            } else {
                ErrorCode::UnknownRevision
            };
            Err(Error::new(
                code,
                format!("`{name}` is neither a receipt nor a commit here"),
                "see `git receipt log --all`; `git fetch` brings other people's",
            ))
        }
    }
}

/// The receipt named, the newest that covers the commit named, or the newest on this branch.
pub fn find_receipt(repo: &Repo, store: &Store, name: Option<&str>) -> Result<Signed> {
    let commits = match name.map(|name| find_named(repo, store, name)).transpose()? {
        Some(Named::Receipt(signed)) => return Ok(*signed),
        Some(Named::Commit(commit)) => Some(vec![commit]),
        None => None,
    };
    let mut newest = None;
    list_receipts(repo, store, commits.as_deref(), false, &mut |signed| {
        Ok(newest.replace(signed).is_some())
    })?;
    newest.ok_or_else(|| {
        let message = name.map_or_else(
            || "there is no receipt on this branch yet".to_owned(),
            |name| format!("no receipt covers `{name}`"),
        );
        Error::new(
            ErrorCode::UnknownReceipt,
            message,
            "`git receipt run` makes one, and `git receipt log --all` lists them all",
        )
    })
}

/// Visits, newest first and while `visit` returns true: the receipts that cover `commits`; or else `all`;
/// or else those that were made on this branch or cover its history.
pub fn list_receipts(
    repo: &Repo,
    store: &Store,
    commits: Option<&[ObjectId]>,
    all: bool,
    visit: &mut dyn FnMut(Signed) -> Result<bool>,
) -> Result<()> {
    if let Some(commits) = commits {
        let trees: HashSet<ObjectId> = commits
            .iter()
            .map(|commit| Ok(Target::of_commit(repo, *commit)?.tree))
            .collect::<Result<_>>()?;
        let mut receipts = Vec::new();
        for tree in trees {
            receipts.extend(
                store
                    .filed_under(tree)?
                    .iter()
                    .filter(|signed| tree == signed.receipt.covered_tree())
                    .cloned(),
            );
        }
        receipts.sort_by(Signed::newest_first);
        for signed in receipts {
            if !visit(signed)? {
                break;
            }
        }
        return Ok(());
    }
    let head = repo.head();
    let history = LazyCell::new(|| {
        let commits = repo.list_commits(&["HEAD"]).unwrap_or_default();
        let with_tree = |commit: &ObjectId| [Some(*commit), repo.tree_of(Some(*commit)).ok()];
        commits
            .iter()
            .flat_map(with_tree)
            .flatten()
            .map(|id| id.to_string())
            .collect::<HashSet<String>>()
    });
    Catalog::open(store)?.newest_first(&mut |signed| {
        let receipt = &signed.receipt;
        let is_detached_here = || {
            receipt.branch.is_none()
                && receipt
                    .revision
                    .as_ref()
                    .is_some_and(|revision| history.contains(revision))
        };
        let wanted = all
            || (receipt.branch.is_some() && receipt.branch == head.branch)
            || history.contains(receipt.covered_tree())
            || is_detached_here();
        if wanted { visit(signed) } else { Ok(true) }
    })
}
