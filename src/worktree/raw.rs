//! Reads, keeps and recovers the bytes that a file has on disk, before any of git's filters.

use super::content::hash_file;
use super::location::{absolute, inspect};
use crate::model::error::{During, OrLog, Result};
use crate::model::ids::{ObjectId, StatedId};
use crate::model::receipt::{Bytes, FileState};
use crate::model::repo_path::RepoPath;
use crate::sys::git::{ByteSlice, Item, Mode, Place, Repo};
use crate::sys::platform::{self, FileKind};
use std::io;
use std::path::Path;

pub(super) fn snapshot_limit(repo: &Repo) -> Result<u64> {
    const DEFAULT_LIMIT: u64 = 256 << 20;
    Ok(repo
        .size_setting("receipt.snapshotLimit")?
        .unwrap_or(DEFAULT_LIMIT))
}

/// Copies raw bytes among the snapshots, up to `receipt.snapshotLimit` in all.
pub struct Copier<'r> {
    repo: &'r Repo,
    limit: u64,
    pub bytes_written: u64,
}

impl<'r> Copier<'r> {
    pub fn new(repo: &'r Repo) -> Result<Self> {
        Ok(Self {
            repo,
            limit: snapshot_limit(repo)?,
            bytes_written: 0,
        })
    }

    /// How many more bytes it will copy.
    pub fn room(&self) -> u64 {
        self.limit.saturating_sub(self.bytes_written)
    }

    /// Copies the file at `location`, which should hash to `raw`, unless there is a copy already. Says
    /// whether the blob can be had later. Git's own does not count: `git gc` may take it.
    pub fn keep(&mut self, location: &Path, raw: ObjectId) -> bool {
        if self.repo.refresh_snapshot_object(raw) {
            return true;
        }

        let copy = copy_file(self.repo, location, self.room())
            .or_log(format_args!("copy {}", location.display()));
        self.bytes_written += copy.map_or(0, |(_, size)| size);
        copy.is_some_and(|(id, _)| id == raw)
    }

    pub(super) fn write(&mut self, bytes: &[u8]) -> Result<ObjectId> {
        self.bytes_written += bytes.len() as u64;
        self.repo.write_blob(bytes, Place::Snapshots)
    }
}

/// Copies among the snapshots the target of a symlink, or a file that has at most `limit` bytes. Gives the
/// blob and its size.
pub(super) fn copy_file(repo: &Repo, location: &Path, limit: u64) -> Result<(ObjectId, u64)> {
    if let Ok(target) = location.read_link() {
        let bytes = target.into_os_string().into_encoded_bytes();
        return Ok((
            repo.write_blob(&bytes, Place::Snapshots)?,
            bytes.len() as u64,
        ));
    }

    let mut file = platform::open_regular(location).during("open a file")?;
    let size = file.metadata().during("look at a file")?.len();
    if size > limit {
        return Err(io::Error::from(io::ErrorKind::FileTooLarge)).during("copy a file");
    }
    Ok((
        repo.write_blob_from(&mut file, size, Place::Snapshots)?,
        size,
    ))
}

/// Bytes, with the id that they are known to hash to.
pub(super) struct HashedBytes {
    pub id: ObjectId,
    pub bytes: Vec<u8>,
}

impl HashedBytes {
    fn new(repo: &Repo, bytes: Vec<u8>) -> Option<Self> {
        let hashed = repo
            .format()
            .hash_blob(bytes.len() as u64, bytes.as_slice());
        Some(Self {
            id: hashed.or_log("hash a blob")?.id,
            bytes,
        })
    }
}

/// The blob `stored` with every line ending in CRLF.
pub(super) fn with_crlf(repo: &Repo, stored: ObjectId) -> Option<HashedBytes> {
    let bytes = repo.blob(stored).or_log("read a blob")?;
    HashedBytes::new(repo, bytes.replace("\r\n", "\n").replace("\n", "\r\n"))
}

/// The bytes that hash to `raw`: from a copy, or else from `stored`, which git made of them.
pub fn recover(repo: &Repo, raw: StatedId, stored: StatedId) -> Option<Vec<u8>> {
    let raw = raw.get()?;
    // A file that differs from its blob only by CRLF has no copy, so a missing one is no error.
    if let Ok(bytes) = repo.blob(raw)
        && let Some(copy) = HashedBytes::new(repo, bytes)
        && copy.id == raw
    {
        return Some(copy.bytes);
    }

    let rebuilt = with_crlf(repo, stored.get()?)?;
    if rebuilt.id == raw {
        Some(rebuilt.bytes)
    } else {
        None
    }
}

/// The file or symlink at `path`, with no filter applied. Nothing for anything else.
pub fn state_on_disk(repo: &Repo, path: &RepoPath) -> Option<FileState> {
    let location = absolute(repo, path).or_log("locate a file")?;
    let file = inspect(&location)?;
    let mode = match file.kind {
        FileKind::File { executable: true } => Mode::Executable,
        FileKind::File { executable: false } => Mode::File,
        FileKind::Symlink => Mode::Symlink,
        FileKind::Folder | FileKind::Other => return None,
    };
    let permissions = match mode {
        Mode::Symlink => None,
        _ => Some(file.permissions),
    };

    let hashed =
        hash_file(repo.format(), &location, file.kind).or_log(format_args!("hash {path}"))??;
    Some(FileState {
        mode: mode.into(),
        id: hashed.id.into(),
        permissions,
        bytes: Bytes::Blob(hashed.id.into()),
    })
}

/// What a tree has for this file. Nothing if the record is malformed, or of another object format.
pub fn item_of(repo: &Repo, state: &FileState) -> Option<Item> {
    Some(Item {
        mode: state.mode.get()?,
        id: state.id.get().filter(|id| repo.format().admits(*id))?,
    })
}
