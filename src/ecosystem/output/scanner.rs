//! Feeds a command's output to every runner's parser, and adds up what they found.

use super::TestReport;
use super::found_runs::{FoundRuns, Kind, ReportedRun};
use super::lines::{Line, Splitter};
use super::runners::{self, Parser};

/// Reads a command's output as it arrives, in bounded memory.
#[derive(Default)]
pub struct OutputScanner {
    streams: [Stream; 2],
    position: u64,
}

#[derive(Default)]
struct Stream {
    splitter: Splitter,
    readers: Readers,
}

struct Readers {
    parsers: Vec<Box<dyn Parser>>,
    runs_found: FoundRuns,
}

impl Default for Readers {
    fn default() -> Self {
        Self {
            parsers: runners::all(),
            runs_found: FoundRuns::default(),
        }
    }
}

impl Readers {
    fn read(&mut self, line: &Line) {
        self.runs_found.now = line.position;
        for parser in &mut self.parsers {
            parser.read(line, &mut self.runs_found);
        }
    }
}

impl OutputScanner {
    /// `stream` is 0 for stdout or a terminal, and 1 for stderr.
    pub fn feed(&mut self, stream: usize, chunk: &[u8]) {
        let Stream { splitter, readers } = &mut self.streams[stream.min(1)];
        readers.runs_found.is_stderr = stream > 0;
        splitter.feed(chunk, &mut self.position, |line| readers.read(line));
    }

    /// `None` if no runner was recognised, or none said whether any test ran.
    pub fn finish(self) -> Option<TestReport> {
        let mut position = self.position;
        let [mut stdout, mut stderr] = self.streams.map(|stream| stream.finish(&mut position));
        drop_printed(&mut stdout, &mut stderr);
        let mut runs = stdout;
        runs.append(&mut stderr);
        settle_crashes(&mut runs);

        let has_uncounted = runs.iter().any(|run| run.kind == Kind::Uncounted);
        let unfinished = runs.iter().any(|run| run.report.unfinished);
        runs.retain(|run| run.kind != Kind::Uncounted || refutes(&run.report));
        let mut report = TestReport::sum(runs.into_iter().map(|run| run.report))?;
        report.unfinished = unfinished;
        if has_uncounted {
            report.outcomes = None;
        }
        (!has_uncounted || report.passed > 0 || refutes(&report)).then_some(report)
    }
}

impl Stream {
    fn finish(self, position: &mut u64) -> Vec<ReportedRun> {
        let Self {
            mut splitter,
            mut readers,
        } = self;
        splitter.finish(position, |line| readers.read(line));
        let last_line = readers.runs_found.now;
        for parser in &mut readers.parsers {
            readers.runs_found.now = last_line;
            parser.finish(&mut readers.runs_found);
        }
        readers.runs_found.runs
    }
}

fn refutes(report: &TestReport) -> bool {
    report.failed > 0 || report.build_errors > 0
}

/// With two pipes, what a test prints can land on the stream that its runner does not use.
fn drop_printed(stdout: &mut Vec<ReportedRun>, stderr: &mut Vec<ReportedRun>) {
    let relaying = stderr.iter().filter(|run| run.kind == Kind::Relaying);
    let mut relayed: u64 = relaying.map(|run| run.report.counts().total()).sum();
    stdout.retain(|run| {
        let tests = run.report.counts().total();
        let is_relayed = run.report.runners == ["cargo"] && (1..=relayed).contains(&tests);
        // The last run of a full book stands for many.
        let is_relayed = is_relayed && (tests == 1 || tests == relayed);
        relayed -= if is_relayed { tests } else { 0 };
        !is_relayed
    });

    // The one use of the order between the pipes: a compiler that a test started.
    stderr.retain(|notice| {
        let around = |run: &ReportedRun| (run.start..run.end).contains(&notice.start);
        notice.kind != Kind::Notice || !stdout.iter().any(around)
    });

    let at_home = |runs: &[ReportedRun], is_stderr: bool| {
        let finished = runs.iter().filter(|run| run.kind == Kind::Finished);
        let mut names: Vec<_> = finished.flat_map(|r| r.report.runners.clone()).collect();
        names.retain(|name| runners::REPORT_ON_STDERR.contains(name) == is_stderr);
        names.sort_unstable();
        names.dedup();
        names
    };
    let (on_stdout, on_stderr) = (at_home(stdout, false), at_home(stderr, true));
    for (runs, elsewhere) in [(stdout, on_stderr), (stderr, on_stdout)] {
        runs.retain(|run| {
            let is_copy = (run.report.runners.iter()).any(|name| elsewhere.contains(name));
            !is_copy || matches!(run.kind, Kind::Notice | Kind::Crash)
        });
    }
}

/// A test binary that died names no failure, and only its parent says that it failed.
fn settle_crashes(runs: &mut Vec<ReportedRun>) {
    let crashes: Vec<_> = runs.extract_if(.., |r| r.kind == Kind::Crash).collect();
    for crash in crashes {
        let died = runs
            .iter_mut()
            .find(|run| run.kind == Kind::Uncounted && run.report.runners == crash.report.runners);
        if let Some(run) = died {
            run.report.failed = run.report.failed.max(1);
        }
    }
}
