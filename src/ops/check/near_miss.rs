//! Runs on almost these files: the tree plus what a run left, or less a file that was never added.

use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::receipt::{Definition, Receipt};
use crate::model::text;
use crate::model::verdict::{Code, Reason};
use crate::storage::receipts::Store;
use crate::sys::git::{BString, ByteSlice, Item, Mode, Repo};
use crate::worktree::Target;

/// Up to this many new files, every combination of them is tried as the ones that were untracked.
const MAX_COMBINED: usize = 4;

/// The trees that `definition` ran on and that `target` nearly is, each with the gap between the two.
pub fn near_misses(
    repo: &Repo,
    store: &Store,
    target: &Target,
    definition: &Definition,
) -> Result<Vec<(ObjectId, Reason)>> {
    let mut found: Vec<(ObjectId, Reason)> = Vec::new();

    for name in [target.tree]
        .into_iter()
        .chain(without_new_files(repo, target))
    {
        for signed in store
            .filed_under(name)?
            .iter()
            .filter(|signed| signed.receipt.executed() == Some(definition))
        {
            let receipt = &signed.receipt;
            let Some(tested) = receipt.covered_tree().get() else {
                continue;
            };
            if tested == target.tree || found.iter().any(|(known, _)| *known == tested) {
                continue;
            }
            if receipt.tree_with_leftovers() == Some(target.tree) {
                let detail = format!(
                    "the run did not have files that it left behind: {}",
                    receipt.some_of("touched", &receipt.touched)
                );
                found.push((tested, Code::LeftFiles.because(detail)));
            } else if let Some(names) = forgotten_files(repo, target.tree, receipt) {
                found.push((
                    tested,
                    Code::ExtraFiles.because(format!(
                        "the run had untracked files that this tree lacks: {names}"
                    )),
                ));
            }
        }
    }
    Ok(found)
}

/// A run is filed under its tree less all untracked files. These are the trees that that could be.
fn without_new_files(repo: &Repo, target: &Target) -> Vec<ObjectId> {
    let parent = target
        .parent(repo)
        .and_then(|parent| repo.tree_of(Some(parent)).ok())
        .unwrap_or(repo.format().empty_tree());
    let changes = repo.diff(parent, target.tree).unwrap_or_default();
    let added: Vec<&BString> = changes
        .iter()
        .filter(|change| change.before.is_none())
        .map(|change| &change.path)
        .collect();
    let without = |chosen: &dyn Fn(usize) -> bool| {
        let removals = added
            .iter()
            .enumerate()
            .filter(|(position, _)| chosen(*position));
        repo.edit_tree(
            target.tree,
            removals.map(|(_, path)| (path.as_bstr(), None)),
        )
        .ok()
    };
    match added.len() {
        count @ ..=MAX_COMBINED => (1..1usize << count)
            .filter_map(|choice| without(&|position| choice >> position & 1 == 1))
            .collect(),
        _ => without(&|_| true).into_iter().collect(),
    }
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
        if repo.item_at(tree, path).ok()?.is_none() && path.len() < 1024 {
            missing.push((
                path,
                Item {
                    mode: Mode::from_octal(mode)?,
                    id: repo.format().parse(id)?,
                },
            ));
        }
    }
    let restored = repo
        .edit_tree(
            tree,
            missing
                .iter()
                .map(|(path, item)| (path.as_bytes().as_bstr(), Some(*item))),
        )
        .ok()?;
    (restored == receipt.workspace_before)
        .then(|| text::list(&missing.iter().map(|(path, _)| path).collect::<Vec<_>>()))
}
