//! The files that a command is about: the working tree, or a commit.

use super::fingerprint::Fingerprint;
use crate::model::error::{OrLog, Result};
use crate::model::ids::ObjectId;
use crate::sys::git::Repo;

#[derive(Clone)]
pub struct Target {
    pub tree: ObjectId,
    /// The commit with exactly this tree; none for uncommitted files.
    pub commit: Option<ObjectId>,
    /// Present for the working tree.
    pub fingerprint: Option<Fingerprint>,
}

impl Target {
    pub fn working(repo: &Repo) -> Result<Self> {
        Self::of_fingerprint(repo, Fingerprint::take(repo)?)
    }

    pub fn of_fingerprint(repo: &Repo, fingerprint: Fingerprint) -> Result<Self> {
        let head = fingerprint.head.commit;
        let is_committed = repo.tree_of(head)? == fingerprint.tree;
        Ok(Self {
            tree: fingerprint.tree,
            commit: if is_committed { head } else { None },
            fingerprint: Some(fingerprint),
        })
    }

    pub fn of_commit(repo: &Repo, commit: ObjectId) -> Result<Self> {
        Ok(Self {
            tree: repo.commit(commit)?.tree,
            commit: Some(commit),
            fingerprint: None,
        })
    }

    /// No revision means the working tree.
    pub fn named(repo: &Repo, revision: Option<&str>) -> Result<Self> {
        match revision {
            Some(revision) => Self::of_commit(repo, repo.resolve(revision)?),
            None => Self::working(repo),
        }
    }

    /// The commit, unless these are the files of the working tree.
    pub fn named_commit(&self) -> Option<ObjectId> {
        if self.fingerprint.is_some() {
            None
        } else {
            self.commit
        }
    }

    /// The commit that these files are, or that they were edited from.
    pub fn base(&self) -> Option<ObjectId> {
        self.commit.or(self
            .fingerprint
            .as_ref()
            .and_then(|fingerprint| fingerprint.head.commit))
    }

    /// The commit before these files.
    pub fn parent(&self, repo: &Repo) -> Option<ObjectId> {
        match self.commit {
            Some(commit) => repo
                .commit(commit)
                .or_log("find a parent")?
                .parents
                .first()
                .copied(),
            None => self.base(),
        }
    }
}
