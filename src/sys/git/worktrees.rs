//! The working trees of one repository.

use super::error::failed;
use super::repo::Repo;
use crate::model::error::{OrLog, Result};
use std::path::PathBuf;

impl Repo {
    pub fn has_linked_worktrees(&self) -> bool {
        self.common_dir().join("worktrees").is_dir()
    }

    /// Those that still exist, this one included. No `git` is started, since an agent's every event
    /// asks.
    pub fn worktree_roots(&self) -> Result<Vec<PathBuf>> {
        let gix = self.gix();
        let main = gix.main_repo().or_log("open the main worktree");
        let mut roots = Vec::from_iter(main.and_then(|main| Some(main.workdir()?.to_owned())));
        for linked in gix.worktrees().map_err(failed("list the worktrees"))? {
            roots.extend(linked.base().or_log("locate a worktree"));
        }
        roots.retain(|root| root.join(".git").exists());
        Ok(roots
            .iter()
            .filter_map(|root| root.canonicalize().or_log("resolve a worktree"))
            .collect())
    }
}
