//! Where the ledger ended at the last flush. The chain alone cannot show that its end was cut off.

use super::file::Ledger;
use crate::model::error::OrLog;
use crate::model::receipt::Digest;
use crate::sys::{files, shared_access};
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

/// It is written after the ledger is on disk, so a crash can leave it behind the ledger and never
/// ahead.
#[derive(Clone, Copy, Debug)]
pub struct LedgerHead {
    pub digest: Digest,
    pub length: u64,
    /// The receipts before this offset have reached the store.
    pub stored: u64,
}

impl Ledger {
    fn head_path(&self) -> PathBuf {
        self.path.with_extension("head")
    }

    pub fn head(&self) -> Option<LedgerHead> {
        let text = fs::read_to_string(self.head_path()).or_log("read the ledger's head")?;
        let [digest, length, stored] = text.split_whitespace().collect::<Vec<_>>()[..] else {
            return None;
        };
        Some(LedgerHead {
            digest: Digest::from_hex(digest)?,
            length: length.parse().ok()?,
            stored: stored.parse().ok()?,
        })
    }

    /// One write of a fixed width, in place. A failure only leaves the old head, which is allowed.
    /// The caller holds the lock.
    pub(super) fn set_head(&self, head: LedgerHead) {
        let text = format!(
            "{} {:020} {:020}\n",
            head.digest.hex(),
            head.length,
            head.stored
        );
        let file = File::options()
            .create(true)
            .write(true)
            .truncate(false)
            .open(self.head_path());
        file.and_then(|mut file| file.write_all(text.as_bytes()))
            .or_log("write the ledger's head");
        shared_access::grant(&self.head_path());
    }

    pub(super) fn remove_head(&self) {
        files::remove_file(&self.head_path());
    }
}
