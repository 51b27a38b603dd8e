//! Keeps the files that a rollback takes away as plain files, where neither eviction nor git's housekeeping reaches.
//! Any of them may be all that is left of something, such as an ignored file that a command has converted.

use super::disk;
use crate::model::error::{During, OrLog, Result};
use crate::model::receipt::{Bytes, Edit, FileState, Timestamp};
use crate::storage::backups::Backups;
use crate::sys::git::Repo;
use crate::sys::platform::{has_other_links, path_from};
use crate::sys::shared_access;
use crate::worktree::location::absolute;
use std::fs;
use std::path::PathBuf;

/// For the rollback that began at `started`. Gives the folder, unless HEAD has all that `steps` take away.
pub(super) fn back_up(repo: &Repo, steps: &[Edit], started: Timestamp) -> Result<Option<PathBuf>> {
    let folder = Backups::of(repo).folder(started);
    let head = repo.tree_of(repo.tip("HEAD")).or_log("read HEAD");
    let is_committed = |step: &Edit, state: &FileState| {
        let item = head.and_then(|tree| {
            repo.item_at(tree, step.path.as_bytes())
                .or_log("look a file up in HEAD")?
        });
        // For a file of git-lfs, HEAD has the pointer.
        let id = match state.bytes {
            Bytes::Lfs(_) => state.id.get(),
            _ => state.raw_id(),
        };
        item.is_some_and(|item| Some(item.id) == id)
    };

    for step in steps {
        let Some(state) = step.before.as_ref().filter(|it| !is_committed(step, it)) else {
            continue;
        };
        let original = absolute(repo, &step.path)?;
        let copy = folder.join(path_from(step.path.as_bytes()));
        let write = || {
            fs::create_dir_all(copy.parent().unwrap_or(&folder))?;
            // The file is not there yet, so only its folders are shared, and it keeps its own permissions.
            shared_access::grant(&copy);
            if has_other_links(&original) {
                return disk::write_out(repo, &copy, state);
            }
            // A link costs nothing, and a rollback never writes into a file. It fails between file systems.
            fs::hard_link(&original, &copy).or_else(|_| disk::write_out(repo, &copy, state))
        };
        write().during(format_args!("back up {}", step.path))?;
    }
    Ok(folder.exists().then_some(folder))
}
