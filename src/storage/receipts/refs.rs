//! The refs that hold receipts, here and as last fetched.

use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::sys::git::Repo;

const TRACKING_PREFIX: &str = "refs/receipts-remote/";

/// One of the two refs that are shared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NotesRef {
    /// Notes on trees, holding the receipts.
    Store,
    /// Notes on commits, for `git log`. No verdict reads them.
    Notes,
}

impl NotesRef {
    pub const ALL: [Self; 2] = [Self::Store, Self::Notes];

    pub fn local(self) -> &'static str {
        match self {
            Self::Store => "refs/receipts/store",
            Self::Notes => "refs/receipts/notes",
        }
    }

    pub(super) fn leaf(self) -> &'static str {
        &self.local()["refs/receipts/".len()..]
    }

    pub fn tracking(self, remote: &str) -> String {
        format!("{TRACKING_PREFIX}{remote}/{}", self.leaf())
    }

    /// What was last fetched, from every remote.
    pub(super) fn fetched(self, repo: &Repo) -> Result<impl Iterator<Item = RefTip>> {
        let refs = repo.refs_under(TRACKING_PREFIX)?.into_iter();
        Ok(refs
            .filter(move |(name, _)| name.rsplit('/').next() == Some(self.leaf()))
            .map(|(name, tip)| RefTip { name, tip }))
    }
}

/// A ref by its full name, and what it points at.
pub struct RefTip {
    pub name: String,
    pub tip: ObjectId,
}

/// It is a glob, so that fetching from a remote with no receipts does not fail. The refs go to a
/// namespace of their own, since `--prune` may delete them.
pub fn fetch_refspec(remote: &str) -> String {
    format!("+refs/receipts/*:{TRACKING_PREFIX}{remote}/*")
}
