//! A change to one file, exact enough to undo: a tree holds neither raw bytes nor permissions.

use super::{Digest, is_default};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// The bytes of a file on disk, before any filter.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Bytes {
    /// The id that they would have as a blob.
    Blob(String),
    /// Their digest, by which git-lfs keeps them.
    Lfs(Digest),
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileState {
    /// What the fingerprint has: git's mode, and the object after filters.
    pub mode: String,
    pub id: String,
    /// None for a symlink or a submodule.
    pub permissions: Option<u32>,
    pub bytes: Bytes,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Edit {
    pub path: String,
    /// Which look at the files found it. Parallel actions can end in another order.
    pub order: u64,
    pub before: Option<FileState>,
    pub after: Option<FileState>,
    /// The file was ignored, or elsewhere out of git's sight, so `before` says nothing.
    #[serde(skip_serializing_if = "is_default")]
    pub was_ignored: bool,
}

/// Changes that belong to no action.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Changes {
    pub edits: Vec<Edit>,
    /// Untracked folders that were there at the start, and stay when a rollback empties them.
    pub folders: BTreeSet<String>,
}

impl FileState {
    pub fn same_on_disk(this: Option<&Self>, other: Option<&Self>) -> bool {
        match (this, other) {
            (Some(this), Some(other)) => {
                (this.permissions, &this.bytes) == (other.permissions, &other.bytes)
                    && (this.bytes != Bytes::Unknown || this.id == other.id)
            }
            (this, other) => this.is_none() && other.is_none(),
        }
    }
}

impl Edit {
    pub fn is_submodule(&self) -> bool {
        self.before
            .iter()
            .chain(&self.after)
            .any(|state| state.mode == "160000")
    }

    /// The edits of each path, oldest first.
    pub fn by_path<'a>(
        edits: impl IntoIterator<Item = &'a Self>,
    ) -> BTreeMap<&'a str, Vec<&'a Self>> {
        let mut paths: BTreeMap<&str, Vec<&Self>> = BTreeMap::new();
        edits
            .into_iter()
            .for_each(|edit| paths.entry(&edit.path).or_default().push(edit));
        paths
            .values_mut()
            .for_each(|edits| edits.sort_by_key(|edit| edit.order));
        paths
    }

    pub fn verb(&self) -> &'static str {
        match (&self.before, &self.after) {
            (None, _) if !self.was_ignored => "created",
            (_, None) => "deleted",
            _ => "changed",
        }
    }
}
