//! Reads and replaces the user's files. No path is ever followed through a symlink.

use crate::model::error::{During, Result};
use crate::model::receipt::{Bytes, Digest, FileState};
use crate::model::text::{folders_of, path_name};
use crate::sys::git::{ByteSlice, Repo};
use crate::sys::platform::{self, path_from};
use crate::worktree::checkout::large_file_path;
use crate::worktree::raw;
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

/// The first of the folders of `path` that is there and is something else.
pub fn obstacle<'p>(root: &Path, path: &'p [u8]) -> Option<&'p [u8]> {
    folders_of(path).find(|folder| {
        root.join(path_from(folder))
            .symlink_metadata()
            .is_ok_and(|found| !found.is_dir())
    })
}

/// The file or symlink at `path`, if there is one.
pub fn current(repo: &Repo, path: &[u8]) -> Result<Option<FileState>> {
    let location = repo.path_of(path.as_bstr())?;
    if obstacle(repo.root()?, path).is_some() {
        return Ok(None);
    }
    match raw::state_on_disk(repo, path.as_bstr()) {
        None if location
            .symlink_metadata()
            .is_ok_and(|found| !found.is_dir()) =>
        {
            Err(io::Error::other("it is not a readable file"))
                .during(format_args!("read {}", location.display()))
        }
        state => Ok(state),
    }
}

/// Whether `found`, which was read from `location`, is `wanted`.
pub fn is(location: &Path, found: Option<&FileState>, wanted: Option<&FileState>) -> bool {
    match (found, wanted) {
        (
            Some(found),
            Some(FileState {
                bytes: Bytes::Lfs(digest),
                permissions,
                ..
            }),
        ) => found.permissions == *permissions && has_digest(location, *digest),
        _ => FileState::same_on_disk(found, wanted),
    }
}

fn has_digest(path: &Path, digest: Digest) -> bool {
    platform::open_regular(path)
        .and_then(Digest::of_reader)
        .is_ok_and(|found| found == digest)
}

/// The bytes that `state` had, if they are here and have the digest that was recorded.
pub fn content(repo: &Repo, state: &FileState) -> Option<Box<dyn Read>> {
    match &state.bytes {
        Bytes::Blob(id) => Some(Box::new(io::Cursor::new(raw::recover(
            repo, id, &state.id,
        )?))),
        Bytes::Lfs(digest) => {
            let stored =
                Some(large_file_path(repo, *digest)).filter(|path| has_digest(path, *digest))?;
            Some(Box::new(File::open(stored).ok()?))
        }
        Bytes::Unknown => None,
    }
}

/// Makes the file that `state` describes, under a name that is free.
pub fn stage(draft: &Path, state: &FileState, mut content: impl Read) -> io::Result<()> {
    let Some(permissions) = state.permissions else {
        let mut target = Vec::new();
        content.read_to_end(&mut target)?;
        return platform::symlink(path_from(&target), draft);
    };
    let mut file = File::create_new(draft)?;
    platform::set_mode(draft, permissions & 0o7777)?;
    io::copy(&mut content, &mut file)?;
    file.sync_data()
}

/// Everything but folders below `location`, which is `path`.
pub fn files_below(location: &Path, path: &[u8]) -> Vec<Vec<u8>> {
    let mut found = Vec::new();
    if location
        .symlink_metadata()
        .is_ok_and(|found| found.is_dir())
    {
        crate::sys::files::walk(location, &mut |file, _| {
            let rest = file
                .strip_prefix(location)
                .unwrap_or(file)
                .as_os_str()
                .as_encoded_bytes();
            found.push([path, b"/", rest].concat());
        });
    }
    found
}

fn locate(root: &Path, path: &[u8]) -> io::Result<PathBuf> {
    match obstacle(root, path) {
        Some(folder) => Err(io::Error::other(format!(
            "{} is not a folder",
            path_name(folder)
        ))),
        None => Ok(root.join(path_from(path))),
    }
}

/// Removes a file, and the folders that this empties, but for those in `kept`.
pub fn remove(root: &Path, path: &[u8], kept: &BTreeSet<String>, here: &Path) -> io::Result<()> {
    fs::remove_file(locate(root, path)?)?;

    let unwanted = folders_of(path)
        .rev()
        .take_while(|folder| !kept.contains(&path_name(folder)));
    // Like git, it spares the folder that the user is standing in.
    let mut emptied = unwanted
        .map(|folder| root.join(path_from(folder)))
        .take_while(|folder| *folder != here);
    let _ = emptied.try_for_each(fs::remove_dir);
    Ok(())
}

/// Puts `draft` at `path` in one step.
pub fn install(root: &Path, path: &[u8], draft: &Path) -> io::Result<()> {
    let location = locate(root, path)?;
    let folder = location.parent().unwrap_or(root);
    fs::create_dir_all(folder)?;
    if location
        .symlink_metadata()
        .is_ok_and(|found| found.is_dir())
    {
        remove_empty(&location)?;
    }
    match fs::rename(draft, &location) {
        Err(cause) if cause.kind() == ErrorKind::CrossesDevices => {
            let copy = |beside: &Path| match draft.read_link() {
                Ok(target) => platform::symlink(target, beside),
                Err(_) => fs::copy(draft, beside).map(drop),
            };
            let beside = tempfile::Builder::new()
                .prefix(".tmp-receipt-")
                .make_in(folder, copy)?;
            beside.persist(&location).map_err(|failure| failure.error)
        }
        outcome => outcome,
    }
}

/// Fails if there is anything but folders in it.
fn remove_empty(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            remove_empty(&entry.path())?;
        }
    }
    fs::remove_dir(folder)
}
