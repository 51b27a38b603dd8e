//! Finds the files that a rollback must leave, because they may be all that is left of an ignored one.

use crate::model::ids::ObjectId;
use crate::model::receipt::Edit;
use crate::model::repo_path::RepoPath;
use crate::storage::evidence::History;
use crate::sys::git::Repo;

use crate::worktree::raw::state_on_disk;
use std::collections::HashMap;

/// The original of each copy: by its content, since it may have been renamed, and by its path, since it may
/// have been edited.
pub struct CopiesOfIgnored<'h> {
    by_content: HashMap<ObjectId, &'h RepoPath>,
    by_path: HashMap<&'h RepoPath, ObjectId>,
}

impl<'h> CopiesOfIgnored<'h> {
    pub fn in_history(repo: &Repo, history: &'h History) -> Self {
        let content = |edit: &Edit| edit.after.as_ref()?.id.get();
        let copies = history
            .edits()
            .filter_map(|edit| Some((content(edit)?, edit.copy_of.as_ref()?)));
        let mut originals: HashMap<_, _> = copies.collect();

        // Only originals with no edits of their own are at risk. The others were watched, and come back.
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
        let copies = history.edits().filter(|edit| edit.copy_of.is_some());
        Self {
            by_content: originals,
            by_path: copies
                .filter_map(|edit| Some((&edit.path, content(edit)?)))
                .collect(),
        }
    }

    /// The ignored file whose earlier bytes `step` would take away.
    pub fn lost_original(&self, repo: &Repo, step: &Edit) -> Option<&'h RepoPath> {
        let present = step.before.as_ref()?.id.get()?;
        let mut copied = [&present].into_iter().chain(self.by_path.get(&step.path));
        let (content, original) = copied.find_map(|id| Some((*id, self.by_content.get(id)?)))?;
        let is_still_there =
            state_on_disk(repo, original).is_some_and(|it| it.id.get() == Some(content));
        (!is_still_there).then_some(original)
    }
}
