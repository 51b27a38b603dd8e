//! This clone's append-only hash chain: a start entry before each command, a finish entry after it.

mod entry;
mod head;
mod scan;
mod stop;

pub use entry::{Entry, Event, Finish, Start};
pub use head::Head;
pub use scan::{Content, Position};
pub use stop::{ClaimNote, Decision, Stop};

use crate::model::error::{During, OrLog, Result};
use crate::model::receipt::{Digest, Signed};
use crate::sys::git::Repo;
use crate::sys::{clock, files};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

pub struct Ledger {
    path: PathBuf,
}

/// The right to write the ledger and the refs. One process has it at a time.
pub struct Locked {
    pub ledger: Ledger,
    _lock: File,
}

impl Ledger {
    pub fn of(repo: &Repo) -> Self {
        Self {
            path: repo.state_dir().join("ledger.jsonl"),
        }
    }

    pub fn lock(self) -> Result<Locked> {
        Ok(Locked {
            _lock: files::lock(&self.path.with_file_name("lock"))?,
            ledger: self,
        })
    }

    /// The sound entries, read from the end, so that the cost does not grow with the ledger.
    pub fn newest_first(&self) -> impl Iterator<Item = (Digest, Entry)> + use<> {
        let lines = File::open(&self.path).ok().and_then(|file| {
            Some(Backwards {
                unread: file.metadata().ok()?.len(),
                file,
                pending: Vec::new(),
            })
        });
        lines
            .into_iter()
            .flatten()
            .filter_map(|line| Entry::decode(&line))
    }

    pub fn finishes(&self) -> impl Iterator<Item = Finish> + use<> {
        self.newest_first().filter_map(|(_, entry)| {
            if let Event::Finish(finish) = entry.event {
                Some(finish)
            } else {
                None
            }
        })
    }

    /// The receipts of the last `count` finish entries, newest first.
    pub fn latest_receipts(&self, count: usize) -> impl Iterator<Item = Signed> + use<> {
        self.finishes()
            .take(count)
            .filter_map(|finish| Signed::open(finish.line).or_log("read a receipt in the ledger"))
    }

    /// The agent gate's recent decisions, newest first.
    pub fn recent_stops(&self) -> impl Iterator<Item = Stop> + use<> {
        /// How many entries are searched.
        const HORIZON: usize = 5000;
        self.newest_first()
            .take(HORIZON)
            .filter_map(|(_, entry)| match entry.event {
                Event::Stop(stop) => Some(stop),
                _ => None,
            })
    }
}

impl Locked {
    /// Returns once the entry is on disk.
    pub fn append(&self, event: Event) -> Result<Digest> {
        self.write(event, true)
    }

    /// The entry outlives this process at once, and a power cut from the next `append` on.
    pub fn append_unflushed(&self, event: Event) -> Result<Digest> {
        self.write(event, false)
    }

    fn write(&self, event: Event, flush: bool) -> Result<Digest> {
        let path = &self.ledger.path;
        if !path.exists() {
            self.forget_head();
        }
        let head = self.ledger.head();
        let write = || {
            let mut file = File::options()
                .create(true)
                .read(true)
                .append(true)
                .open(path)?;
            let length = file.metadata()?.len();
            let mut last = [b'\n'];
            if length > 0 {
                file.seek(SeekFrom::End(-1))?;
                file.read_exact(&mut last)?;
            }
            // Linking to the head keeps the gap in sight where the last lines were dropped or altered.
            let previous = match head.filter(|head| head.length >= length && last == [b'\n']) {
                Some(head) => Some(head.digest),
                None => self.ledger.newest_first().next().map(|(digest, _)| digest),
            };
            let (mut line, digest) = Entry {
                previous,
                at: clock::now(),
                event,
            }
            .encode()?;
            // A crash can leave half a line. It stays, as evidence, on a line of its own.
            if last != [b'\n'] {
                line.insert(0, b'\n');
            }
            file.write_all(&line)
                .inspect_err(|_| drop(file.set_len(length)))?;
            if flush {
                file.sync_data()?;
            }
            if length == 0 {
                File::open(path.with_file_name("."))?.sync_all()?;
            }
            // A head that reached the disk before its entry would make a power cut look like a dropped line.
            if flush || head.is_some_and(|head| head.length > length) {
                let stored = head.map_or(0, |head| head.stored.min(length));
                self.set_head(Head {
                    digest,
                    length: length + line.len() as u64,
                    stored,
                });
            }
            Ok(digest)
        };
        write().during(format_args!("write {}", path.display()))
    }
}

struct Backwards {
    file: File,
    unread: u64,
    /// Bytes that were read and not yet handed out; they start in the middle of a line.
    pending: Vec<u8>,
}

impl Iterator for Backwards {
    type Item = Vec<u8>;

    fn next(&mut self) -> Option<Vec<u8>> {
        loop {
            if let Some(position) = memchr::memrchr(b'\n', &self.pending) {
                let line = self.pending.split_off(position + 1);
                self.pending.pop();
                return Some(line);
            }
            if self.unread == 0 {
                return Some(std::mem::take(&mut self.pending)).filter(|line| !line.is_empty());
            }
            let length = self.unread.min(self.pending.len().max(8 << 10) as u64);
            self.unread -= length;
            let mut block = vec![0; length as usize];
            self.file
                .seek(SeekFrom::Start(self.unread))
                .and_then(|_| self.file.read_exact(&mut block))
                .ok()?;
            block.append(&mut self.pending);
            self.pending = block;
        }
    }
}
