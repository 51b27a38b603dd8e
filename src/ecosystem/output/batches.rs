//! Cuts a command's output into batches of clean lines, which another thread can then scan.

use super::lines::{LineEnd, LineSplitter, OutputLine};
use super::signs::SignFinder;
use std::ops::Range;
use std::sync::LazyLock;

pub struct LineCutter {
    /// For stdout and stderr.
    splitters: [LineSplitter; 2],
    /// How many lines the two streams have had together.
    position: u64,
    finder: &'static LazyLock<SignFinder>,
}

/// The lines that ended in one chunk of output.
#[derive(Default)]
pub struct LineBatch {
    pub(super) stream: usize,
    /// One search of the whole batch spares most lines a search of their own.
    pub(super) may_have_signs: bool,
    text: String,
    lines: Vec<StoredLine>,
}

/// An `OutputLine` whose text is in its batch.
struct StoredLine {
    text: Range<usize>,
    indent: usize,
    position: u64,
    redraws: bool,
    end: LineEnd,
}

impl LineCutter {
    pub fn new(finder: &'static LazyLock<SignFinder>) -> Self {
        Self {
            splitters: Default::default(),
            position: 0,
            finder,
        }
    }

    /// `stream` is 0 for stdout or a terminal, and 1 for stderr.
    pub fn cut(&mut self, stream: usize, chunk: &[u8]) -> LineBatch {
        let mut batch = LineBatch::default();
        batch.text.reserve(chunk.len());
        self.splitters[stream].feed(chunk, &mut self.position, |line| batch.push(line));
        self.complete(stream, batch)
    }

    /// For each stream, a last line that had no end.
    pub fn finish(mut self) -> [LineBatch; 2] {
        [0, 1].map(|stream| {
            let mut batch = LineBatch::default();
            self.splitters[stream].finish(&mut self.position, |line| batch.push(line));
            self.complete(stream, batch)
        })
    }

    fn complete(&self, stream: usize, batch: LineBatch) -> LineBatch {
        LineBatch {
            stream,
            may_have_signs: !batch.text.is_empty() && self.finder.may_be_in(&batch.text),
            ..batch
        }
    }
}

impl LineBatch {
    fn push(&mut self, line: &OutputLine) {
        let start = self.text.len();
        self.text.push_str(line.text);
        self.lines.push(StoredLine {
            text: start..self.text.len(),
            indent: line.indent,
            position: line.position,
            redraws: line.redraws,
            end: line.end,
        });
    }

    pub(super) fn lines(&self) -> impl Iterator<Item = OutputLine<'_>> {
        self.lines.iter().map(|stored| OutputLine {
            text: &self.text[stored.text.clone()],
            indent: stored.indent,
            position: stored.position,
            redraws: stored.redraws,
            end: stored.end,
        })
    }

    /// The memory that it holds.
    pub(super) fn size(&self) -> usize {
        size_of::<Self>() + self.text.capacity() + self.lines.capacity() * size_of::<StoredLine>()
    }
}
