//! Finds the files that a run touched, including those that it put back as they were.

use super::cap_lists::names;
use crate::model::error::Result;
use crate::model::receipt::Receipt;
use crate::model::text;
use crate::sys::git::{BString, Change, Repo};
use crate::worktree::Fingerprint;

/// Writes into `receipt` how the files now differ from `before`. Gives them, and the differences.
pub fn record_changes(
    repo: &Repo,
    receipt: &mut Receipt,
    before: &Fingerprint,
) -> Result<(Fingerprint, Vec<Change>)> {
    let after = before.retake(repo)?;
    let changes = repo.diff(before.tree, after.tree)?;

    receipt.workspace_after = after.tree.into();
    receipt.touched = names(changes.iter().map(|change| &change.path));
    receipt.workspace_changed |= changes.iter().any(|change| change.before.is_some());
    let is_new = |path: &&BString| !before.dirty_submodules.contains(path);
    receipt
        .dirty_submodules
        .extend(names(after.dirty_submodules.iter().filter(is_new)));

    let restored = restored_files(repo, before, &after, &changes);
    if !restored.is_empty() {
        if before.head_moved_until(&after) {
            // The branch was switched and switched back: the command saw other files for a while.
            receipt.workspace_changed = true;
            receipt.touched.extend(names(restored));
        } else if !receipt.expects_change() {
            receipt.limitations.push(format!(
                "written during the run, ending with the same bytes: {}",
                text::list(&names(restored))
            ));
        }
    }
    Ok((after, changes))
}

/// The files that were written during the run and that ended as they began.
fn restored_files(
    repo: &Repo,
    before: &Fingerprint,
    after: &Fingerprint,
    changes: &[Change],
) -> Vec<BString> {
    let is_changed = |path: &BString| {
        changes
            .binary_search_by(|change| change.path.cmp(path))
            .is_ok()
    };
    let mut restored = before.rewritten_until(after);
    restored.extend(before.switched_until(repo, after));
    restored.retain(|path| !is_changed(path));
    restored.sort();
    restored.dedup();
    restored
}
