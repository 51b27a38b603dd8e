//! A change to one file, exact enough to undo: a tree holds neither raw bytes nor permissions.

use super::default::is_default;
use super::digest::Digest;
use crate::model::ids::{ObjectId, StatedId};
use crate::model::mode::{Mode, StatedMode};
use crate::model::repo_path::RepoPath;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// The bytes of a file on disk, before any filter.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Bytes {
    /// The id that they would have as a blob.
    Blob(StatedId),
    /// Their digest, by which git-lfs keeps them.
    Lfs(Digest),
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileState {
    /// What the fingerprint has: git's mode, and the object after filters.
    pub mode: StatedMode,
    pub id: StatedId,
    /// None for a symlink or a submodule.
    pub permissions: Option<u32>,
    pub bytes: Bytes,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Edit {
    pub path: RepoPath,
    /// Which measurement of the files found it. Parallel actions can end in another order.
    pub order: u64,
    pub before: Option<FileState>,
    pub after: Option<FileState>,
    /// The file was ignored, or elsewhere out of git's sight, so `before` says nothing.
    #[serde(skip_serializing_if = "is_default")]
    pub was_ignored: bool,
    /// An ignored file whose content this edit may have copied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub copy_of: Option<RepoPath>,
    /// Ignored files that this edit may have packed or converted. One that the command named comes with the
    /// time of its last change before that, in seconds and nanoseconds.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub made_from: BTreeMap<RepoPath, Option<(u32, u32)>>,
}

/// Changes that belong to no action.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Changes {
    pub edits: Vec<Edit>,
    /// Untracked folders that were there at the start, and stay when a rollback empties them.
    pub folders: BTreeSet<RepoPath>,
}

impl FileState {
    /// `None` stands for no file.
    pub fn same_on_disk(one: Option<&Self>, other: Option<&Self>) -> bool {
        match (one, other) {
            (Some(one), Some(other)) => {
                one.permissions == other.permissions
                    && one.bytes == other.bytes
                    && (one.bytes != Bytes::Unknown || one.id == other.id)
            }
            (None, None) => true,
            _ => false,
        }
    }

    /// The id of the bytes on disk, unless git-lfs holds them or they are unknown.
    pub fn raw_id(&self) -> Option<ObjectId> {
        match self.bytes {
            Bytes::Blob(raw) => raw.get(),
            Bytes::Lfs(_) | Bytes::Unknown => None,
        }
    }

    /// The ids of its content, after and before git's filters. They are often the same.
    pub fn object_ids(&self) -> impl Iterator<Item = ObjectId> {
        self.id.get().into_iter().chain(self.raw_id())
    }
}

impl Edit {
    /// The file before and after, where there was one.
    pub fn states(&self) -> impl Iterator<Item = &FileState> {
        self.before.iter().chain(&self.after)
    }

    pub fn is_submodule(&self) -> bool {
        self.states()
            .any(|state| state.mode.get() == Some(Mode::Submodule))
    }

    /// The edits of each path, oldest first.
    pub fn by_path<'a>(
        edits: impl IntoIterator<Item = &'a Self>,
    ) -> BTreeMap<&'a RepoPath, Vec<&'a Self>> {
        let mut paths: BTreeMap<&RepoPath, Vec<&Self>> = BTreeMap::new();
        for edit in edits {
            paths.entry(&edit.path).or_default().push(edit);
        }
        for edits in paths.values_mut() {
            edits.sort_by_key(|edit| edit.order);
        }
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
