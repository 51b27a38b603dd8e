//! Finds the files that a rollback must leave, because they may be all that is left of an ignored one.

use crate::model::ids::ObjectId;
use crate::model::receipt::Edit;
use crate::model::repo_path::RepoPath;
use crate::storage::evidence::History;
use crate::sys::git::Repo;
use crate::worktree::ignored_files::last_change;
use crate::worktree::raw::state_on_disk;
use std::collections::HashMap;

/// The original of each copy: by its content, since it may have been renamed, and by its path, since it may
/// have been edited.
pub struct CopiesOfIgnored<'h> {
    by_content: HashMap<ObjectId, &'h RepoPath>,
    by_path: HashMap<&'h RepoPath, ObjectId>,
    /// The edits that may have packed or converted an ignored file, each with one that has since changed or gone.
    converted: Vec<(&'h Edit, &'h RepoPath)>,
}

impl<'h> CopiesOfIgnored<'h> {
    pub fn in_history(repo: &Repo, history: &'h History) -> Self {
        let content = |edit: &Edit| edit.after.as_ref()?.id.get();
        let copies = history
            .edits()
            .filter_map(|edit| Some((content(edit)?, edit.copy_of.as_ref()?)));
        let mut originals: HashMap<_, _> = copies.collect();

        // Only originals with no edits of their own are at risk. The others were watched, and come back.
        let is_at_risk = |original: &RepoPath| {
            history
                .edits()
                .all(|it| it.was_ignored || it.path != *original)
        };
        originals.retain(|_, original| is_at_risk(original));
        // One that was moved into sight stays where it is.
        for edit in history.edits().filter(|it| it.was_ignored) {
            if let Some(id) = content(edit)
                && state_on_disk(repo, &edit.path).is_some_and(|it| it.id.get() == Some(id))
            {
                originals.remove(&id);
            }
        }
        let lost_source = |edit: &'h Edit| {
            let mut sources = edit.made_from.iter();
            let (source, _) = sources.find(|(source, changed)| {
                // Logs and databases change all the time, so for a mere guess the file has to be gone.
                let is_lost = last_change(repo, source)
                    .is_none_or(|now| changed.is_some_and(|then| then != now));
                is_lost && is_at_risk(source)
            })?;
            Some((edit, source))
        };
        let copies = history.edits().filter(|edit| edit.copy_of.is_some());
        Self {
            converted: history.edits().filter_map(lost_source).collect(),
            by_content: originals,
            by_path: copies
                .filter_map(|edit| Some((&edit.path, content(edit)?)))
                .collect(),
        }
    }

    /// The ignored file whose earlier bytes `step` would take away.
    pub fn lost_original(&self, repo: &Repo, step: &Edit) -> Option<&'h RepoPath> {
        let present = step.before.as_ref()?.id.get()?;
        let is_this_file = |edit: &Edit| {
            edit.path == step.path
                || edit
                    .after
                    .as_ref()
                    .is_some_and(|it| it.id.get() == Some(present))
        };
        if let Some((_, source)) = self.converted.iter().find(|(edit, _)| is_this_file(edit)) {
            return Some(source);
        }

        let mut copied = [&present].into_iter().chain(self.by_path.get(&step.path));
        let (content, original) = copied.find_map(|id| Some((*id, self.by_content.get(id)?)))?;
        let is_still_there =
            state_on_disk(repo, original).is_some_and(|it| it.id.get() == Some(content));
        (!is_still_there).then_some(original)
    }
}
