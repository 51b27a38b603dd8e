//! The runs found in one stream.
//!
//! Every parser sees every line, so a report that a test printed is recorded like any other. It
//! is removed when the run around it ends: a run replaces all the runs that began after it did.

use super::report::TestReport;
use super::results::{MAX_FAILING, MAX_NAMES_BYTES, stored_size};

/// Beyond this many, each further run is added to the last one.
const MAX_RUNS: usize = 20_000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ReportKind {
    /// The runner gave its summary.
    Finished,
    /// Like `Finished`, but each test's own harness also wrote a report, to the other stream.
    Relaying,
    /// Tests ran or may have, and their passes are unknown.
    Uncounted,
    /// Marks of passed tests that no summary followed. Other programs print such marks too.
    LooseMarks,
    /// A build error, announced outside any run and perhaps on the other stream.
    Notice,
    /// A message that a run failed. It counts only if an uncounted run explains it.
    Crash,
}

pub(super) struct ReportedRun {
    pub kind: ReportKind,
    /// The positions of its first and last lines.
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
    /// The runner of each summary, also of those that a later run replaced.
    pub summaries: Vec<&'static str>,
    names_bytes: usize,
}

impl FoundRuns {
    /// Records a run that began at `start` and ends here.
    pub fn record(&mut self, kind: ReportKind, start: u64, report: TestReport) {
        if self.summaries.len() < MAX_RUNS {
            self.summaries.extend(&report.runners);
        }
        while let Some(nested) = self.runs.pop_if(|run| run.start >= start) {
            self.names_bytes -= nested.names_bytes;
        }
        self.push(kind, start, report);
    }

    pub fn finished(&mut self, start: u64, report: TestReport) {
        self.record(ReportKind::Finished, start, report);
    }

    pub fn nothing_to_run(&mut self, runner: &'static str) {
        self.notice(TestReport::nothing_ran(runner));
    }

    pub fn build_error(&mut self, runner: &'static str) {
        self.notice(TestReport {
            build_errors: 1,
            ..TestReport::nothing_ran(runner)
        });
    }

    fn notice(&mut self, report: TestReport) {
        self.record(ReportKind::Notice, self.now, report);
    }

    /// Records, at the end of the stream, a run that never gave its summary.
    pub fn unfinished(&mut self, start: u64, report: TestReport) {
        self.insert(ReportKind::Uncounted, start, report);
    }

    /// Like `unfinished`, where it is sure that tests ran. Unless one failed, the report says that
    /// they did not end.
    pub fn cut_short(&mut self, start: u64, mut report: TestReport) {
        report.unfinished = !report.shows_failure();
        self.unfinished(start, report);
    }

    /// Records, at the end of the stream, the last of some marks that no summary followed.
    pub fn loose_marks(&mut self, position: u64, runner: &'static str) {
        self.insert(
            ReportKind::LooseMarks,
            position,
            TestReport::nothing_ran(runner),
        );
    }

    fn insert(&mut self, kind: ReportKind, start: u64, report: TestReport) {
        if !self.covers(start) {
            self.now = start;
            self.push(kind, start, report);
            self.runs.sort_by_key(|run| run.start);
        }
    }

    /// Like `unfinished`, where the runner surely started. The runs that followed may be its tests'
    /// output, so their failures still count and their passes do not.
    pub fn abandoned(&mut self, start: u64, mut report: TestReport) {
        if self.covers(start) {
            return;
        }

        for run in self.runs.iter_mut().filter(|run| run.start > start) {
            run.report.passed = 0;
            run.report.skipped = 0;
            run.report.outcomes = None;
        }
        report.unfinished = true;
        self.unfinished(start, report);
    }

    /// Whether that line belongs to a run already recorded.
    pub fn covers(&self, position: u64) -> bool {
        let after = self.runs.partition_point(|run| run.start <= position);
        self.runs[..after]
            .last()
            .is_some_and(|run| run.end >= position)
    }

    /// Whether every run that began at `start` or later is this runner's.
    pub fn has_only_since(&self, runner: &str, start: u64) -> bool {
        let mut since = self.runs_since(start);
        since.all(|run| run.report.runners == [runner])
    }

    /// The runs that began at `start` or later, latest first.
    pub fn runs_since(&self, start: u64) -> impl Iterator<Item = &ReportedRun> {
        let latest_first = self.runs.iter().rev();
        latest_first.take_while(move |run| run.start >= start)
    }

    /// Records that a runner did not reach its end, without doubting the runs around it.
    pub fn stopped(&mut self, mut report: TestReport) {
        report.unfinished = true;
        self.push(ReportKind::Notice, self.now, report);
    }

    /// For runners that name their failures after the summary.
    pub fn last_report(&mut self, runner: &str) -> Option<&mut TestReport> {
        let report = &mut self.runs.last_mut()?.report;
        if report.runners != [runner] {
            return None;
        }
        Some(report)
    }

    fn push(&mut self, kind: ReportKind, start: u64, mut report: TestReport) {
        let names_bytes = self.fit_names(&mut report);
        self.names_bytes += names_bytes;

        if self.runs.len() >= MAX_RUNS
            && let Some(last) = self.runs.last_mut()
        {
            last.report.add(report);
            last.names_bytes += names_bytes;
            return;
        }
        self.runs.push(ReportedRun {
            kind,
            start,
            end: self.now,
            report,
            names_bytes,
        });
    }

    /// Drops the names that there is no room for, and returns the stored size of the rest.
    fn fit_names(&self, report: &mut TestReport) -> usize {
        let size = size_of_names(report);
        if self.names_bytes + size <= MAX_NAMES_BYTES {
            return size;
        }

        report.outcomes = None;
        if self.names_bytes < MAX_NAMES_BYTES {
            report.failing.truncate(MAX_FAILING);
        } else {
            report.failing.clear();
        }
        size_of_names(report)
    }
}

fn size_of_names(report: &TestReport) -> usize {
    let named = report.outcomes.iter().flatten().map(|(name, _)| name);
    named
        .chain(&report.failing)
        .map(|name| stored_size(name))
        .sum()
}
