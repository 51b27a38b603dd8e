//! Where the ledger ended at the last flush. A chain cannot show that its own end was cut off; this can.

use super::{Ledger, Locked};
use crate::model::receipt::Digest;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

/// It is written after the ledger is on disk, so a crash can leave it behind the ledger and never ahead.
#[derive(Clone, Copy, Debug)]
pub struct Head {
    pub digest: Digest,
    pub length: u64,
    /// The receipts before this offset have reached the store.
    pub stored: u64,
}

impl Ledger {
    fn head_path(&self) -> PathBuf {
        self.path.with_extension("head")
    }

    pub fn head(&self) -> Option<Head> {
        let text = fs::read_to_string(self.head_path()).ok()?;
        let [digest, length, stored] = text.split_whitespace().collect::<Vec<_>>()[..] else {
            return None;
        };
        Some(Head {
            digest: Digest::from_hex(digest)?,
            length: length.parse().ok()?,
            stored: stored.parse().ok()?,
        })
    }
}

impl Locked {
    /// One write of a fixed width, in place. A failure only leaves the old head, which is allowed.
    pub(super) fn set_head(
        &self,
        Head {
            digest,
            length,
            stored,
        }: Head,
    ) {
        let text = format!("{} {length:020} {stored:020}\n", digest.hex());
        let file = File::options()
            .create(true)
            .write(true)
            .truncate(false)
            .open(self.ledger.head_path());
        let _ = file.and_then(|mut file| file.write_all(text.as_bytes()));
    }

    pub(super) fn forget_head(&self) {
        let _ = fs::remove_file(self.ledger.head_path());
    }

    /// Notes that the store has every receipt so far: one that is absent later was removed, not interrupted.
    pub fn mark_stored(&self) {
        if let Some(head) = self.ledger.head().filter(|head| head.stored != head.length) {
            self.set_head(Head {
                stored: head.length,
                ..head
            });
        }
    }
}
