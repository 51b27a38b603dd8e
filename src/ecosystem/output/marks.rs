//! Finds where a run began, for runners that print no header.
//!
//! Such a run is the marks (dots or ticks) that add up to its summary. A summary that they do not
//! add up to is recorded all the same, and is struck out if a later one accounts for those marks.

use super::TestReport;
use super::found_runs::FoundRuns;
use super::results::{Counts, Results};
use crate::model::receipt::TestOutcome;
use std::mem::take;

#[derive(Default)]
pub(super) struct Marks {
    pub results: Results,
    /// Where each named mark was.
    positions: Vec<u64>,
    start: Option<u64>,
    /// Includes the marks that an inner summary has claimed.
    seen: Counts,
    /// A summary with no mark before it, which the first test may have printed.
    bare_summary: Option<u64>,
    /// Failures that some summary has already counted.
    reported_failures: u64,
    last_failure: u64,
}

impl Marks {
    pub fn add(&mut self, name: Option<&str>, outcome: TestOutcome, runs_found: &FoundRuns) {
        self.begin(runs_found);
        *self.seen.of(outcome) += 1;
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

    /// Marks inside a run that has ended were that runner's, or its tests'.
    fn forget_foreign(&mut self, runs_found: &FoundRuns) {
        if self.start.is_some_and(|start| runs_found.covers(start)) {
            *self = Self::default();
        }
        while self.positions.pop_if(|at| runs_found.covers(*at)).is_some() {}
        self.results.truncate(self.positions.len());
    }

    /// The start and the report of the run that a summary ends. `is_confirmed` says that there
    /// is other evidence of the summary being the runner's own.
    pub fn close(
        &mut self,
        runner: &'static str,
        counts: Counts,
        is_confirmed: bool,
        runs_found: &FoundRuns,
    ) -> (u64, TestReport) {
        self.forget_foreign(runs_found);
        let adds_up = self.results.counts == counts || self.seen == counts;
        if !adds_up && let Some(inner) = self.take_last(counts) {
            return (runs_found.now, inner.report(runner, counts));
        }
        if !adds_up && !is_confirmed {
            if self.start.is_none() {
                self.bare_summary.get_or_insert(runs_found.now);
            }
            self.reported_failures += counts.failed;
            let mut results = Results::default();
            results.failing.clone_from(&self.results.failing);
            return (runs_found.now, results.report(runner, counts));
        }
        let marks = take(self);
        let is_safe = |start: &u64| runs_found.has_only_since(runner, *start);
        let start = marks.start.filter(|start| adds_up || is_safe(start));
        let earlier = marks
            .bare_summary
            .filter(|at| start.is_some() && is_safe(at));
        let start = earlier.or(start).unwrap_or(runs_found.now);
        (start, marks.results.report(runner, counts))
    }

    /// The last marks, if they add up to `counts`: a nested run, or one after stray marks.
    fn take_last(&mut self, counts: Counts) -> Option<Results> {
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
        let mut marks = take(self);
        let failed = &mut marks.results.counts.failed;
        *failed = failed.saturating_sub(marks.reported_failures);
        let is_last = runs_found
            .runs
            .last()
            .is_none_or(|r| r.end < marks.last_failure);
        if *failed > 0 && (is_last || !runs_found.has_only_since(runner, marks.last_failure)) {
            runs_found.unfinished(marks.last_failure, marks.results.failures_only(runner));
        }
    }
}
