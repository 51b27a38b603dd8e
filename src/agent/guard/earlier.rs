//! Chooses the earlier files that a claimed change must differ from.

use crate::agent::session::SessionState;
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::ids::ObjectId;
use crate::ops::context::Context;
use crate::ops::find_receipts::{Named, find_named};
use crate::sys::git::Repo;
use crate::worktree::DiskState;

pub(super) struct EarlierFiles {
    pub tree: ObjectId,
    /// What to call them in a message.
    pub name: String,
    /// Known only where an agent's event measured them.
    pub on_disk: Option<DiskState>,
}

impl EarlierFiles {
    /// The files of a commit, or those that a receipt ended with.
    pub fn named(context: &Context, name: &str) -> Result<Self> {
        let repo = &context.repo;
        let signed = match find_named(context, name)? {
            Named::Commit(commit) => return Ok(Self::of_tree(repo.commit(commit)?.tree, name)),
            Named::Receipt(signed) => signed,
        };

        let name = format!("receipt {}", signed.id().short());
        match signed.receipt.workspace_after.get() {
            Some(tree) if is_here(repo, tree) => Ok(Self::of_tree(tree, &name)),
            _ => Err(Error::new(
                ErrorCode::EvidenceMissing,
                format!("the files of {name} are not here"),
                "name a commit instead",
            )),
        }
    }

    /// The files as an agent's event last measured them, or else those of HEAD.
    pub fn latest(repo: &Repo) -> Result<Self> {
        let head = repo.tip("HEAD");
        let state = SessionState::read(repo);

        // After a checkout or a pull, files differ from the measured ones through no tool's doing.
        if state.revision == head
            && let Some(last) = state.last
            && is_here(repo, last.tree)
        {
            return Ok(Self {
                tree: last.tree,
                name: "the agent's last recorded state".to_owned(),
                on_disk: Some(last),
            });
        }
        Ok(Self::of_tree(repo.tree_of(head)?, "HEAD"))
    }

    fn of_tree(tree: ObjectId, name: &str) -> Self {
        Self {
            tree,
            name: name.to_owned(),
            on_disk: None,
        }
    }
}

fn is_here(repo: &Repo, tree: ObjectId) -> bool {
    repo.entries(tree).is_ok()
}
