//! Keeps the uncommitted part of a fingerprint, so that the same files can be built again.

use super::fingerprint::Fingerprint;
use crate::model::error::{OrLog, Result};
use crate::model::ids::ObjectId;
use crate::sys::git::{BString, Item, Mode, Place, Repo};
use crate::sys::platform::{self, OnDisk};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

const DEFAULT_LIMIT: u64 = 256 << 20;
/// More staged files than this are the work of a merge or an import, and too many to copy.
const MAX_STAGED: usize = 500;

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

pub fn limit(repo: &Repo) -> Result<u64> {
    Ok(repo
        .size_setting("receipt.snapshotLimit")?
        .unwrap_or(DEFAULT_LIMIT))
}

/// Call it before the files can change. Trees are always kept: they say which files differ.
pub fn keep_snapshot(repo: &Repo, fingerprint: &Fingerprint) -> Result<KeptSnapshot> {
    let limit = limit(repo)?;
    let mut kept = KeptSnapshot {
        whole: true,
        bytes_written: repo.write_tree(fingerprint.tree, Place::Snapshots)?,
    };

    let mut files = Uncommitted::find(repo, fingerprint)?;
    if files.only_on_disk.iter().map(|file| file.size).sum::<u64>() > limit {
        files.leave_out_largest(repo, limit);
        kept.whole = false;
    }
    for file in &files.only_on_disk {
        let Some(bytes) = file
            .read(limit)
            .or_log(format_args!("copy {}", file.path.display()))
        else {
            kept.whole = false;
            continue;
        };
        if repo.write_blob(&bytes, Place::Snapshots)? != file.item.id {
            kept.whole = false;
        }
        kept.bytes_written += bytes.len() as u64;
    }

    // Git prunes a staged blob once the index no longer has it. These get the room that is left.
    if (1..=MAX_STAGED).contains(&files.staged.len()) {
        let used = kept.bytes_written + files.sizes_in_snapshots(repo).sum::<u64>();
        kept.bytes_written += copy_staged(repo, &files.staged, limit.saturating_sub(used))?;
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

impl FileToCopy {
    fn read(&self, limit: u64) -> io::Result<Vec<u8>> {
        if self.item.mode == Mode::Symlink
            && let Ok(target) = self.path.read_link()
        {
            return Ok(target.into_os_string().into_encoded_bytes());
        }

        // With `core.symlinks` off, a symlink is a regular file on disk.
        let mut bytes = Vec::new();
        platform::open_regular(&self.path)?
            .take(limit)
            .read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

/// Copies those that fit in `room`, and gives the bytes written.
fn copy_staged(repo: &Repo, blobs: &[ObjectId], room: u64) -> Result<u64> {
    let mut written = 0;
    for &id in blobs {
        if repo.size_of(id).is_some_and(|size| size <= room - written)
            && let Some(bytes) = repo.blob(id).or_log("copy a staged file")
        {
            repo.write_blob(&bytes, Place::Snapshots)?;
            written += bytes.len() as u64;
        }
    }
    Ok(written)
}

fn size_at(path: &Path) -> u64 {
    let file = OnDisk::at(path).or_log(format_args!("look at {}", path.display()));
    file.flatten().map_or(0, |file| file.size)
}
