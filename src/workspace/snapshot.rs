//! Keeps the uncommitted part of a fingerprint, so that the same files can be built again.

use super::Fingerprint;
use crate::error::Result;
use crate::git::{Mode, Place, Repo};
use crate::platform::{self, OnDisk};
use std::io::Read;

const DEFAULT_LIMIT: u64 = 256 << 20;

pub struct Kept {
    /// Whether every file can be had again.
    pub whole: bool,
    pub bytes_written: u64,
}

pub fn limit(repo: &Repo) -> Result<u64> {
    Ok(repo.size_setting("receipt.snapshotLimit")?.unwrap_or(DEFAULT_LIMIT))
}

/// Call it before the files can change. Trees are always kept: they say which files differ.
pub fn keep_snapshot(repo: &Repo, fingerprint: &Fingerprint) -> Result<Kept> {
    let limit = limit(repo)?;
    let mut kept = Kept { whole: true, bytes_written: repo.write_tree(fingerprint.tree, Place::Snapshots)? };
    let mut wanted = Vec::new();
    let mut size = 0;
    for change in fingerprint.uncommitted(repo)? {
        let Some(item) = change.after.filter(|item| item.as_blob().is_some()) else { continue };
        if !repo.refresh_snapshot_object(item.id) && !repo.has(item.id) {
            let path = repo.path_of(change.path.as_ref())?;
            size += OnDisk::at(&path).ok().flatten().map_or(0, |file| file.size);
            wanted.push((path, item));
        }
    }
    if size > limit {
        return Ok(Kept { whole: false, ..kept });
    }
    for (path, item) in wanted {
        let link = (item.mode == Mode::Symlink).then(|| path.read_link().ok()).flatten();
        let content = link.map(|target| target.into_os_string().into_encoded_bytes()).or_else(|| {
            let mut bytes = Vec::new();
            platform::open_regular(&path).ok()?.take(limit).read_to_end(&mut bytes).ok().map(|_| bytes)
        });
        match content {
            Some(bytes) => {
                kept.whole &= repo.write_blob(&bytes, Place::Snapshots)? == item.id;
                kept.bytes_written += bytes.len() as u64;
            }
            None => kept.whole = false,
        }
    }
    Ok(kept)
}
