//! The working tree as it is on disk: its tree, plus raw bytes and permissions.

use super::Fingerprint;
use super::converted::{self, ConvertedFiles};
use super::ignored_files::IgnoredFiles;
use super::location::absolute;
use super::raw::Copier;
use super::sightings::HashedFile;
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::receipt::{Bytes, FileState, Timestamp};
use crate::model::repo_path::RepoPath;
use crate::sys::clock;
use crate::sys::git::{BStr, BString, Item, Mode, Repo};
use crate::sys::platform::{self, FileKind};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// The permissions of a new file, before the umask is applied.
const NEW_FILE: u32 = 0o666;
const NEW_EXECUTABLE: u32 = 0o777;

#[derive(Clone, Serialize, Deserialize)]
pub struct DiskState {
    pub tree: ObjectId,
    #[serde(rename = "folders")]
    pub untracked_folders: BTreeSet<RepoPath>,
    /// A file that was last changed before this is one that the fingerprint saw, or could not see.
    pub taken: Timestamp,
    /// The files that had to be read, because the index was not up to date for them.
    pub(super) hashed: BTreeMap<RepoPath, FileState>,
    umask: u32,
    /// Those of other files, where they are not what a new file gets.
    pub(super) permissions: BTreeMap<RepoPath, u32>,
    /// The outermost ignored paths.
    pub ignored: BTreeSet<RepoPath>,
    #[serde(default)]
    pub ignored_files: IgnoredFiles,
    /// Nested repositories with uncommitted files. One with no commit is not in the tree at all.
    #[serde(default, rename = "repositories")]
    pub(super) dirty_repositories: BTreeSet<RepoPath>,
    /// The blob that lists the converted files. `None` where git converts nothing.
    #[serde(rename = "census")]
    pub(super) converted_list: Option<ObjectId>,
}

impl DiskState {
    /// Call it before the files can change, since it copies the raw bytes of converted files.
    pub fn capture(
        repo: &Repo,
        fingerprint: &Fingerprint,
        copier: &mut Copier,
        is_made_by_tools: fn(&BStr) -> bool,
    ) -> Result<Self> {
        let seen = &fingerprint.sightings;
        let mut hashed = BTreeMap::new();
        for file in &seen.hashed {
            hashed.insert(RepoPath::new(&file.path), capture_file(repo, file, copier)?);
        }

        let index = &fingerprint.index;
        let is_attributes = |file: &HashedFile| file.path.ends_with(b".gitattributes");
        let converted_list = if repo.may_convert(index) || seen.hashed.iter().any(is_attributes) {
            Some(converted::write_list(repo, index, copier)?)
        } else {
            None
        };

        let permissions = seen
            .permissions
            .iter()
            .map(|(path, permissions)| (RepoPath::new(path), *permissions))
            .collect();
        Ok(Self {
            tree: fingerprint.tree,
            untracked_folders: path_set(&seen.untracked_folders),
            taken: clock::now(),
            hashed,
            umask: platform::umask(),
            permissions,
            ignored: path_set(&seen.ignored),
            ignored_files: IgnoredFiles::look(repo, &seen.ignored, is_made_by_tools),
            dirty_repositories: path_set(&fingerprint.dirty_submodules),
            converted_list,
        })
    }

    pub fn ignores(&self, path: &RepoPath) -> bool {
        self.ignored.contains(path) || path.folders().any(|folder| self.ignored.contains(&folder))
    }

    /// Whether a change at `path` would show in the fingerprint.
    pub fn covers(&self, repo: &Repo, path: &RepoPath) -> bool {
        !self.ignores(path)
            && !is_repository(repo, path)
            && !path.folders().any(|folder| is_repository(repo, &folder))
    }

    /// Nothing if the list has been evicted from the snapshots.
    pub(super) fn converted_files(&self, repo: &Repo) -> Option<ConvertedFiles> {
        match self.converted_list {
            Some(id) => converted::read_list(repo, id),
            None => Some(ConvertedFiles::new()),
        }
    }

    /// The state of the file for which the tree has `item`. `converted` is from `converted_files`.
    pub(super) fn file_state(
        &self,
        path: &RepoPath,
        item: Item,
        converted: Option<&ConvertedFiles>,
    ) -> FileState {
        if let Some(state) = self.hashed.get(path) {
            return state.clone();
        }

        let bytes = match converted.map(|converted| converted.get(path)) {
            Some(Some(bytes)) => bytes.clone(),
            Some(None) => Bytes::Blob(item.id.into()),
            None => Bytes::Unknown,
        };
        FileState {
            mode: item.mode.into(),
            id: item.id.into(),
            permissions: self.permissions_of(path, item.mode),
            bytes,
        }
    }

    fn permissions_of(&self, path: &RepoPath, mode: Mode) -> Option<u32> {
        let usual = match mode {
            Mode::File => NEW_FILE & !self.umask,
            Mode::Executable => NEW_EXECUTABLE & !self.umask,
            Mode::Symlink | Mode::Submodule | Mode::Tree => return None,
        };
        Some(self.permissions.get(path).copied().unwrap_or(usual))
    }
}

fn capture_file(repo: &Repo, hashed: &HashedFile, copier: &mut Copier) -> Result<FileState> {
    let HashedFile {
        path,
        file,
        item,
        raw,
    } = hashed;
    let bytes = if *raw == item.id {
        Bytes::Blob(item.id.into())
    } else if let Some(digest) = converted::lfs_digest(repo, item.id, file.size) {
        Bytes::Lfs(digest)
    } else {
        copier.keep(&repo.path_of(path.as_ref())?, *raw);
        Bytes::Blob((*raw).into())
    };

    let permissions = match file.kind {
        FileKind::Symlink => None,
        _ => Some(file.permissions),
    };
    Ok(FileState {
        mode: item.mode.into(),
        id: item.id.into(),
        permissions,
        bytes,
    })
}

fn path_set(paths: &[BString]) -> BTreeSet<RepoPath> {
    paths.iter().map(RepoPath::new).collect()
}

fn is_repository(repo: &Repo, folder: &RepoPath) -> bool {
    absolute(repo, folder).is_ok_and(|location| location.join(".git").exists())
}
