//! Lists the files that git ignores, since a message may name one of them.

use crate::ecosystem::dependencies;
use crate::model::error::{OrLog, Result};
use crate::sys::git::{BString, Repo};
use std::collections::VecDeque;
use std::fs::{self, DirEntry};

/// How many entries of ignored folders are read, nearest first.
const MAX_ENTRIES: usize = 20_000;

pub fn list(repo: &Repo) -> Result<Vec<BString>> {
    let mut queue = VecDeque::from(repo.ignored()?);
    let mut files = Vec::new();
    let mut entries_left = MAX_ENTRIES;
    while let Some(path) = queue.pop_front() {
        if !path.ends_with(b"/") {
            files.push(path);
            continue;
        }
        if entries_left == 0 || holds_foreign_files(&path) {
            continue;
        }

        let folder = repo.path_of(path.as_ref())?;
        let Some(entries) = fs::read_dir(folder).or_log("list an ignored folder") else {
            continue;
        };
        let readable = entries.filter_map(|entry| entry.or_log("list an ignored folder"));
        for entry in readable.take(entries_left) {
            queue.push_back(path_of_entry(&path, &entry));
            entries_left -= 1;
        }
    }
    Ok(files)
}

/// Such a folder has files of every common name, so a match in it would show nothing.
fn holds_foreign_files(folder: &[u8]) -> bool {
    folder.ends_with(b".git/") || dependencies::is_dependency_folder(folder)
}

/// A folder's path ends in a slash, as in git's own list.
fn path_of_entry(folder: &BString, entry: &DirEntry) -> BString {
    let mut path = folder.clone();
    path.extend_from_slice(entry.file_name().as_encoded_bytes());
    if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
        path.push(b'/');
    }
    path
}
