//! The history that a fresh checkout gets under `history = true`. It is also sent to hosts as it
//! stands; see docs/reference/protocol.md.

use crate::model::ids::ObjectId;
use crate::model::receipt::Digest;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::iter;

/// What a whole checkout gets.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Histories {
    pub project: History,
    #[serde(default)]
    pub submodules: Vec<History>,
    /// The tree that the index holds. It lacks the files that were untracked, since staging them
    /// would make `git describe --dirty` call a clean commit dirty.
    pub index: ObjectId,
}

/// What one repository in a checkout gets.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct History {
    /// HEAD. None before the first commit.
    pub commit: Option<ObjectId>,
    /// A blob with a line `ID refs/tags/NAME` for each tag of the commit and its ancestors. As an
    /// object, the list can be of any length, and a host that has it is not sent it again.
    pub tags: ObjectId,
    #[serde(default)]
    pub branches: Vec<DefaultBranch>,
    /// The commits whose parents a shallow clone lacks.
    #[serde(default)]
    pub shallow: BTreeSet<ObjectId>,
}

/// The branch that a remote's HEAD names, as last fetched.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DefaultBranch {
    pub remote: String,
    pub name: String,
    pub tip: ObjectId,
}

impl Histories {
    pub fn all(&self) -> impl Iterator<Item = &History> {
        iter::once(&self.project).chain(&self.submodules)
    }

    /// That of the repository whose HEAD is `commit`.
    pub fn of(&self, commit: Option<ObjectId>) -> Option<&History> {
        self.all().find(|history| history.commit == commit)
    }
}

impl History {
    /// The commits that every other commit of it is an ancestor of.
    pub fn tips(&self) -> impl Iterator<Item = ObjectId> {
        let branches = self.branches.iter().map(|branch| branch.tip);
        self.commit.into_iter().chain(branches)
    }

    /// Tells whether two runs saw the same tags, default branch and depth. HEAD is left out, so
    /// that a run can be committed before it is replayed, and so are the names of remotes.
    pub fn digest(&self) -> Digest {
        let branches: BTreeSet<ObjectId> = self.branches.iter().map(|branch| branch.tip).collect();
        let parts = serde_json::json!([self.commit.is_some(), self.tags, branches, self.shallow]);
        Digest::of(parts.to_string())
    }

    /// Whether it reaches at least as far back as `other` wherever the two overlap.
    pub fn is_as_deep_as(&self, other: &Self) -> bool {
        self.shallow.is_subset(&other.shallow)
    }
}
