//! Feeds a command's output to every runner's parser, and adds up what they found.

use super::found_runs::{FoundRuns, ReportKind, ReportedRun};
use super::lines::{LineSplitter, OutputLine};
use super::report::TestReport;
use super::runners::{Parser, Reader};
use super::streams;

/// Reads a command's output as it arrives, in bounded memory.
pub struct OutputScanner {
    stdout: StreamScanner,
    stderr: StreamScanner,
    /// How many lines the two streams have had together.
    position: u64,
    /// The runners that report on stderr. The others report on stdout.
    report_on_stderr: Vec<&'static str>,
}

impl OutputScanner {
    pub fn new(mut readers: Vec<&Reader>) -> Self {
        readers.sort_by_key(|reader| reader.rank);
        let on_stderr = readers.iter().filter(|reader| reader.reports_on_stderr);
        Self {
            stdout: StreamScanner::new(&readers),
            stderr: StreamScanner::new(&readers),
            position: 0,
            report_on_stderr: on_stderr.map(|reader| reader.runner).collect(),
        }
    }

    /// `stream` is 0 for stdout or a terminal, and 1 for stderr.
    pub fn feed(&mut self, stream: usize, chunk: &[u8]) {
        let is_stderr = stream > 0;
        let scanner = if is_stderr {
            &mut self.stderr
        } else {
            &mut self.stdout
        };
        scanner.parsers.runs_found.is_stderr = is_stderr;
        scanner.feed(chunk, &mut self.position);
    }

    /// `None` if no runner was recognised, or none said whether any test ran.
    pub fn finish(mut self) -> Option<TestReport> {
        let stdout = self.stdout.finish(&mut self.position);
        let stderr = self.stderr.finish(&mut self.position);
        add_up(streams::merge(stdout, stderr, &self.report_on_stderr))
    }
}

fn add_up(mut runs: Vec<ReportedRun>) -> Option<TestReport> {
    let has_uncounted = runs.iter().any(|run| run.kind == ReportKind::Uncounted);
    let unfinished = runs.iter().any(|run| run.report.unfinished);
    runs.retain(|run| run.kind != ReportKind::Uncounted || run.report.shows_failure());

    let mut report = TestReport::sum(runs.into_iter().map(|run| run.report))?;
    report.unfinished = unfinished;
    if has_uncounted {
        // Counts of zero would say that nothing ran, when that is not known.
        if report.passed == 0 && !report.shows_failure() {
            return None;
        }
        report.outcomes = None;
    }
    Some(report)
}

struct StreamScanner {
    splitter: LineSplitter,
    parsers: StreamParsers,
}

impl StreamScanner {
    fn new(readers: &[&Reader]) -> Self {
        let parsers = StreamParsers {
            all: readers.iter().map(|reader| (reader.new_parser)()).collect(),
            runs_found: FoundRuns::default(),
        };
        Self {
            splitter: LineSplitter::default(),
            parsers,
        }
    }

    fn feed(&mut self, chunk: &[u8], position: &mut u64) {
        self.splitter
            .feed(chunk, position, |line| self.parsers.read(line));
    }

    fn finish(mut self, position: &mut u64) -> Vec<ReportedRun> {
        self.splitter
            .finish(position, |line| self.parsers.read(line));
        self.parsers.finish()
    }
}

/// Every runner's parser for one stream, and what they have found in it.
struct StreamParsers {
    all: Vec<Box<dyn Parser>>,
    runs_found: FoundRuns,
}

impl StreamParsers {
    fn read(&mut self, line: &OutputLine) {
        self.runs_found.now = line.position;
        for parser in &mut self.all {
            parser.read(line, &mut self.runs_found);
        }
    }

    fn finish(mut self) -> Vec<ReportedRun> {
        let last_line = self.runs_found.now;
        for parser in &mut self.all {
            // Recording an unfinished run moves `now` back to that run's start.
            self.runs_found.now = last_line;
            parser.finish(&mut self.runs_found);
        }
        self.runs_found.runs
    }
}
