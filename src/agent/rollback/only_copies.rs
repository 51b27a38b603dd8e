//! Finds the files that a rollback must leave, because they may be all that is left of an ignored one.

use crate::model::ids::ObjectId;
use crate::model::receipt::Edit;
use crate::model::repo_path::RepoPath;
use crate::storage::evidence::History;
use crate::sys::git::Repo;
use crate::worktree::have_same_bytes;
use crate::worktree::raw::state_on_disk;
use std::collections::HashMap;

/// The original of each copy, by the copy's content, since it may have been renamed.
pub struct CopiesOfIgnored<'h>(HashMap<ObjectId, &'h RepoPath>);

impl<'h> CopiesOfIgnored<'h> {
    pub fn in_history(repo: &Repo, history: &'h History) -> Self {
        let content = |edit: &Edit| edit.after.as_ref()?.id.get();
        let copies = history
            .edits()
            .filter_map(|edit| Some((content(edit)?, edit.copy_of.as_ref()?)));
        let mut originals: HashMap<_, _> = copies.collect();

        // An original with edits of its own has been watched, and comes back.
        originals.retain(|_, original| {
            history
                .edits()
                .all(|it| it.was_ignored || it.path != **original)
        });
        // One that was moved into sight stays where it is.
        for edit in history.edits().filter(|it| it.was_ignored) {
            if let Some(id) = content(edit)
                && state_on_disk(repo, &edit.path).is_some_and(|it| it.id.get() == Some(id))
            {
                originals.remove(&id);
            }
        }
        Self(originals)
    }

    /// The ignored file whose earlier bytes `step` would take away.
    pub fn lost_original(&self, repo: &Repo, step: &Edit) -> Option<&'h RepoPath> {
        let original = self.0.get(&step.before.as_ref()?.id.get()?)?;
        (!have_same_bytes(repo, original, &step.path)).then_some(original)
    }
}
