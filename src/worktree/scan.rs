//! Compares the files on disk with the index, on all cores, without reading any of them.

use crate::sys::git::{BString, ByteSlice, IndexEntry, Mode};
use crate::sys::platform::{FileKind, FileTime, Folder, OnDisk, path_from};
use foldhash::fast::RandomState;
use rayon::prelude::*;
use std::collections::HashSet;
use std::path::Path;
use std::{io, mem};

const FILES_PER_TASK: usize = 512;
const NEVER: FileTime = (0, 0);

#[derive(Default)]
pub struct Scan<'a> {
    /// Entries whose files may have changed, with what is on disk in their place.
    pub unconfirmed: Vec<(&'a IndexEntry<'a>, Option<OnDisk>)>,
    /// Names in tracked folders that the index does not have; ignored ones too.
    pub unindexed: Vec<BString>,
    /// Unchanged files whose permissions a tree would not bring back.
    pub permissions: Vec<(BString, u32)>,
    /// When each entry's file last changed, in the order of the index; `NEVER` if it is not there.
    pub changed_at: Vec<FileTime>,
}

/// With `only_tracked` no folder is listed, so `unindexed` is incomplete.
pub fn scan<'a>(
    root: &Path,
    entries: &'a [IndexEntry<'a>],
    only_tracked: bool,
) -> io::Result<Scan<'a>> {
    let mut changed_at = vec![NEVER; entries.len()];
    let found = scan_folder(root, b"", entries, &mut changed_at, only_tracked)?;
    Ok(Scan {
        changed_at,
        ..found
    })
}

impl Scan<'_> {
    fn merge(mut self, other: Self) -> Self {
        self.unconfirmed.extend(other.unconfirmed);
        self.unindexed.extend(other.unindexed);
        self.permissions.extend(other.permissions);
        self
    }
}

/// A run of files in one folder, or all that is below one of its subfolders.
struct Task<'a, 'b> {
    subfolder: Option<&'a [u8]>,
    entries: &'a [IndexEntry<'a>],
    changed_at: &'b mut [FileTime],
}

/// `prefix` is empty or ends in a slash, and every entry starts with it.
fn scan_folder<'a>(
    root: &Path,
    prefix: &[u8],
    entries: &'a [IndexEntry<'a>],
    changed_at: &mut [FileTime],
    only_tracked: bool,
) -> io::Result<Scan<'a>> {
    let name = prefix.strip_suffix(b"/").unwrap_or(prefix);
    let path = root.join(path_from(name));
    let with_path =
        |cause: io::Error| io::Error::new(cause.kind(), format!("{}: {cause}", path.display()));
    let Some(folder) = Folder::open(&path).map_err(with_path)? else {
        return scan_missing_folder(&path, name, entries);
    };

    let tasks = split(prefix, entries, changed_at);
    let tracked = (!only_tracked).then(|| tracked_names(prefix, &tasks));
    let mut found = tasks
        .into_par_iter()
        .map(|task| match task.subfolder {
            Some(subfolder) => {
                scan_folder(root, subfolder, task.entries, task.changed_at, only_tracked)
            }
            None => scan_files(&folder, prefix, task).map_err(with_path),
        })
        .try_reduce(Scan::default, |one, other| Ok(one.merge(other)))?;

    let Some(tracked) = tracked else {
        return Ok(found);
    };
    let note_if_unindexed = |name: &[u8]| {
        if !tracked.contains(name) {
            found.unindexed.push([prefix, name].concat().into());
        }
    };
    folder.list(note_if_unindexed).map_err(with_path)?;
    Ok(found)
}

/// The folder has gone, or something else has taken its place.
fn scan_missing_folder<'a>(
    path: &Path,
    name: &[u8],
    entries: &'a [IndexEntry<'a>],
) -> io::Result<Scan<'a>> {
    let mut found = Scan {
        unconfirmed: entries.iter().map(|entry| (entry, None)).collect(),
        ..Scan::default()
    };
    if OnDisk::at(path)?.is_some() {
        found.unindexed.push(name.into());
    }
    Ok(found)
}

fn scan_files<'a>(folder: &Folder, prefix: &[u8], task: Task<'a, '_>) -> io::Result<Scan<'a>> {
    let mut found = Scan::default();
    for (entry, changed_at) in task.entries.iter().zip(task.changed_at) {
        let on_disk = folder.inspect(name_after(prefix, entry))?;
        *changed_at = on_disk.map_or(NEVER, |file| file.stat.changed);
        match on_disk {
            Some(file) if is_unchanged(entry, file) => {
                if file.has_unusual_permissions() {
                    found
                        .permissions
                        .push((entry.path.to_owned(), file.permissions));
                }
            }
            _ => found.unconfirmed.push((entry, on_disk)),
        }
    }
    Ok(found)
}

/// The names directly in the folder that the index has.
fn tracked_names<'a>(prefix: &[u8], tasks: &[Task<'a, '_>]) -> HashSet<&'a [u8], RandomState> {
    let mut names = HashSet::default();
    for task in tasks {
        if let Some(subfolder) = task.subfolder {
            names.insert(&subfolder[prefix.len()..subfolder.len() - 1]);
        } else {
            names.extend(task.entries.iter().map(|entry| name_after(prefix, entry)));
        }
    }
    names
}

fn name_after<'a>(prefix: &[u8], entry: &IndexEntry<'a>) -> &'a [u8] {
    &entry.path.as_bytes()[prefix.len()..]
}

/// The folder directly below `prefix` that the entry is in, as a whole path with a slash after it.
fn subfolder_of<'a>(prefix: &[u8], entry: &IndexEntry<'a>) -> Option<&'a [u8]> {
    let slash = name_after(prefix, entry).find_byte(b'/')?;
    Some(&entry.path.as_bytes()[..=prefix.len() + slash])
}

fn split<'a, 'b>(
    prefix: &[u8],
    mut entries: &'a [IndexEntry<'a>],
    mut changed_at: &'b mut [FileTime],
) -> Vec<Task<'a, 'b>> {
    let mut tasks = Vec::new();
    while let Some(first) = entries.first() {
        let subfolder = subfolder_of(prefix, first);
        let length = match subfolder {
            Some(subfolder) => entries.partition_point(|entry| entry.path.starts_with(subfolder)),
            None => entries
                .iter()
                .take(FILES_PER_TASK)
                .take_while(|entry| subfolder_of(prefix, entry).is_none())
                .count(),
        };

        let (times, later_times) = mem::take(&mut changed_at).split_at_mut(length);
        tasks.push(Task {
            subfolder,
            entries: &entries[..length],
            changed_at: times,
        });
        entries = &entries[length..];
        changed_at = later_times;
    }
    tasks
}

fn is_unchanged(entry: &IndexEntry, file: OnDisk) -> bool {
    let same_kind = match file.kind {
        FileKind::File { executable: true } => entry.item.mode == Mode::Executable,
        FileKind::File { executable: false } => entry.item.mode == Mode::File,
        FileKind::Symlink => entry.item.mode == Mode::Symlink,
        FileKind::Folder | FileKind::Other => false,
    };
    same_kind && entry.stat == Some(file.stat)
}
