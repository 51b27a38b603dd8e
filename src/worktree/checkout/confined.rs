//! What a checkout of only a check's inputs holds. All of it follows from those inputs, or two trees
//! with the same inputs could give different results.

use super::build::{Blueprint, Confinement};
use super::contents::enables_lfs;
use super::symlinks::stays_inside;
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::sys::git::{BString, Item, Mode, Place, Repo, Selection, TreeEntry};

/// Gives the files, each with its text, that a toolchain needs in place of some that were left out.
pub type FindPlaceholders = fn(&Repo, &[TreeEntry]) -> Result<Vec<(BString, &'static str)>>;

impl Blueprint {
    /// `inputs` is the tree that `patterns` have selected.
    pub fn confined(
        repo: &Repo,
        inputs: ObjectId,
        patterns: &[String],
        find_placeholders: FindPlaceholders,
    ) -> Result<Self> {
        repo.write_tree(inputs, Place::Snapshots)?;
        let files = repo.files(inputs)?;
        let selection = Selection::new(patterns);

        let mut edits = Vec::new();
        let mut is_plain = repo.required_filters().is_empty();
        for (path, item) in &files {
            if item.mode == Mode::Symlink && !stays_inside(repo, inputs, &selection, path.as_ref())?
            {
                edits.push((path.as_ref(), None));
            }
            is_plain &= item.mode != Mode::Submodule && !enables_lfs(repo, path, *item);
        }
        let placeholders = find_placeholders(repo, &files)?;
        for (path, text) in &placeholders {
            let blob = repo.write_blob(text.as_bytes(), Place::Snapshots)?;
            edits.push((path.as_ref(), Some(Item::file(blob))));
        }

        let tree = repo.edit_tree(inputs, edits)?;
        // The real commit would show the files that were left out, and its id would differ from
        // tree to tree.
        let commit = repo.write_timeless_commit(tree, "The inputs of a check")?;
        Ok(Self {
            confinement: Some(Confinement {
                inputs,
                is_plain,
                files,
            }),
            ..Self::new(tree, Some(commit))
        })
    }
}
