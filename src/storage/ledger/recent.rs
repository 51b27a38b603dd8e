//! Reads the ledger from its end, so that the cost does not grow with its length.

use super::entry::{Entry, Event, Finish};
use super::file::Ledger;
use super::stop::Stop;
use crate::model::error::OrLog;
use crate::model::receipt::{Digest, Signed};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::mem;
use std::path::Path;

/// How many entries are searched for the agent gate's decisions.
const RECENT_ENTRIES: usize = 5000;
const MIN_BLOCK_BYTES: usize = 8 << 10;

impl Ledger {
    /// The sound entries.
    pub fn newest_first(&self) -> impl Iterator<Item = (Digest, Entry)> + use<> {
        let lines = ReversedLines::open(&self.path).or_log("open the ledger");
        lines
            .into_iter()
            .flatten()
            .filter_map(|line| Entry::decode(&line))
    }

    pub fn finishes(&self) -> impl Iterator<Item = Finish> + use<> {
        self.newest_first()
            .filter_map(|(_, entry)| match entry.event {
                Event::Finish(finish) => Some(finish),
                _ => None,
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
        self.newest_first()
            .take(RECENT_ENTRIES)
            .filter_map(|(_, entry)| match entry.event {
                Event::Stop(stop) => Some(stop),
                _ => None,
            })
    }
}

struct ReversedLines {
    file: File,
    /// How many bytes at the start of the file have not been read.
    unread: u64,
    /// Bytes that were read and not yet handed out; they start in the middle of a line.
    pending: Vec<u8>,
}

impl ReversedLines {
    fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        Ok(Self {
            unread: file.metadata()?.len(),
            file,
            pending: Vec::new(),
        })
    }

    /// Blocks double in size, so that a long line is copied only a few times.
    fn read_earlier_block(&mut self) -> io::Result<()> {
        let length = self
            .unread
            .min(self.pending.len().max(MIN_BLOCK_BYTES) as u64);
        self.unread -= length;

        let mut block = vec![0; length as usize];
        self.file.seek(SeekFrom::Start(self.unread))?;
        self.file.read_exact(&mut block)?;
        block.append(&mut self.pending);
        self.pending = block;
        Ok(())
    }
}

impl Iterator for ReversedLines {
    type Item = Vec<u8>;

    fn next(&mut self) -> Option<Vec<u8>> {
        loop {
            if let Some(position) = memchr::memrchr(b'\n', &self.pending) {
                let line = self.pending.split_off(position + 1);
                self.pending.pop();
                return Some(line);
            }
            if self.unread == 0 {
                break;
            }
            self.read_earlier_block().or_log("read the ledger")?;
        }

        let first_line = mem::take(&mut self.pending);
        if first_line.is_empty() {
            None
        } else {
            Some(first_line)
        }
    }
}
