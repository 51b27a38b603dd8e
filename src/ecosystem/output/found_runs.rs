//! The runs found in one stream.
//!
//! Every parser sees every line, so a report that a test printed is recorded like any other. It
//! is struck out when the run around it ends: a run replaces all that began after it did.

use super::TestReport;
use super::results::{Counts, MAX_FAILING, MAX_NAMES_BYTES, Results, weight};

/// Later runs are added to the last one.
const MAX_RUNS: usize = 20_000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// The runner gave its summary.
    Finished,
    /// Like `Finished`, and each test's own harness wrote to the other stream.
    Relaying,
    /// Tests ran or may have, and their passes are unknown.
    Uncounted,
    /// A build error, announced outside any run and perhaps on the other stream.
    Notice,
    /// Word that a run failed. It counts only if an uncounted run explains it.
    Crash,
}

pub(super) struct ReportedRun {
    pub kind: Kind,
    pub start: u64,
    pub end: u64,
    pub report: TestReport,
    names_bytes: usize,
}

#[derive(Default)]
pub(super) struct FoundRuns {
    /// In order, and no two overlap.
    pub runs: Vec<ReportedRun>,
    /// The position of the line being read.
    pub now: u64,
    pub is_stderr: bool,
    names_bytes: usize,
}

impl FoundRuns {
    /// Records a run that began at `start` and ends here.
    pub fn record(&mut self, kind: Kind, start: u64, report: TestReport) {
        while let Some(nested) = self.runs.pop_if(|run| run.start >= start) {
            self.names_bytes -= nested.names_bytes;
        }
        self.push(kind, start, report);
    }

    pub fn finished(&mut self, start: u64, report: TestReport) {
        self.record(Kind::Finished, start, report);
    }

    pub fn nothing_to_run(&mut self, runner: &'static str) {
        self.notice(Results::default().report(runner, Counts::default()));
    }

    pub fn build_error(&mut self, runner: &'static str) {
        self.notice(TestReport {
            build_errors: 1,
            ..Results::default().report(runner, Counts::default())
        });
    }

    fn notice(&mut self, report: TestReport) {
        self.record(Kind::Notice, self.now, report);
    }

    /// Records, at the end of the stream, a run that never gave its summary.
    pub fn unfinished(&mut self, start: u64, report: TestReport) {
        if !self.covers(start) {
            self.now = start;
            self.push(Kind::Uncounted, start, report);
            self.runs.sort_by_key(|run| run.start);
        }
    }

    /// Like `unfinished`, where the runner surely started. What followed may be its tests' output,
    /// so it can still refute but no longer prove.
    pub fn abandoned(&mut self, start: u64, report: TestReport) {
        if self.covers(start) {
            return;
        }
        for run in self.runs.iter_mut().filter(|run| run.start > start) {
            (run.report.passed, run.report.skipped) = (0, 0);
            run.report.outcomes = None;
        }
        self.unfinished(
            start,
            TestReport {
                unfinished: true,
                ..report
            },
        );
    }

    /// Whether that line belongs to a run already recorded.
    pub fn covers(&self, position: u64) -> bool {
        let after = self.runs.partition_point(|run| run.start <= position);
        self.runs[..after].last().is_some_and(|r| r.end >= position)
    }

    pub fn has_only_since(&self, runner: &str, start: u64) -> bool {
        let mut since = self.runs.iter().rev().take_while(|run| run.start >= start);
        since.all(|run| run.report.runners == [runner])
    }

    /// For runners that name their failures after the summary.
    pub fn last_report(&mut self, runner: &str) -> Option<&mut TestReport> {
        let report = &mut self.runs.last_mut()?.report;
        (report.runners == [runner]).then_some(report)
    }

    fn push(&mut self, kind: Kind, start: u64, mut report: TestReport) {
        let names = report.outcomes.iter().flatten().map(|(name, _)| name);
        let mut names_bytes = names.chain(&report.failing).map(|name| weight(name)).sum();
        if self.names_bytes + names_bytes > MAX_NAMES_BYTES {
            report.outcomes = None;
            let has_room = self.names_bytes < MAX_NAMES_BYTES;
            report
                .failing
                .truncate(if has_room { MAX_FAILING } else { 0 });
            names_bytes = report.failing.iter().map(|name| weight(name)).sum();
        }
        self.names_bytes += names_bytes;
        let is_full = self.runs.len() >= MAX_RUNS;
        match self.runs.last_mut() {
            Some(last) if is_full => {
                last.report.add(report);
                last.names_bytes += names_bytes;
            }
            _ => self.runs.push(ReportedRun {
                kind,
                start,
                end: self.now,
                report,
                names_bytes,
            }),
        }
    }
}
