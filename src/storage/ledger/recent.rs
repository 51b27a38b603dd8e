//! Reads the ledger from its end, so that the cost does not grow with its length.

use super::entry::{Entry, Event, Finish};
use super::file::Ledger;
use super::scan::LineContent;
use super::stop::Stop;
use crate::model::error::{During, OrLog, Result};
use crate::model::receipt::{Digest, Signed};
use crate::sys::reversed_lines::ReversedLines;
use std::io;

/// How many entries are searched for the agent gate's decisions.
const RECENT_ENTRIES: usize = 5000;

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

    /// Fails if the ledger cannot be read, or if its last receipt was altered. A line that a crash tore was
    /// never a receipt.
    pub fn ensure_end_is_readable(&self) -> Result<()> {
        let action = format!("read {}", self.path.display());
        let mut finishes = ReversedLines::open(&self.path)
            .during(&action)?
            .filter(|line| is_finish(line));
        let last = finishes.find_map(|line| {
            Some(LineContent::of(&line)).filter(|it| !matches!(it, LineContent::Fragment))
        });
        if matches!(last, Some(LineContent::Altered)) {
            return Err(io::Error::other("its last receipt was altered")).during(&action);
        }
        Ok(())
    }

    /// Whether the ledger goes on from `offset`, if at all, with entries of other kinds only.
    pub fn has_no_finish_after(&self, offset: u64) -> bool {
        let Some(lines) = ReversedLines::open(&self.path).or_log("open the ledger") else {
            return false;
        };
        let Some(mut left) = lines.unread.checked_sub(offset) else {
            return false;
        };

        for line in lines.filter(|line| !line.is_empty()) {
            if left == 0 {
                break;
            }
            if is_finish(&line) {
                return false;
            }
            left = left.saturating_sub(line.len() as u64 + 1);
        }
        true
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

/// Other entries can be large, so the line is searched and not parsed.
fn is_finish(line: &[u8]) -> bool {
    memchr::memmem::find(line, br#""event":"finish""#).is_some()
}
