//! Finds runs on almost these files: the tree plus what a run left, or less a file never added.

use crate::model::error::{OrLog, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::{Definition, Receipt};
use crate::model::text;
use crate::model::verdict::{Code, EvidenceKey, Reason};
use crate::storage::receipts::Store;
use crate::sys::git::{BString, ByteSlice, Item, Mode, Repo};
use crate::worktree::Target;
use std::iter;

/// Up to this many new files, every combination of them is tried as the ones that were untracked.
const MAX_COMBINED: usize = 4;
/// Anyone can write a receipt, and each folder in a path costs one more tree to build.
const MAX_PATH_BYTES: usize = 1024;

/// The trees that `definition` ran on and that `target` nearly is, each with how it differs.
pub fn near_misses(
    repo: &Repo,
    store: &Store,
    target: &Target,
    definition: &Definition,
) -> Result<Vec<(ObjectId, Reason)>> {
    if definition.is_confined() {
        return Ok(Vec::new());
    }
    let mut found = with_same_inputs(repo, store, target.tree, definition)?;

    for tree in iter::once(target.tree).chain(without_new_files(repo, target)) {
        for signed in store
            .runs_and_near_misses(EvidenceKey::new(tree, definition))?
            .iter()
        {
            let receipt = &signed.receipt;

            let Some(tested) = receipt.covered_tree().get() else {
                continue;
            };
            if tested == target.tree || found.iter().any(|(known, _)| *known == tested) {
                continue;
            }
            if let Some(reason) = small_difference(repo, target.tree, receipt) {
                found.push((tested, reason));
            }
        }
    }
    Ok(found)
}

/// For a check with `confine = false`: the other trees with these inputs that it has run on.
fn with_same_inputs(
    repo: &Repo,
    store: &Store,
    tree: ObjectId,
    definition: &Definition,
) -> Result<Vec<(ObjectId, Reason)>> {
    let mut found: Vec<(ObjectId, Reason)> = Vec::new();
    if !definition.unconfined {
        return Ok(found);
    }
    let inputs = repo.select(tree, &definition.inputs)?;
    for signed in store
        .runs_and_near_misses(EvidenceKey::new(inputs, definition))?
        .iter()
    {
        let receipt = &signed.receipt;
        if let Some(tested) = receipt.covered_tree().get()
            && receipt.inputs_tree == Some(inputs)
            && receipt.countersigns.is_none()
            && tested != tree
            && found.iter().all(|(known, _)| *known != tested)
        {
            let detail = format!(
                "the run had these inputs, and could read other files of tree {}",
                tested.short()
            );
            found.push((tested, Code::InputsUnenforced.because(detail)));
        }
    }
    Ok(found)
}

/// How `tree` differs from what `receipt` tested, if that is only by left or forgotten files.
fn small_difference(repo: &Repo, tree: ObjectId, receipt: &Receipt) -> Option<Reason> {
    if receipt.tree_with_leftovers() == Some(tree) {
        let names = receipt.some_of("touched", &receipt.touched);
        let detail = format!("the run did not have files that it left behind: {names}");
        return Some(Code::LeftFiles.because(detail));
    }
    let names = forgotten_files(repo, tree, receipt)?;
    let detail = format!("the run had untracked files that this tree lacks: {names}");
    Some(Code::ExtraFiles.because(detail))
}

/// A run is filed under its tree less all untracked files. Any of the files that `target` adds may
/// have been untracked then, so this gives its tree without each choice of them.
fn without_new_files(repo: &Repo, target: &Target) -> Vec<ObjectId> {
    let added = added_files(repo, target);
    let choices = if added.len() <= MAX_COMBINED {
        non_empty_subsets(&added)
    } else {
        vec![added.iter().collect()]
    };

    let mut trees = Vec::new();
    for paths in choices {
        let removals = paths.iter().map(|path| (path.as_bstr(), None));
        trees.extend(
            repo.edit_tree(target.tree, removals)
                .or_log("leave new files out of a tree"),
        );
    }
    trees
}

/// The files that `target` has and its parent lacks.
fn added_files(repo: &Repo, target: &Target) -> Vec<BString> {
    let parent = target
        .parent(repo)
        .and_then(|parent| repo.tree_of(Some(parent)).or_log("read the parent's tree"))
        .unwrap_or(repo.format().empty_tree());
    let changes = repo
        .diff(parent, target.tree)
        .or_log("compare a tree with its parent")
        .unwrap_or_default();
    changes
        .into_iter()
        .filter(|change| change.before.is_none())
        .map(|change| change.path)
        .collect()
}

fn non_empty_subsets<T>(items: &[T]) -> Vec<Vec<&T>> {
    let mut subsets: Vec<Vec<&T>> = Vec::new();
    for item in items {
        let earlier = subsets.clone();
        subsets.push(vec![item]);
        for mut subset in earlier {
            subset.push(item);
            subsets.push(subset);
        }
    }
    subsets
}

/// The untracked files of a run that `tree` lacks, if it is otherwise exactly what was tested.
fn forgotten_files(repo: &Repo, tree: ObjectId, receipt: &Receipt) -> Option<String> {
    if receipt.expects_change() {
        return None;
    }
    if receipt.workspace_tracked == Some(tree) {
        return Some(receipt.some_of("untracked", &receipt.untracked));
    }

    let mut missing = Vec::new();
    for (path, entry) in receipt.untracked.iter().zip(&receipt.untracked_entries) {
        let (mode, id) = entry.split_once(' ')?;
        let in_tree = repo
            .item_at(tree, path.as_bytes())
            .or_log("look up a file")?;
        if in_tree.is_none() && path.name().len() < MAX_PATH_BYTES {
            let item = Item {
                mode: Mode::from_octal(mode)?,
                id: repo.format().parse(id)?,
            };
            missing.push((path, item));
        }
    }

    let additions = missing
        .iter()
        .map(|(path, item)| (path.as_bytes().as_bstr(), Some(*item)));
    let restored = repo
        .edit_tree(tree, additions)
        .or_log("add untracked files to a tree")?;
    if restored != receipt.workspace_before {
        return None;
    }
    let names: Vec<_> = missing.iter().map(|(path, _)| *path).collect();
    Some(text::list(&names))
}
