//! Finds where a run began, for runners that print no header.
//!
//! Such a run consists of the marks (dots or ticks) that add up to its summary. A summary that they
//! do not add up to is recorded too, and is removed again if a later one accounts for those marks.

use super::counts::OutcomeCounts;
use super::found_runs::FoundRuns;
use super::report::TestReport;
use super::results::Results;
use crate::model::receipt::TestOutcome;
use std::mem::take;

/// Whether something besides the marks shows that a summary is the runner's own, and was not
/// printed by a test.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Confirmation {
    Confirmed,
    Unconfirmed,
}

#[derive(Default)]
pub(super) struct Marks {
    pub results: Results,
    /// Where each named mark was.
    positions: Vec<u64>,
    start: Option<u64>,
    /// Unlike `results`, this includes the marks that the summary of a nested run accounted for.
    seen: OutcomeCounts,
    /// A summary with no mark before it, which the first test may have printed.
    bare_summary: Option<u64>,
    /// Failures that some summary has already counted.
    reported_failures: u64,
    last_failure: u64,
}

impl Marks {
    pub fn add(&mut self, name: Option<&str>, outcome: TestOutcome, runs_found: &FoundRuns) {
        self.begin(runs_found);
        self.seen.add_one(outcome);
        if outcome == TestOutcome::Failed {
            self.last_failure = runs_found.now;
        }

        match name {
            Some(name) => self.results.add(name, outcome),
            None => self.results.add_unnamed(outcome),
        }
        self.positions
            .resize(self.results.named.len(), runs_found.now);
    }

    /// Notes that a run is in progress here.
    pub fn begin(&mut self, runs_found: &FoundRuns) {
        self.forget_foreign(runs_found);
        self.start.get_or_insert(runs_found.now);
    }

    /// Forgets the marks inside any run that has ended, since that runner or its tests printed
    /// them.
    fn forget_foreign(&mut self, runs_found: &FoundRuns) {
        if self.start.is_some_and(|start| runs_found.covers(start)) {
            *self = Self::default();
        }
        while self.positions.pop_if(|at| runs_found.covers(*at)).is_some() {}
        self.results.truncate(self.positions.len());
    }

    /// The start and the report of the run that a summary ends.
    pub fn close(
        &mut self,
        runner: &'static str,
        counts: OutcomeCounts,
        confirmation: Confirmation,
        runs_found: &FoundRuns,
    ) -> (u64, TestReport) {
        self.forget_foreign(runs_found);

        let adds_up = self.results.counts == counts || self.seen == counts;
        if !adds_up {
            if let Some(nested) = self.take_last(counts) {
                return (runs_found.now, nested.report(runner, counts));
            }
            if confirmation == Confirmation::Unconfirmed {
                let report = self.report_doubtful(runner, counts, runs_found);
                return (runs_found.now, report);
            }
        }

        // The run replaces all the runs after its start. Where that start is in doubt, it must not
        // replace those of another runner.
        let marks = take(self);
        let spares_others = |start: u64| runs_found.has_only_since(runner, start);
        let start = match marks.start {
            Some(first_mark) if adds_up || spares_others(first_mark) => match marks.bare_summary {
                Some(summary) if spares_others(summary) => summary,
                _ => first_mark,
            },
            _ => runs_found.now,
        };
        (start, marks.results.report(runner, counts))
    }

    /// The report for a summary that a test may have printed. The marks are kept for a later one.
    fn report_doubtful(
        &mut self,
        runner: &'static str,
        counts: OutcomeCounts,
        runs_found: &FoundRuns,
    ) -> TestReport {
        if self.start.is_none() {
            self.bare_summary.get_or_insert(runs_found.now);
        }
        self.reported_failures += counts.failed;

        let mut results = Results::default();
        results.failing.clone_from(&self.results.failing);
        results.report(runner, counts)
    }

    /// The last marks, if they add up to `counts`: a nested run, or one after stray marks.
    fn take_last(&mut self, counts: OutcomeCounts) -> Option<Results> {
        let length = usize::try_from(counts.total()).ok()?;
        let first = self.results.named.len().checked_sub(length)?;
        let last: Results = self.results.named[first..].iter().collect();
        if last.counts != counts || !self.results.is_fully_named() {
            return None;
        }
        self.results.truncate(first);
        self.positions.truncate(first);
        Some(last)
    }

    /// Records the failures that no summary followed.
    pub fn finish(&mut self, runner: &'static str, runs_found: &mut FoundRuns) {
        let Self {
            mut results,
            reported_failures,
            last_failure,
            ..
        } = take(self);
        results.counts.failed = results.counts.failed.saturating_sub(reported_failures);
        if results.counts.failed == 0 {
            return;
        }

        let is_after_all_runs = runs_found
            .runs
            .last()
            .is_none_or(|run| run.end < last_failure);
        if is_after_all_runs || !runs_found.has_only_since(runner, last_failure) {
            runs_found.unfinished(last_failure, results.failures_only(runner));
        }
    }
}
