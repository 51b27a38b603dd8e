//! Holds the files on disk against the index, on all cores, without reading any of them.

use crate::sys::git::{BString, ByteSlice, IndexEntry, Mode};
use crate::sys::platform::{FileKind, Folder, OnDisk, path_from};
use rayon::prelude::*;
use std::collections::HashSet;
use std::io;
use std::path::Path;

#[derive(Default)]
pub struct Scan<'a> {
    /// Entries that the index cannot vouch for, with what is on disk in their place.
    pub suspects: Vec<(&'a IndexEntry<'a>, Option<OnDisk>)>,
    /// Names in tracked folders that the index does not have; ignored ones too.
    pub strangers: Vec<BString>,
    /// Files that the index vouches for, and whose permissions a tree would not bring back.
    pub permissions: Vec<(BString, u32)>,
    /// When each entry's file last changed, in the order of the index; zero if it is not there.
    pub changed_at: Vec<(u32, u32)>,
}

pub fn scan<'a>(root: &Path, entries: &'a [IndexEntry<'a>]) -> io::Result<Scan<'a>> {
    let mut changed_at = vec![(0, 0); entries.len()];
    let found = scan_folder(root, b"", entries, &mut changed_at)?;
    Ok(Scan {
        changed_at,
        ..found
    })
}

impl Scan<'_> {
    fn merge(mut self, other: Self) -> Self {
        self.suspects.extend(other.suspects);
        self.strangers.extend(other.strangers);
        self.permissions.extend(other.permissions);
        self
    }
}

/// A run of files in one folder, or all that is below one of its subfolders.
struct Task<'a, 'b> {
    subfolder: Option<&'a [u8]>,
    entries: &'a [IndexEntry<'a>],
    changed_at: &'b mut [(u32, u32)],
}

/// `prefix` is empty or ends in a slash, and every entry starts with it.
fn scan_folder<'a>(
    root: &Path,
    prefix: &[u8],
    entries: &'a [IndexEntry<'a>],
    changed_at: &mut [(u32, u32)],
) -> io::Result<Scan<'a>> {
    let path = root.join(path_from(prefix.strip_suffix(b"/").unwrap_or(prefix)));
    let located =
        |cause: io::Error| io::Error::new(cause.kind(), format!("{}: {cause}", path.display()));
    let Some(folder) = Folder::open(&path).map_err(located)? else {
        let replaced = OnDisk::at(&path)?.map(|_| prefix[..prefix.len().saturating_sub(1)].into());
        let suspects = entries.iter().map(|entry| (entry, None)).collect();
        return Ok(Scan {
            suspects,
            strangers: replaced.into_iter().collect(),
            ..Scan::default()
        });
    };
    let tasks = split(prefix, entries, changed_at);
    let name = |entry: &'a IndexEntry| &entry.path.as_bytes()[prefix.len()..];
    let mut tracked: HashSet<&[u8], foldhash::fast::RandomState> = HashSet::default();
    for task in &tasks {
        match task.subfolder {
            Some(subfolder) => drop(tracked.insert(&subfolder[prefix.len()..subfolder.len() - 1])),
            None => tracked.extend(task.entries.iter().map(name)),
        }
    }
    let run = |task: Task<'a, '_>| {
        if let Some(subfolder) = task.subfolder {
            return scan_folder(root, subfolder, task.entries, task.changed_at);
        }
        let mut found = Scan::default();
        for (entry, changed_at) in task.entries.iter().zip(task.changed_at) {
            let on_disk = folder.inspect(name(entry)).map_err(located)?;
            *changed_at = on_disk.map_or((0, 0), |file| file.stat.changed);
            if !on_disk.is_some_and(|file| vouches(entry, file)) {
                found.suspects.push((entry, on_disk));
            } else if let Some(file) = on_disk.filter(OnDisk::has_unusual_permissions) {
                found
                    .permissions
                    .push((entry.path.to_owned(), file.permissions));
            }
        }
        Ok(found)
    };
    let mut found = tasks
        .into_par_iter()
        .map(run)
        .try_reduce(Scan::default, |a, b| Ok(a.merge(b)))?;
    let note = |name: &[u8]| {
        if !tracked.contains(name) {
            found.strangers.push([prefix, name].concat().into());
        }
    };
    folder.list(note).map_err(located)?;
    Ok(found)
}

fn split<'a, 'b>(
    prefix: &[u8],
    mut entries: &'a [IndexEntry<'a>],
    mut changed_at: &'b mut [(u32, u32)],
) -> Vec<Task<'a, 'b>> {
    const FILES_PER_TASK: usize = 512;
    let subfolder_of = |entry: &'a IndexEntry| {
        Some(&entry.path.as_bytes()[..=prefix.len() + entry.path[prefix.len()..].find_byte(b'/')?])
    };
    let mut tasks = Vec::new();
    while let Some(first) = entries.first() {
        let subfolder = subfolder_of(first);
        let length = match subfolder {
            Some(subfolder) => entries.partition_point(|entry| entry.path.starts_with(subfolder)),
            None => entries
                .iter()
                .take(FILES_PER_TASK)
                .take_while(|entry| subfolder_of(entry).is_none())
                .count(),
        };
        let (times, later_times) = std::mem::take(&mut changed_at).split_at_mut(length);
        tasks.push(Task {
            subfolder,
            entries: &entries[..length],
            changed_at: times,
        });
        (entries, changed_at) = (&entries[length..], later_times);
    }
    tasks
}

fn vouches(entry: &IndexEntry, file: OnDisk) -> bool {
    let same_kind = match file.kind {
        FileKind::File { executable } => {
            entry.item.mode
                == if executable {
                    Mode::Executable
                } else {
                    Mode::File
                }
        }
        FileKind::Symlink => entry.item.mode == Mode::Symlink,
        FileKind::Folder | FileKind::Other => false,
    };
    same_kind && entry.stat == Some(file.stat)
}
