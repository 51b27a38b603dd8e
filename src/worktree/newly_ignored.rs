//! Goes on watching the files that a new ignore rule has taken out of the fingerprint.

use super::disk_state::DiskState;
use super::location::{absolute, inspect};
use super::raw::{self, Copier};
use crate::model::error::{OrLog, Result};
use crate::model::receipt::{Edit, FileState};
use crate::model::repo_path::RepoPath;
use crate::sys::git::{BStr, Repo};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::mem;

/// Each costs a `stat` at every measurement.
const MAX_FILES: usize = 1000;

#[derive(Default, Serialize, Deserialize)]
pub struct NewlyIgnored(BTreeMap<RepoPath, WatchedFile>);

#[derive(Serialize, Deserialize)]
struct WatchedFile {
    /// The measurement at which it left the fingerprint.
    order: u64,
    state: Option<FileState>,
    stamp: Option<Stamp>,
}

/// A file's change time, in seconds and nanoseconds, and its size.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Stamp((u32, u32), u64);

impl Stamp {
    fn of(repo: &Repo, path: &RepoPath) -> Option<Self> {
        let file = inspect(&absolute(repo, path).or_log("locate a file")?)?;
        Some(Self(file.stat.changed, file.size))
    }
}

impl NewlyIgnored {
    /// Stops watching the files that are in the fingerprint again. They seem new in `edits`, so it
    /// puts in their true earlier state, and drops the edit of one that has not changed.
    pub fn release_returned(&mut self, edits: &mut Vec<Edit>) {
        edits.retain_mut(|edit| {
            let Some(watched) = self.0.remove(&edit.path) else {
                return true;
            };
            if edit.before.is_some() {
                return true;
            }

            edit.before = watched.state;
            edit.was_ignored = false;
            !FileState::same_on_disk(edit.before.as_ref(), edit.after.as_ref())
        });
    }

    /// What has happened to the watched files since this was last asked.
    pub fn new_edits(&mut self, repo: &Repo) -> Vec<Edit> {
        let mut edits = Vec::new();
        for (path, watched) in &mut self.0 {
            let stamp = Stamp::of(repo, path);
            if stamp == watched.stamp {
                continue;
            }
            watched.stamp = stamp;

            let after = raw::state_on_disk(repo, path);
            let before = mem::replace(&mut watched.state, after.clone());
            if !FileState::same_on_disk(before.as_ref(), after.as_ref()) {
                edits.push(Edit {
                    path: path.clone(),
                    before,
                    after,
                    ..Edit::default()
                });
            }
        }
        edits
    }

    /// Starts to watch the files of `last` that are ignored `now`, at measurement number `order`,
    /// and gives their paths. Build products are not watched.
    pub fn watch_new(
        &mut self,
        repo: &Repo,
        last: &DiskState,
        now: &DiskState,
        order: u64,
        is_build_product: fn(&BStr) -> bool,
    ) -> Vec<RepoPath> {
        if now.ignored.is_subset(&last.ignored) {
            return Vec::new();
        }
        let Some(changes) = repo
            .diff(last.tree, now.tree)
            .or_log("find newly ignored files")
        else {
            return Vec::new();
        };

        let paths: Vec<RepoPath> = changes
            .iter()
            .filter(|change| change.after.is_none())
            .map(|change| RepoPath::new(&change.path))
            .filter(|path| now.ignores(path) && !is_build_product(path.as_bytes().into()))
            .take(MAX_FILES.saturating_sub(self.0.len()))
            .collect();
        for path in &paths {
            // The stamp comes first, so that a write in between is noticed next time.
            let stamp = Stamp::of(repo, path);
            let state = raw::state_on_disk(repo, path);
            self.0.insert(
                path.clone(),
                WatchedFile {
                    order,
                    state,
                    stamp,
                },
            );
        }
        paths
    }

    /// Copies these watched files, which no snapshot holds. Gives the number of bytes written.
    pub fn keep_copies(&self, repo: &Repo, paths: &[RepoPath]) -> Result<u64> {
        if paths.is_empty() {
            return Ok(0);
        }

        let mut copier = Copier::new(repo)?;
        for path in paths {
            if let Some(watched) = self.0.get(path)
                && let Some(state) = &watched.state
                && let Some(id) = state.id.get()
            {
                copier.keep(&absolute(repo, path)?, id);
            }
        }
        Ok(copier.bytes_written)
    }

    /// Stops watching the files that were already ignored at measurement number `order`.
    pub fn forget_until(&mut self, order: u64) {
        self.0.retain(|_, watched| watched.order > order);
    }
}
