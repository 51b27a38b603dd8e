//! Reads and replaces the user's files. No path is ever followed through a symlink.

use crate::model::error::{During, OrLog, Result};
use crate::model::receipt::{Bytes, Digest, FileState};
use crate::model::repo_path::RepoPath;
use crate::sys::files;
use crate::sys::git::Repo;
use crate::sys::platform::{self, path_from};
use crate::worktree::checkout::large_file_path;
use crate::worktree::raw;
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Cursor, ErrorKind, Read};
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// The bits of a mode that `chmod` sets.
const PERMISSION_BITS: u32 = 0o7777;

/// What is at a path now.
pub struct CurrentFile {
    location: PathBuf,
    /// `None` if no file or symlink is there.
    pub state: Option<FileState>,
}

impl CurrentFile {
    pub fn read(repo: &Repo, path: &RepoPath) -> Result<Self> {
        let root = repo.root()?;
        let location = join(root, path);
        if blocked_folder(root, path).is_some() {
            return Ok(Self {
                location,
                state: None,
            });
        }

        let state = raw::state_on_disk(repo, path);
        if state.is_none() && is_other_than_folder(&location) {
            return Err(io::Error::other("it is not a readable file"))
                .during(format_args!("read {}", location.display()));
        }
        Ok(Self { location, state })
    }

    /// `None` asks whether there is no file.
    pub fn is(&self, wanted: Option<&FileState>) -> bool {
        if let Some(found) = &self.state
            && let Some(wanted) = wanted
            && let Bytes::Lfs(digest) = wanted.bytes
        {
            return found.permissions == wanted.permissions && has_digest(&self.location, digest);
        }
        FileState::same_on_disk(self.state.as_ref(), wanted)
    }
}

/// The bytes that `state` had, if they are here and have the digest that was recorded.
pub fn content(repo: &Repo, state: &FileState) -> Option<Box<dyn Read>> {
    match state.bytes {
        Bytes::Blob(raw) => {
            let bytes = raw::recover(repo, raw, state.id)?;
            Some(Box::new(Cursor::new(bytes)))
        }
        Bytes::Lfs(digest) => {
            let stored = large_file_path(repo, digest);
            if !has_digest(&stored, digest) {
                return None;
            }
            Some(Box::new(
                File::open(stored).or_log("open a git-lfs object")?,
            ))
        }
        Bytes::Unknown => None,
    }
}

/// The files that must go before one can be put at `path`: a file where it needs a folder, or the
/// files in a folder that is at `path` itself.
pub fn files_in_the_way(root: &Path, path: &RepoPath) -> Vec<RepoPath> {
    if let Some(file) = blocked_folder(root, path) {
        return vec![file];
    }

    let location = join(root, path);
    let mut found = Vec::new();
    if is_folder(&location) {
        files::walk(&location, &mut |file, _| {
            let from_root = file.strip_prefix(root).unwrap_or(file);
            found.push(RepoPath::new(from_root.as_os_str().as_encoded_bytes()));
        });
    }
    found
}

/// Makes the file or symlink that `state` describes, at a `location` that is free.
pub fn write_out(repo: &Repo, location: &Path, state: &FileState) -> io::Result<()> {
    let mut content =
        content(repo, state).ok_or_else(|| io::Error::other("its bytes have gone"))?;
    let Some(permissions) = state.permissions else {
        let mut target = Vec::new();
        content.read_to_end(&mut target)?;
        return platform::symlink(path_from(&target), location);
    };

    let mut file = File::create_new(location)?;
    platform::set_mode(location, permissions & PERMISSION_BITS)?;
    io::copy(&mut content, &mut file)?;
    file.sync_data()
}

/// Removes a file, and the folders that this empties. Like git, it spares the folder that the user
/// is standing in.
pub fn remove(
    root: &Path,
    path: &RepoPath,
    kept_folders: &BTreeSet<RepoPath>,
    user_folder: &Path,
) -> io::Result<()> {
    fs::remove_file(safe_location(root, path)?)?;

    for folder in path.folders().rev() {
        let location = join(root, &folder);
        if kept_folders.contains(&folder) || location == user_folder {
            break;
        }
        if let Err(cause) = fs::remove_dir(location) {
            if cause.kind() != ErrorKind::DirectoryNotEmpty {
                log::debug!("could not remove the folder {folder}: {cause}");
            }
            break;
        }
    }
    Ok(())
}

/// Puts `draft` at `path` in one step.
pub fn install(root: &Path, path: &RepoPath, draft: &Path) -> io::Result<()> {
    let location = safe_location(root, path)?;
    let folder = location.parent().unwrap_or(root);
    fs::create_dir_all(folder)?;
    if is_folder(&location) {
        remove_empty_folders(&location)?;
    }

    match fs::rename(draft, &location) {
        Err(cause) if cause.kind() == ErrorKind::CrossesDevices => {
            let beside = tempfile::Builder::new()
                .prefix(".tmp-receipt-")
                .make_in(folder, |beside| copy(draft, beside))?;
            beside.persist(&location).map_err(|failure| failure.error)
        }
        outcome => outcome,
    }
}

/// Copies a symlink as a symlink.
fn copy(from: &Path, to: &Path) -> io::Result<()> {
    if let Ok(target) = from.read_link() {
        return platform::symlink(target, to);
    }
    fs::copy(from, to)?;
    Ok(())
}

/// Fails if there is anything but folders in `folder`.
fn remove_empty_folders(folder: &Path) -> io::Result<()> {
    for entry in WalkDir::new(folder).contents_first(true) {
        let entry = entry?;
        if entry.file_type().is_dir() {
            fs::remove_dir(entry.path())?;
        }
    }
    Ok(())
}

/// Where `path` is on disk, unless the way there leads through a symlink or a file.
fn safe_location(root: &Path, path: &RepoPath) -> io::Result<PathBuf> {
    match blocked_folder(root, path) {
        Some(folder) => Err(io::Error::other(format!("{folder} is not a folder"))),
        None => Ok(join(root, path)),
    }
}

/// The first of the folders of `path` in whose place there is something else.
fn blocked_folder(root: &Path, path: &RepoPath) -> Option<RepoPath> {
    path.folders()
        .find(|folder| is_other_than_folder(&join(root, folder)))
}

fn join(root: &Path, path: &RepoPath) -> PathBuf {
    root.join(path_from(path.as_bytes()))
}

fn is_folder(location: &Path) -> bool {
    location
        .symlink_metadata()
        .is_ok_and(|found| found.is_dir())
}

/// False if nothing is there.
fn is_other_than_folder(location: &Path) -> bool {
    location
        .symlink_metadata()
        .is_ok_and(|found| !found.is_dir())
}

fn has_digest(location: &Path, digest: Digest) -> bool {
    let found = platform::open_regular(location).and_then(Digest::of_reader);
    found.or_log(format_args!("read {}", location.display())) == Some(digest)
}
