//! The states of the files that an agent may mean by "without the fix".

use super::work::Work;
use crate::model::error::Result;
use crate::model::receipt::{ActionType, Edit};
use crate::ops::verify::against::Base;
use crate::sys::git::{ByteSlice, Place};
use crate::worktree::raw::item_of;
use std::collections::BTreeMap;

/// How many earlier states of the work are tried as the old code, and how many drafts.
pub const MAX_BASES: usize = 4;

/// The bug may have been there when the work began, or have come with it. So each state counts, from
/// the start of this turn back to that of the work.
pub fn earlier_states(work: &Work) -> Result<Vec<Base>> {
    let repo = work.repo;
    let of_turns = work
        .request
        .earlier_trees
        .iter()
        .filter(|tree| repo.has_whole_tree(**tree));
    let mut states: Vec<Base> = of_turns
        .map(|&tree| Base {
            tree,
            commit: work.head.commit,
        })
        .collect();
    let first = work.base()?;
    let mut next = work.head.commit;
    while let Some(id) = next.filter(|_| states.len() <= 2 * MAX_BASES) {
        let commit = repo.commit(id)?;
        if states.iter().all(|it| it.tree != commit.tree) {
            states.push(Base {
                tree: commit.tree,
                commit: Some(id),
            });
        }
        next = commit
            .parents
            .first()
            .copied()
            .filter(|parent| Some(id) != first && repo.has(*parent));
    }
    states.retain(|it| it.tree != work.target.tree);
    Ok(states)
}

/// The files as they were at each command that the agent ran between two of its edits, newest first.
/// A bug that came and went within the turn shows only there. Nothing if there are too many, or if
/// one cannot be put together again.
pub fn drafts(work: &Work) -> Result<Option<Vec<Base>>> {
    let repo = work.repo;
    let actions = work.request.actions;
    let first_edit = actions.iter().position(|it| !it.edits.is_empty());
    let mut drafts: Vec<Base> = Vec::new();
    let mut tree = work.target.tree;
    for action in actions[first_edit.unwrap_or(actions.len())..].iter().rev() {
        let is_new = tree != work.target.tree && drafts.iter().all(|it| it.tree != tree);
        if action.r#type == ActionType::ShellExec && is_new {
            repo.write_tree(tree, Place::Snapshots)?;
            if drafts.len() == MAX_BASES || !repo.has_whole_tree(tree) {
                return Ok(None);
            }
            drafts.push(Base {
                tree,
                commit: work.head.commit,
            });
        }

        let mut edits: Vec<&Edit> = action.edits.iter().collect();
        // Of two edits to one file, the undoing of the earlier has to come last.
        edits.sort_by_key(|edit| std::cmp::Reverse(edit.order));
        let mut undone = BTreeMap::new();
        for edit in edits {
            let before = edit.before.as_ref().map(|state| item_of(repo, state));
            if before.is_some_and(|item| item.is_none()) {
                return Ok(None);
            }
            undone.insert(edit.path.as_bytes().as_bstr(), before.flatten());
        }

        tree = repo.edit_tree(tree, undone)?;
    }
    Ok(Some(drafts))
}
