//! Finds out whether the bytes at a path differ from the earlier ones.

use super::earlier::EarlierFiles;
use super::ignore_rules::may_have_been_unseen;
use crate::ecosystem::clutter::is_made_by_tools;
use crate::model::error::{OrLog, Result};
use crate::model::receipt::Edit;
use crate::model::repo_path::RepoPath;
use crate::sys::git::Repo;
use crate::worktree::raw::Copier;
use crate::worktree::{DiskState, Fingerprint};

pub(super) enum Difference {
    Found,
    Absent,
    /// Git does not see the file, or did not see it earlier.
    Unknown,
}

/// `file` may be a folder. `link` is the claimed path itself, which may be a symlink to `file`.
pub(super) fn compare(
    repo: &Repo,
    earlier: &EarlierFiles,
    file: &RepoPath,
    link: Option<&RepoPath>,
) -> Result<Difference> {
    let fingerprint = Fingerprint::take(repo)?;
    let now = DiskState::capture(
        repo,
        &fingerprint,
        &mut Copier::new(repo)?,
        is_made_by_tools,
    )?;

    let is_claimed =
        |path: &RepoPath| path.is_under(file) || link.is_some_and(|link| path.is_under(link));
    // A change of the ignore rules moves a file into a tree or out of it, and changes no byte.
    let is_seen = |path: &RepoPath| {
        now.covers(repo, path) && !earlier.on_disk.as_ref().is_some_and(|it| it.ignores(path))
    };

    // It goes file by file, since the id of a folder also changes with a mode.
    let mut is_in_doubt = false;
    for change in repo.diff(earlier.tree, now.tree)? {
        let path = RepoPath::new(&change.path);
        let has_same_blob = change.before.map(|it| it.id) == change.after.map(|it| it.id);
        if !is_claimed(&path) || has_same_blob || !is_seen(&path) {
            continue;
        }

        // A tree alone does not say whether a file that it lacks was missing or only ignored.
        let may_not_be_new = change.before.is_none()
            && earlier.on_disk.is_none()
            && may_have_been_unseen(repo, earlier.tree, now.tree, &path);
        if !may_not_be_new {
            return Ok(Difference::Found);
        }
        is_in_doubt = true;
    }

    // Other line endings are other bytes, even where git stores the same blob.
    if let Some(then) = &earlier.on_disk
        && let Some(edits) = then
            .edits_until(repo, &now, &fingerprint)
            .or_log("compare raw bytes")
        && edits
            .iter()
            .any(|edit| edit.path == *file && changes_bytes(edit))
    {
        return Ok(Difference::Found);
    }

    if is_in_doubt || !is_seen(file) {
        Ok(Difference::Unknown)
    } else {
        Ok(Difference::Absent)
    }
}

fn changes_bytes(edit: &Edit) -> bool {
    match (&edit.before, &edit.after) {
        (Some(before), Some(after)) => before.bytes != after.bytes,
        _ => false,
    }
}
