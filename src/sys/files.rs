//! File operations that survive a crash or a second process.

use crate::model::error::{During, OrLog, Result};
use crate::sys::{platform, shared_access};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::time::Duration;
use walkdir::WalkDir;

/// How many levels of a folder are removed on all cores.
const PARALLEL_LEVELS: u32 = 16;

/// Nothing if there is no such file.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(cause).during(format_args!("read {}", path.display())),
    }
}

/// Makes the file and its folder if need be, and leaves its content alone.
pub fn open_to_append(path: &Path) -> Result<fs::File> {
    let open = || {
        fs::create_dir_all(path.parent().unwrap_or(Path::new(".")))?;
        fs::File::options().create(true).append(true).open(path)
    };
    let file = open().during(format_args!("open {}", path.display()))?;
    shared_access::grant(path);
    Ok(file)
}

/// Readers see the old content or the new, never a part. An existing file keeps its permissions.
pub fn replace(path: &Path, content: &[u8]) -> Result<()> {
    // A symlink is followed. A file that does not exist yet has no canonical path.
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    write_and_rename(&path, content).during(format_args!("write {}", path.display()))
}

fn write_and_rename(path: &Path, content: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;

    let mut draft = tempfile::Builder::new()
        .prefix(".tmp-receipt-")
        .make_in(folder, |path| File::create_new(path))?;
    draft.write_all(content)?;
    if let Ok(mode) = platform::mode_of(path) {
        platform::set_mode(draft.path(), mode)?;
    }
    shared_access::grant(draft.path());
    draft.persist(path)?;
    Ok(())
}

/// Calls `visit` for every file below `folder`, symlinks not followed. What cannot be read is left
/// out.
pub fn walk(folder: &Path, visit: &mut dyn FnMut(&Path, &fs::Metadata)) {
    let entries = WalkDir::new(folder).min_depth(1).into_iter();
    for entry in entries.filter_map(readable) {
        if !entry.file_type().is_dir()
            && let Some(metadata) = readable(entry.metadata())
        {
            visit(entry.path(), &metadata);
        }
    }
}

/// What is directly in `folder`. What cannot be read is left out.
pub fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    let listing = fs::read_dir(folder).or_log(format_args!("list {}", folder.display()));
    listing
        .into_iter()
        .flatten()
        .filter_map(|entry| entry.or_log("list a folder"))
}

/// Logs why a step of a walk failed, unless the file is simply not there.
pub fn readable<T>(step: walkdir::Result<T>) -> Option<T> {
    step.map_err(io::Error::from).or_log("walk a folder")
}

/// Says whether it removed the file.
pub fn remove_file(path: &Path) -> bool {
    fs::remove_file(path)
        .or_log(format_args!("remove {}", path.display()))
        .is_some()
}

/// Removes a folder even if parts of it are read-only, as Go's module cache is.
pub fn remove_folder(folder: &Path) {
    if let Ok(Some(opened)) = platform::Folder::open(folder) {
        opened.thin_out(PARALLEL_LEVELS);
    }
    if fs::remove_dir_all(folder).is_err() {
        unlock_folders(folder);
        fs::remove_dir_all(folder).or_log(format_args!("remove {}", folder.display()));
    }
}

/// Gives the owner every right to `root` and to the folders below it.
fn unlock_folders(root: &Path) {
    unlock(root);
    for step in WalkDir::new(root).min_depth(1) {
        match step {
            Ok(entry) if entry.file_type().is_dir() => unlock(entry.path()),
            Ok(_) => {}
            // The walk opens a folder before it hands it over, so one that could not be read until
            // it was unlocked needs a walk of its own.
            Err(cause) => {
                if let Some(path) = cause.path()
                    && path != root
                    && !path.is_symlink()
                    && path.is_dir()
                {
                    unlock_folders(path);
                }
            }
        }
    }
}

fn unlock(folder: &Path) {
    platform::set_mode(folder, 0o700).or_log(format_args!("unlock {}", folder.display()));
}

/// Whether the file is there, and was written less than `age` ago.
pub fn is_newer_than(path: &Path, age: Duration) -> bool {
    let written = fs::metadata(path).and_then(|found| found.modified());
    written.is_ok_and(|at| at.elapsed().is_ok_and(|passed| passed < age))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_walk_gives_files_and_symlinks_and_follows_none() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path();
        replace(&root.join("a/b/file"), b"text").unwrap();
        platform::symlink("a", root.join("link")).unwrap();

        let mut found = Vec::new();
        walk(root, &mut |path, _| found.push(path.to_owned()));
        walk(&root.join("a/b/file"), &mut |path, _| panic!("{path:?}"));
        walk(&root.join("absent"), &mut |path, _| panic!("{path:?}"));
        found.sort();
        assert_eq!(found, [root.join("a/b/file"), root.join("link")]);
    }

    #[test]
    fn folders_without_permissions_are_removed_and_what_they_link_to_is_left() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().join("root");
        let outside = scratch.path().join("outside");
        replace(&root.join("a/b/c/file"), b"text").unwrap();
        fs::create_dir(&outside).unwrap();
        platform::set_mode(&outside, 0o500).unwrap();
        platform::symlink(&outside, root.join("a/link")).unwrap();
        for (folder, mode) in [("a/b/c", 0), ("a/b", 0o400), ("a", 0), ("", 0o500)] {
            platform::set_mode(&root.join(folder), mode).unwrap();
        }

        remove_folder(&root);
        assert!(!root.exists());
        assert_eq!(platform::mode_of(&outside).unwrap(), 0o500);
    }
}
