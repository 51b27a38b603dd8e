//! Feeds a command's output to every runner's parser, once as it is and once for each prefix.
//!
//! No wrapper's prefix is known beforehand. When a line that only a test runner prints has
//! something before it, that is a prefix, and the lines that have it are read as a source of their
//! own.

use super::batches::LineBatch;
use super::console::Console;
use super::lines::OutputLine;
use super::prefixes::{KnownPrefixes, Prefix, head_of};
use super::runners::Reader;
use super::signs::{Meaning, Sign, SignFinder};
use super::source::{OnFailure, Source, SourceRuns, drop_impossible_failures, drop_nested_runs};
use std::collections::VecDeque;
use std::sync::LazyLock;

const MAX_PREFIXES: usize = 1000;
const MAX_RECENT_BYTES: usize = 4 << 20;
/// Beyond this many, the earliest signs are forgotten.
const MAX_SIGNS: usize = 10_000;
/// The place in `sources` of the output as it is.
const UNPREFIXED: usize = 0;

/// The runs behind a prefix that there is no room for go unread.
static TOO_MANY_PREFIXES: Sign = Sign::new("", "", Meaning::Stopped);

/// Reads a command's output as it arrives, in bounded memory.
pub struct OutputScanner {
    readers: Vec<&'static Reader>,
    finder: &'static LazyLock<SignFinder>,
    sources: Vec<Source>,
    /// Numbered by their places in `sources`.
    prefixes: KnownPrefixes,
    /// A prefix is often recognised only by a runner's last line. Its earlier lines are then read
    /// from here.
    recent: VecDeque<LineBatch>,
    recent_bytes: usize,
    signs: VecDeque<SeenSign>,
}

struct SeenSign {
    sign: &'static Sign,
    position: u64,
    /// The start of its line, which holds any prefix.
    head: String,
}

impl OutputScanner {
    pub fn new(mut readers: Vec<&'static Reader>, finder: &'static LazyLock<SignFinder>) -> Self {
        readers.sort_by_key(|reader| reader.rank);
        Self {
            readers,
            finder,
            sources: vec![Source::new(Prefix::default())],
            prefixes: KnownPrefixes::default(),
            recent: VecDeque::new(),
            recent_bytes: 0,
            signs: VecDeque::new(),
        }
    }

    pub fn read(&mut self, batch: LineBatch) {
        for line in batch.lines() {
            self.sources[UNPREFIXED].read(batch.stream, &line, &self.readers);
            self.prefixes.strip(line.text, |source, rest| {
                self.sources[source].read_rest(batch.stream, &line, rest, &self.readers)
            });
            if batch.may_have_signs {
                self.look_for_signs(&line, &batch);
            }
        }

        self.recent_bytes += batch.size();
        self.recent.push_back(batch);
        while self.recent_bytes > MAX_RECENT_BYTES
            && let Some(oldest) = self.recent.pop_front()
        {
            self.recent_bytes -= oldest.size();
        }
    }

    fn look_for_signs(&mut self, line: &OutputLine, batch: &LineBatch) {
        for (sign, before) in self.finder.find(line.text) {
            if sign.meaning != Meaning::RunnerLine {
                self.remember(sign, line);
            } else if let Some(prefix) = Prefix::from_text(before)
                && !self.prefixes.contains(&prefix)
            {
                self.add_source(prefix, line, batch);
            }
        }
    }

    fn remember(&mut self, sign: &'static Sign, line: &OutputLine) {
        if self.signs.len() == MAX_SIGNS {
            self.signs.pop_front();
        }
        self.signs.push_back(SeenSign {
            sign,
            position: line.position,
            head: head_of(line.text).to_owned(),
        });
    }

    /// Starts a source for `prefix`, which `line` is the first to show, with its recent lines.
    fn add_source(&mut self, prefix: Prefix, line: &OutputLine, current: &LineBatch) {
        if self.sources.len() > MAX_PREFIXES {
            self.remember(&TOO_MANY_PREFIXES, line);
            return;
        }
        let number = self.sources.len();
        self.prefixes.insert(&prefix, number);

        let mut only_this = KnownPrefixes::default();
        only_this.insert(&prefix, number);
        let mut source = Source::new(prefix);
        for batch in self.recent.iter().chain([current]) {
            for earlier in batch.lines().take_while(|it| it.position <= line.position) {
                only_this.strip(earlier.text, |_, rest| {
                    source.read_rest(batch.stream, &earlier, rest, &self.readers)
                });
            }
        }
        self.sources.push(source);
    }

    pub fn finish(self, on_failure: OnFailure) -> Console {
        let finish = |source: Source| source.finish(&self.readers);
        let mut sources: Vec<SourceRuns> = self.sources.into_iter().map(finish).collect();
        drop_nested_runs(&mut sources);

        if on_failure == OnFailure::Stops
            && let [unprefixed, prefixed @ ..] = &mut sources[..]
        {
            drop_impossible_failures(unprefixed, prefixed);
        }

        let mut meanings = Vec::new();
        let mut complaints = Vec::new();
        for seen in self
            .signs
            .into_iter()
            .filter(|it| !it.is_from_test(&self.prefixes, &sources))
        {
            let meaning = seen.sign.meaning;
            if matches!(meaning, Meaning::GaveUp(_) | Meaning::NotFound(_)) {
                complaints.push((meaning, seen.head));
            } else if !meanings.contains(&meaning) {
                meanings.push(meaning);
            }
        }
        Console {
            complaints,
            ..Console::new(sources, meanings)
        }
    }
}

impl SeenSign {
    fn is_from_test(&self, prefixes: &KnownPrefixes, sources: &[SourceRuns]) -> bool {
        let mut own_sources = vec![&sources[UNPREFIXED]];
        prefixes.strip(&self.head, |source, _| own_sources.push(&sources[source]));
        own_sources
            .iter()
            .flat_map(|source| source.runs_around(self.position))
            .any(|run| run.report.runners != self.sign.printed_by.as_slice())
    }
}
