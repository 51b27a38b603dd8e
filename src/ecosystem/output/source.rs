//! The lines of one source: all of a command's output, or the lines that have one prefix.

use super::found_runs::{FoundRuns, ReportKind, ReportedRun};
use super::lines::OutputLine;
use super::prefixes::Prefix;
use super::runners::{Parser, Reader};
use super::streams;

pub(super) struct Source {
    prefix: Prefix,
    /// For stdout and stderr, from the first line of each.
    streams: [Option<StreamParsers>; 2],
    lines: u64,
}

/// What was found in a source.
pub(super) struct SourceRuns {
    pub prefix: Prefix,
    pub runs: Vec<ReportedRun>,
    /// The runner of each summary, also of those that were taken for a test's output.
    pub summaries: Vec<&'static str>,
}

impl Source {
    pub fn new(prefix: Prefix) -> Self {
        Self {
            prefix,
            streams: [None, None],
            lines: 0,
        }
    }

    pub fn read(&mut self, stream: usize, line: &OutputLine, readers: &[&Reader]) {
        self.lines += 1;
        self.streams[stream]
            .get_or_insert_with(|| StreamParsers::new(stream, readers))
            .read(line);
    }

    /// Reads `rest`, which is what follows the prefix in `line`.
    pub fn read_rest(&mut self, stream: usize, line: &OutputLine, rest: &str, readers: &[&Reader]) {
        let text = rest.trim_ascii_start();
        if !text.is_empty() {
            let indent = rest.len() - text.len();
            self.read(
                stream,
                &OutputLine {
                    text,
                    indent,
                    ..*line
                },
                readers,
            );
        }
    }

    pub fn finish(self, readers: &[&Reader]) -> SourceRuns {
        let on_stderr = readers.iter().filter(|reader| reader.reports_on_stderr);
        let on_stderr: Vec<&str> = on_stderr.map(|reader| reader.runner).collect();
        let [stdout, stderr] = self
            .streams
            .map(|parsers| parsers.map(StreamParsers::finish).unwrap_or_default());

        let mut runs = streams::merge(stdout.runs, stderr.runs, &on_stderr);
        // A wrapper marks every line. Words before a single line only quote it.
        if self.lines < 2 && self.prefix != Prefix::default() {
            runs.clear();
        }
        SourceRuns {
            prefix: self.prefix,
            runs,
            summaries: [stdout.summaries, stderr.summaries].concat(),
        }
    }
}

impl SourceRuns {
    /// The runs that the line at `position` is part of.
    pub fn runs_around(&self, position: u64) -> impl Iterator<Item = &ReportedRun> {
        self.runs
            .iter()
            .filter(move |run| (run.start..=run.end).contains(&position))
    }
}

/// A line is read by the source of each prefix that it has, so one run can be found twice, and a
/// test's output can be taken for a run. This keeps each real run once.
pub(super) fn drop_nested_runs(sources: &mut [SourceRuns]) {
    for outer in 0..sources.len() {
        for inner in 0..sources.len() {
            if sources[outer].prefix.encloses(&sources[inner].prefix) {
                let [outer, inner] = sources
                    .get_disjoint_mut([outer, inner])
                    .expect("no prefix encloses itself");
                outer.runs.retain(|run| !is_fragment_of(run, inner));
                inner
                    .runs
                    .retain(|run| outer.runs_around(run.end).next().is_none());
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum OnFailure {
    Stops,
    MayGoOn,
}

/// In a command that stops at a failure, no summary can follow one. So if a summary does follow
/// the failures behind a prefix, a test printed them, before its runner had printed anything.
pub(super) fn drop_impossible_failures(unprefixed: &SourceRuns, prefixed: &mut [SourceRuns]) {
    let finished = unprefixed
        .runs
        .iter()
        .filter(|run| run.kind == ReportKind::Finished);
    let last_summary = finished.map(|run| run.end).max().unwrap_or(0);
    for source in prefixed {
        // A run that merely stops early can exit 0, so a summary may well follow that.
        if source
            .runs
            .iter()
            .any(|run| run.report.shows_failure() && run.end < last_summary)
        {
            source.runs.clear();
        }
    }
}

/// Whether `run` is only what a parser made of the lines of `source` with their prefix left on.
fn is_fragment_of(run: &ReportedRun, source: &SourceRuns) -> bool {
    matches!(run.kind, ReportKind::Uncounted | ReportKind::LooseMarks)
        && source.runs_around(run.start).any(|whole| {
            whole.kind == ReportKind::Finished && whole.report.runners == run.report.runners
        })
}

/// Every runner's parser for one stream, and what they have found in it.
struct StreamParsers {
    all: Vec<Box<dyn Parser>>,
    runs_found: FoundRuns,
}

impl StreamParsers {
    fn new(stream: usize, readers: &[&Reader]) -> Self {
        let mut runs_found = FoundRuns::default();
        runs_found.is_stderr = stream > 0;
        Self {
            all: readers.iter().map(|reader| (reader.new_parser)()).collect(),
            runs_found,
        }
    }

    fn read(&mut self, line: &OutputLine) {
        self.runs_found.now = line.position;
        for parser in &mut self.all {
            parser.read(line, &mut self.runs_found);
        }
    }

    fn finish(mut self) -> FoundRuns {
        let last_line = self.runs_found.now;
        for parser in &mut self.all {
            // Recording an unfinished run moves `now` back to that run's start.
            self.runs_found.now = last_line;
            parser.finish(&mut self.runs_found);
        }
        self.runs_found
    }
}
