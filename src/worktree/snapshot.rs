//! Keeps the uncommitted part of a fingerprint, so that the same files can be built again.

use super::Fingerprint;
use crate::model::error::Result;
use crate::sys::git::{Mode, Place, Repo};
use crate::sys::platform::{self, OnDisk};
use std::io::Read;
use std::path::Path;

const DEFAULT_LIMIT: u64 = 256 << 20;
/// More staged files than this are the work of a merge or an import, and too many to copy.
const MAX_STAGED: usize = 500;

pub struct Kept {
    /// Whether every file can be had again.
    pub whole: bool,
    pub bytes_written: u64,
}

pub fn limit(repo: &Repo) -> Result<u64> {
    Ok(repo
        .size_setting("receipt.snapshotLimit")?
        .unwrap_or(DEFAULT_LIMIT))
}

fn size_at(path: &Path) -> u64 {
    OnDisk::at(path).ok().flatten().map_or(0, |file| file.size)
}

/// Call it before the files can change. Trees are always kept: they say which files differ.
pub fn keep_snapshot(repo: &Repo, fingerprint: &Fingerprint) -> Result<Kept> {
    let limit = limit(repo)?;
    let mut kept = Kept {
        whole: true,
        bytes_written: repo.write_tree(fingerprint.tree, Place::Snapshots)?,
    };
    let (mut held, mut wanted, mut staged) = (Vec::new(), Vec::new(), Vec::new());
    for change in fingerprint.uncommitted(repo)? {
        let Some(item) = change.after.filter(|item| item.as_blob().is_some()) else {
            continue;
        };
        if repo.refresh_snapshot_object(item.id) {
            held.push(change.path);
        } else if repo.has(item.id) {
            staged.push(item.id);
        } else {
            let path = repo.path_of(change.path.as_ref())?;
            wanted.push((size_at(&path), path, item));
        }
    }
    if wanted.iter().map(|(size, ..)| size).sum::<u64>() > limit {
        // The smallest are kept. Those held already count too, or every call would copy another limit's worth.
        let held = held
            .iter()
            .filter_map(|path| repo.path_of(path.as_ref()).ok());
        let mut sizes: Vec<(u64, bool)> = held.map(|path| (size_at(&path), false)).collect();
        sizes.extend(wanted.iter().map(|(size, ..)| (*size, true)));
        sizes.sort();
        let fitting = sizes.into_iter().scan(limit, |room, (size, is_wanted)| {
            *room = room.checked_sub(size)?;
            Some(is_wanted)
        });
        wanted.sort_by_key(|(size, ..)| *size);
        wanted.truncate(fitting.filter(|is_wanted| *is_wanted).count());
        kept.whole = false;
    }
    for (_, path, item) in wanted {
        let link = (item.mode == Mode::Symlink)
            .then(|| path.read_link().ok())
            .flatten();
        let content = link
            .map(|target| target.into_os_string().into_encoded_bytes())
            .or_else(|| {
                let mut bytes = Vec::new();
                platform::open_regular(&path)
                    .ok()?
                    .take(limit)
                    .read_to_end(&mut bytes)
                    .ok()
                    .map(|_| bytes)
            });
        match content {
            Some(bytes) => {
                kept.whole &= repo.write_blob(&bytes, Place::Snapshots)? == item.id;
                kept.bytes_written += bytes.len() as u64;
            }
            None => kept.whole = false,
        }
    }
    // Git prunes a staged blob once the index lets go of it. These get the room that is left.
    if (1..=MAX_STAGED).contains(&staged.len()) {
        let held = held
            .iter()
            .filter_map(|path| repo.path_of(path.as_ref()).ok());
        let mut room =
            limit.saturating_sub(kept.bytes_written + held.map(|path| size_at(&path)).sum::<u64>());
        for id in staged {
            let fits = repo.size_of(id).is_some_and(|size| size <= room);
            let Some(bytes) = fits.then(|| repo.blob(id).ok()).flatten() else {
                continue;
            };
            repo.write_blob(&bytes, Place::Snapshots)?;
            room -= bytes.len() as u64;
            kept.bytes_written += bytes.len() as u64;
        }
    }
    Ok(kept)
}
