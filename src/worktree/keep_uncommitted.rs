//! Keeps the uncommitted part of a fingerprint, so that the same files can be built again.

use super::fingerprint::Fingerprint;
use super::raw::{copy_file, snapshot_limit};
use crate::model::error::{OrLog, Result};
use crate::model::ids::ObjectId;
use crate::sys::git::{BString, Item, Place, Repo};
use crate::sys::platform::OnDisk;
use std::path::{Path, PathBuf};

/// See `LargeFiles`.
const LARGE_FILE_BYTES: u64 = 16 << 20;

/// An agent can change a large file at each of its many calls, so within a turn those are skipped.
#[derive(Clone, Copy, PartialEq)]
pub enum LargeFiles {
    Copy,
    Skip,
}

pub struct KeptSnapshot {
    /// Whether every file can be had again.
    pub whole: bool,
    pub bytes_written: u64,
}

/// The uncommitted files, by where their content is.
#[derive(Default)]
struct Uncommitted {
    in_snapshots: Vec<BString>,
    staged: Vec<ObjectId>,
    only_on_disk: Vec<FileToCopy>,
}

struct FileToCopy {
    path: PathBuf,
    size: u64,
    item: Item,
}

/// Call it before the files can change. Trees are always kept: they say which files differ.
pub fn keep_snapshot(
    repo: &Repo,
    fingerprint: &Fingerprint,
    large: LargeFiles,
) -> Result<KeptSnapshot> {
    let limit = snapshot_limit(repo)?;
    let mut kept = KeptSnapshot {
        whole: true,
        bytes_written: repo.write_tree(fingerprint.tree, Place::Snapshots)?,
    };

    let mut files = Uncommitted::find(repo, fingerprint)?;
    kept.bytes_written +=
        repo.copy_changed_folders(repo.tree_of(fingerprint.head.commit)?, fingerprint.tree)?;
    let largest = match large {
        LargeFiles::Copy => u64::MAX,
        LargeFiles::Skip => LARGE_FILE_BYTES,
    };
    kept.whole = files.only_on_disk.iter().all(|file| file.size <= largest);
    files.only_on_disk.retain(|file| file.size <= largest);
    if files.only_on_disk.iter().map(|file| file.size).sum::<u64>() > limit {
        files.leave_out_largest(repo, limit);
        kept.whole = false;
    }
    for file in &files.only_on_disk {
        let copy =
            copy_file(repo, &file.path, limit).or_log(format_args!("copy {}", file.path.display()));
        kept.whole &= copy.is_some_and(|(id, _)| id == file.item.id);
        kept.bytes_written += copy.map_or(0, |(_, size)| size);
    }

    // Git prunes a staged blob once the index no longer has it. These get the room that is left.
    if !files.staged.is_empty() {
        let used = kept.bytes_written + files.sizes_in_snapshots(repo).sum::<u64>();
        let mut room = limit.saturating_sub(used);
        for id in files.staged {
            let size = repo.size_of(id).filter(|size| *size <= room.min(largest));
            let copied = size.filter(|size| {
                repo.copy_blob_to_snapshots(id, *size)
                    .or_log("copy a staged file")
                    .is_some()
            });
            kept.whole &= copied.is_some();
            kept.bytes_written += copied.unwrap_or(0);
            room -= copied.unwrap_or(0);
        }
    }
    Ok(kept)
}

impl Uncommitted {
    fn find(repo: &Repo, fingerprint: &Fingerprint) -> Result<Self> {
        let mut files = Self::default();
        for change in fingerprint.uncommitted(repo)? {
            let Some(item) = change.after.filter(|item| item.as_blob().is_some()) else {
                continue;
            };
            if repo.refresh_snapshot_object(item.id) {
                files.in_snapshots.push(change.path);
            } else if repo.has(item.id) {
                files.staged.push(item.id);
            } else {
                let path = repo.path_of(change.path.as_ref())?;
                let size = size_at(&path);
                files.only_on_disk.push(FileToCopy { path, size, item });
            }
        }
        Ok(files)
    }

    fn sizes_in_snapshots(&self, repo: &Repo) -> impl Iterator<Item = u64> {
        self.in_snapshots
            .iter()
            .map(|path| repo.path_of(path.as_ref()).map_or(0, |path| size_at(&path)))
    }

    /// Leaves the smallest files that fit in `limit`. Those that are in the snapshots already count
    /// too, or every call would copy another limit's worth.
    fn leave_out_largest(&mut self, repo: &Repo, limit: u64) {
        let mut kept_sizes: Vec<u64> = self.sizes_in_snapshots(repo).collect();
        kept_sizes.sort_unstable();
        let mut kept_sizes = kept_sizes.into_iter().peekable();
        self.only_on_disk.sort_by_key(|file| file.size);

        let mut total: u64 = 0;
        self.only_on_disk.retain(|file| {
            while let Some(size) = kept_sizes.next_if(|size| *size <= file.size) {
                total = total.saturating_add(size);
            }
            total = total.saturating_add(file.size);
            total <= limit
        });
    }
}

fn size_at(path: &Path) -> u64 {
    let file = OnDisk::at(path).or_log(format_args!("look at {}", path.display()));
    file.flatten().map_or(0, |file| file.size)
}
