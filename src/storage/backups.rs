//! The files that rollbacks have taken away, in a folder for each rollback. They are never evicted.

use crate::model::receipt::{Receipt, Timestamp};
use crate::sys::files;
use crate::sys::git::Repo;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// Each way to purge gives how many files it removed.
pub struct Backups {
    root: PathBuf,
}

impl Backups {
    pub fn of(repo: &Repo) -> Self {
        Self {
            root: repo.state_dir().join("rolled-back"),
        }
    }

    /// For the rollback that began at this time.
    pub fn folder(&self, started: Timestamp) -> PathBuf {
        self.root.join(started.to_string().replace(':', "-"))
    }

    /// Only a rollback has a folder for the time at which it began.
    pub fn purge(&self, receipt: &Receipt) -> usize {
        receipt
            .started_at
            .map_or(0, |started| remove_counting(&self.folder(started)))
    }

    pub fn purge_older_than(&self, cutoff: SystemTime) -> usize {
        files::entries(&self.root)
            .filter(|entry| {
                let made = entry.metadata().and_then(|it| it.modified());
                made.is_ok_and(|made| made < cutoff)
            })
            .map(|entry| remove_counting(&entry.path()))
            .sum()
    }

    pub fn purge_all(&self) -> usize {
        remove_counting(&self.root)
    }
}

fn remove_counting(folder: &Path) -> usize {
    let mut count = 0;
    if folder.exists() {
        files::walk(folder, &mut |_, _| count += 1);
        files::remove_folder(folder);
    }
    count
}
