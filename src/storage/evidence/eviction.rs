//! Keeps all evidence under a size cap, by removing what is worth least.

use super::folder::{BLOCK_BYTES, Evidence};
use crate::model::error::{OrLog, Result};
use crate::model::text;
use crate::sys::{files, notice};
use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

const DEFAULT_LIMIT: u64 = 1 << 30;
/// Among files that are much newer than this, size decides.
const RECENT: Duration = Duration::from_secs(3600);
/// A log can be made again by a run. The bytes of an uncommitted file cannot.
const LOG_FACTOR: u64 = 8;

struct KeptFile {
    path: PathBuf,
    size: u64,
    /// The file with the highest goes first.
    burden: u64,
}

impl Evidence<'_> {
    /// Notes that `written` bytes were added, and evicts once all of them pass the cap.
    pub fn account(&self, written: u64) -> Result<()> {
        if written == 0 {
            return Ok(());
        }

        let limit = self
            .repo
            .size_setting("receipt.evidenceLimit")?
            .unwrap_or(DEFAULT_LIMIT);
        let counter = self.repo.state_dir().join("cache/evidence-size");
        let size = match read_counter(&counter).map(|size| size.saturating_add(written)) {
            Some(size) if size <= limit => size,
            _ => self.evict(limit),
        };
        files::replace(&counter, size.to_string().as_bytes())
    }

    /// Gives the size that remains.
    fn evict(&self, limit: u64) -> u64 {
        let mut kept = Vec::new();
        files::walk(&self.folder, &mut |path, file| {
            let size = file.len().max(1).next_multiple_of(BLOCK_BYTES);
            let unused = file
                .modified()
                .ok()
                .and_then(|at| at.elapsed().ok())
                .unwrap_or_default();
            // The smallest parts are manifests and lists of edits, without which nothing else can be found.
            let is_log = size > BLOCK_BYTES && !path.starts_with(self.repo.snapshot_dir());
            let burden = size
                .saturating_mul((unused + RECENT).as_millis() as u64)
                .saturating_mul(if is_log { LOG_FACTOR } else { 1 });
            kept.push(KeptFile {
                path: path.to_owned(),
                size,
                burden,
            });
        });
        let mut size: u64 = kept.iter().map(|file| file.size).sum();
        if size <= limit {
            return size;
        }

        // Going well under the cap keeps this walk rare.
        let goal = limit / 4 * 3;
        kept.sort_by_key(|file| Reverse(file.burden));
        let mut removed = 0;
        for file in kept {
            if size > goal && files::remove_file(&file.path) {
                size -= file.size;
                removed += 1;
            }
        }
        self.release_bases();
        notice::warn(&format!(
            "logs and snapshots passed git config receipt.evidenceLimit, so the largest and oldest were removed ({}); some runs can no longer be shown, replayed or rolled back",
            text::count(removed, "file")
        ));
        size
    }
}

fn read_counter(path: &Path) -> Option<u64> {
    let text = fs::read_to_string(path).or_log("read the size of the evidence")?;
    text.trim().parse().ok()
}
