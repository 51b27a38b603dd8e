//! Where the ledger is.

use crate::model::error::OrLog;
use crate::sys::git::Repo;
use std::path::PathBuf;

pub struct Ledger {
    pub(super) path: PathBuf,
}

impl Ledger {
    pub fn of(repo: &Repo) -> Self {
        Self {
            path: repo.state_dir().join("ledger.jsonl"),
        }
    }

    /// Nothing if there is no ledger.
    pub fn length(&self) -> Option<u64> {
        Some(self.path.metadata().or_log("look at the ledger")?.len())
    }
}
