//! Finds the receipts that a user names or asks to have listed.

use crate::model::error::{Error, ErrorCode, OrLog, Result};
use crate::model::ids::ObjectId;
use crate::model::policy::Parsed;
use crate::model::receipt::{Digest, Kind, Signed};
use crate::ops::context::Context;
use crate::storage::receipts::{Catalog, Store};
use crate::sys::git::Repo;
use crate::trust::config;
use crate::worktree::evidence_key;
use std::cell::LazyCell;
use std::collections::HashSet;
use std::ops::ControlFlow;

pub enum Named {
    Commit(ObjectId),
    Receipt(Box<Signed>),
}

/// Which receipts to list.
pub enum Selection {
    /// Those that cover these commits.
    Commits(Vec<ObjectId>),
    /// Those that were made on this branch, or that cover its history, but for experiments.
    Branch,
    All,
}

/// What a name that may be a revision or a receipt stands for. One that is both is an error.
pub fn find_named(context: &Context, name: &str) -> Result<Named> {
    let may_be_receipt = Digest::typed_prefix(name).is_some();
    let receipt = if may_be_receipt {
        Catalog::open(&*context.store()?)?.find(name)?
    } else {
        None
    };
    let commit = if name.starts_with("sha256:") {
        None
    } else {
        context.repo.find_commit(name)
    };
    match (receipt, commit) {
        (Some(signed), None) => Ok(Named::Receipt(Box::new(signed))),
        (None, Some(commit)) => Ok(Named::Commit(commit)),
        (Some(_), Some(_)) => Err(Error::new(
            ErrorCode::AmbiguousName,
            format!("`{name}` names both a receipt and a commit"),
            format!("write sha256:{name} for the receipt, or {name}^0 for the commit"),
        )),
        (None, None) => {
            let code = if may_be_receipt {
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
pub fn find_receipt(context: &Context, name: Option<&str>) -> Result<Signed> {
    let selection = match name.map(|name| find_named(context, name)).transpose()? {
        Some(Named::Receipt(signed)) => return Ok(*signed),
        Some(Named::Commit(commit)) => Selection::Commits(vec![commit]),
        None => Selection::Branch,
    };
    let mut newest = None;
    list_receipts(context, &selection, &mut |signed| {
        // What is known of the change is shown with any other receipt of its files.
        if signed.receipt.kind == Kind::Change {
            newest.get_or_insert(signed);
            return Ok(ControlFlow::Continue(()));
        }
        newest = Some(signed);
        Ok(ControlFlow::Break(()))
    })?;
    newest.ok_or_else(|| {
        let message = match name {
            Some(name) => format!("no receipt covers `{name}`"),
            None => "there is no receipt on this branch yet".to_owned(),
        };
        Error::new(
            ErrorCode::UnknownReceipt,
            message,
            "`git receipt run` makes one, and `git receipt log --all` lists them all",
        )
    })
}

/// The receipts with these names. A commit stands for its newest.
pub fn find_receipts(context: &Context, names: &[String]) -> Result<Vec<Signed>> {
    names
        .iter()
        .map(|name| find_receipt(context, Some(name)))
        .collect()
}

/// Visits the selected receipts, newest first. Anyone can date a receipt as they like, so those of
/// untrusted signers that lie in the future come last.
pub fn list_receipts(
    context: &Context,
    selection: &Selection,
    visit: &mut dyn FnMut(Signed) -> Result<ControlFlow<()>>,
) -> Result<()> {
    let now = Some(context.now());
    let trust = LazyCell::new(|| {
        context
            .authority()
            .and_then(|it| it.current())
            .or_log("read the policy")?
            .ok()
    });
    let mut postponed = Vec::new();
    let mut flow = ControlFlow::Continue(());
    list_by_date(context, selection, &mut |signed| {
        if signed.receipt.finished_at > now
            && !trust
                .as_ref()
                .is_some_and(|it| it.standing(&signed).trusted())
        {
            postponed.push(signed);
        } else {
            flow = visit(signed)?;
        }
        Ok(flow)
    })?;
    for signed in postponed {
        if flow.is_continue() {
            flow = visit(signed)?;
        }
    }
    Ok(())
}

fn list_by_date(
    context: &Context,
    selection: &Selection,
    visit: &mut dyn FnMut(Signed) -> Result<ControlFlow<()>>,
) -> Result<()> {
    let repo = &context.repo;
    let store = context.store()?;
    match selection {
        Selection::Commits(commits) => {
            for signed in covering_commits(repo, &store, commits)? {
                if visit(signed)?.is_break() {
                    break;
                }
            }
            Ok(())
        }
        Selection::All => Catalog::open(&store)?.newest_first(visit),
        Selection::Branch => {
            let branch = repo.head().branch;
            let history = LazyCell::new(|| commits_and_trees_of_head(repo));
            Catalog::open(&store)?.newest_first(&mut |signed| {
                let receipt = &signed.receipt;
                if receipt.kind == Kind::Experiment {
                    return Ok(ControlFlow::Continue(()));
                }
                let was_made_here = match &receipt.branch {
                    Some(_) => receipt.branch == branch,
                    None => receipt
                        .revision
                        .as_ref()
                        .is_some_and(|revision| history.contains(revision)),
                };
                if was_made_here
                    || receipt
                        .project_tree()
                        .get()
                        .is_some_and(|tree| history.contains(&tree))
                {
                    visit(signed)
                } else {
                    Ok(ControlFlow::Continue(()))
                }
            })
        }
    }
}

/// Newest first.
pub fn covering_commits(repo: &Repo, store: &Store, commits: &[ObjectId]) -> Result<Vec<Signed>> {
    let trees = commits.iter().map(|commit| Ok(repo.commit(*commit)?.tree));
    let mut receipts = Vec::new();
    for tree in trees.collect::<Result<HashSet<ObjectId>>>()? {
        receipts.extend(store.covering(tree)?.iter().cloned());
        receipts.extend(runs_with_same_inputs(repo, store, tree)?);
    }
    receipts.sort_by(Signed::newest_first);
    receipts.dedup_by_key(|signed| signed.id());
    Ok(receipts)
}

/// By the checks of the tree's own file.
fn runs_with_same_inputs(repo: &Repo, store: &Store, tree: ObjectId) -> Result<Vec<Signed>> {
    let parsed = config::read_committed(repo, tree, "the commit")
        .or_log("read the checks of a commit")
        .flatten();
    let Some(Ok(policy)) = parsed.map(Parsed::understood) else {
        return Ok(Vec::new());
    };
    let mut runs = Vec::new();
    for check in policy
        .checks
        .iter()
        .filter(|check| check.definition.is_confined())
    {
        runs.extend(
            store
                .runs(evidence_key(repo, tree, &check.definition)?)?
                .iter()
                .cloned(),
        );
    }
    Ok(runs)
}

fn commits_and_trees_of_head(repo: &Repo) -> HashSet<ObjectId> {
    let mut ids = HashSet::new();
    // Before the first commit, HEAD names nothing.
    for commit in repo
        .list_commits(&["HEAD"])
        .or_log("list the history")
        .unwrap_or_default()
    {
        ids.insert(commit);
        ids.extend(repo.tree_of(Some(commit)).or_log("read a commit"));
    }
    ids
}
