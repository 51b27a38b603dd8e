//! Keeps the warm checkouts of all clones together below `receipt.warmLimit`.

use super::slot::{Slot, base_folder};
use crate::model::error::Result;
use crate::sys::git::Repo;
use crate::sys::{files, platform};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

const DEFAULT_LIMIT: u64 = 20 << 30;
/// Measuring reads every folder, which can take longer than a run.
const MEASURE_EVERY: Duration = Duration::from_secs(600);
const SIZE_FILE: &str = "size";

pub fn configured(repo: &Repo) -> Result<u64> {
    Ok(repo
        .size_setting("receipt.warmLimit")?
        .unwrap_or(DEFAULT_LIMIT))
}

/// Discards the slots that were used longest ago, and in the end `slot` itself, until the rest fit.
/// `has_grown` says that the size which was last measured is out of date for certain.
pub fn enforce(slot: Slot, limit: u64, has_grown: bool) -> Result<()> {
    let size_file = slot.path.join(SIZE_FILE);
    if has_grown || !files::is_newer_than(&size_file, MEASURE_EVERY) {
        let mut bytes = 0;
        files::walk(&slot.path, &mut |_, file| bytes += file.len());
        files::replace(&size_file, bytes.to_string().as_bytes())?;
    } else if size_of(&slot.path) <= limit {
        return Ok(());
    }

    let clones = base_folder()
        .into_iter()
        .flat_map(|base| files::entries(&base));
    let entries = clones.flat_map(|clone| files::entries(&clone.path()));
    let mut slots: Vec<PathBuf> = entries
        .map(|entry| entry.path())
        .filter(|path| path.is_dir() && platform::is_ours(path))
        .collect();
    // Saving a slot's state dates its folder.
    slots.sort_by_cached_key(|path| modified(path));
    let mut total: u64 = slots.iter().map(|path| size_of(path)).sum();
    for path in slots {
        let size = size_of(&path);
        if total > limit
            && let Some(other) = Slot::take_if_free(path)?
        {
            other.discard()?;
            total = total.saturating_sub(size);
        }
    }
    if size_of(&slot.path) > limit {
        slot.discard()?;
    }
    Ok(())
}

fn size_of(slot: &Path) -> u64 {
    let text = fs::read_to_string(slot.join(SIZE_FILE)).unwrap_or_default();
    text.parse().unwrap_or(0)
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|found| found.modified()).ok()
}
