//! The latest lines of output. A prefix is often recognised only by a runner's last line, and its
//! earlier lines are then read from here.

use super::lines::{LineEnd, OutputLine};
use std::mem::swap;
use std::ops::Range;

/// At least this much is kept, and at most twice as much.
const KEPT_BYTES: usize = 2 << 20;

#[derive(Default)]
pub(super) struct RecentLines {
    older: Batch,
    newer: Batch,
}

#[derive(Default)]
struct Batch {
    text: String,
    lines: Vec<KeptLine>,
}

struct KeptLine {
    stream: usize,
    text: Range<usize>,
    position: u64,
    redraws: bool,
    end: LineEnd,
}

impl RecentLines {
    pub fn push(&mut self, stream: usize, line: &OutputLine) {
        if self.newer.text.len() + size_of_val(&self.newer.lines[..]) >= KEPT_BYTES {
            swap(&mut self.older, &mut self.newer);
            self.newer.text.clear();
            self.newer.lines.clear();
        }

        let batch = &mut self.newer;
        let start = batch.text.len();
        batch.text.push_str(line.text);
        batch.lines.push(KeptLine {
            stream,
            text: start..batch.text.len(),
            position: line.position,
            redraws: line.redraws,
            end: line.end,
        });
    }

    /// Each line with its stream, oldest first. What stands before a prefix is no indent, so none
    /// is kept.
    pub fn iter(&self) -> impl Iterator<Item = (usize, OutputLine<'_>)> {
        [&self.older, &self.newer].into_iter().flat_map(|batch| {
            batch.lines.iter().map(|kept| {
                let line = OutputLine {
                    text: &batch.text[kept.text.clone()],
                    indent: 0,
                    position: kept.position,
                    redraws: kept.redraws,
                    end: kept.end,
                };
                (kept.stream, line)
            })
        })
    }
}
