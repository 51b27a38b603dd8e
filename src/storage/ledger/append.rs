//! Adds entries to the ledger, under the lock that every writer takes.

use super::entry::{Entry, Event};
use super::file::Ledger;
use super::head::LedgerHead;
use crate::model::error::{During, OrLog, Result};
use crate::model::receipt::Digest;
use crate::sys::{clock, lock, shared_access};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::time::Duration;

/// The right to write the ledger and the refs. One process has it at a time.
pub struct LockedLedger {
    pub ledger: Ledger,
    _lock: File,
}

#[derive(Clone, Copy, PartialEq)]
enum Flush {
    Now,
    Later,
}

impl Ledger {
    pub fn lock(self) -> Result<LockedLedger> {
        self.lock_within(lock::LOCAL_WAIT)
    }

    pub fn lock_within(self, limit: Duration) -> Result<LockedLedger> {
        let holder = "another git-receipt that is writing receipts in this clone";
        Ok(LockedLedger {
            _lock: lock::take(&self.path.with_file_name("lock"), holder, limit)?,
            ledger: self,
        })
    }
}

impl LockedLedger {
    /// Returns once the entry is on disk.
    pub fn append(&self, event: Event) -> Result<Digest> {
        self.write(event, Flush::Now)
    }

    /// The entry survives the end of this process at once. It survives a power cut only after the
    /// next `append`.
    pub fn append_unflushed(&self, event: Event) -> Result<Digest> {
        self.write(event, Flush::Later)
    }

    /// Notes that the store has every receipt so far: one that is absent later was removed, not
    /// interrupted.
    pub fn mark_stored(&self) {
        if let Some(head) = self.ledger.head()
            && head.stored != head.length
        {
            self.ledger.set_head(LedgerHead {
                stored: head.length,
                ..head
            });
        }
    }

    fn write(&self, event: Event, flush: Flush) -> Result<Digest> {
        let path = &self.ledger.path;
        if !path.exists() {
            self.ledger.remove_head();
        }
        self.write_line(event, flush)
            .during(format_args!("write {}", path.display()))
    }

    fn write_line(&self, event: Event, flush: Flush) -> io::Result<Digest> {
        let path = &self.ledger.path;
        let head = self.ledger.head();
        let mut file = File::options()
            .create(true)
            .read(true)
            .append(true)
            .open(path)?;
        let length = file.metadata()?.len();
        let ends_torn = length > 0 && last_byte(&mut file)? != b'\n';

        // If the last lines were dropped or altered, linking to the head lets an audit see the gap.
        let previous = match head {
            Some(head) if head.length >= length && !ends_torn => Some(head.digest),
            _ => self.ledger.newest_first().next().map(|(digest, _)| digest),
        };
        let entry = Entry {
            previous,
            at: clock::now(),
            event,
        };
        let (mut line, digest) = entry.encode()?;
        // A crash can leave half a line. It stays, as evidence, on a line of its own.
        if ends_torn {
            line.insert(0, b'\n');
        }

        if let Err(cause) = file.write_all(&line) {
            file.set_len(length)
                .or_log("remove half a line from the ledger");
            return Err(cause);
        }
        if flush == Flush::Now {
            file.sync_data()?;
        }
        if length == 0 {
            shared_access::grant(path);
            // The name of a new file is safe only once its folder is on disk.
            File::open(path.with_file_name("."))?.sync_all()?;
        }

        // A head that reached the disk before its entry would make a power cut look like a dropped
        // line.
        if flush == Flush::Now || head.is_some_and(|head| head.length > length) {
            self.ledger.set_head(LedgerHead {
                digest,
                length: length + line.len() as u64,
                stored: head.map_or(0, |head| head.stored.min(length)),
            });
        }
        Ok(digest)
    }
}

fn last_byte(file: &mut File) -> io::Result<u8> {
    let mut byte = [0];
    file.seek(SeekFrom::End(-1))?;
    file.read_exact(&mut byte)?;
    Ok(byte[0])
}
