//! What the runners of one command reported.

use super::counts::OutcomeCounts;
use crate::model::receipt::TestOutcome;

/// How many retried tests are named.
pub(super) const MAX_RETRIED: usize = 100;

/// All counts at zero means that the runner said there was nothing to run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TestReport {
    /// Sorted and unique. Empty when only a row of progress marks was printed.
    pub runners: Vec<&'static str>,
    pub passed: u64,
    pub failed: u64,
    pub skipped: u64,
    /// Sorted, with duplicates kept. Present only when every test is named.
    pub outcomes: Option<Vec<(String, TestOutcome)>>,
    /// The failed tests whose names are known, sorted.
    pub failing: Vec<String>,
    /// Present if some test passed only when it was tried again, with the names that are known.
    pub retried: Option<Vec<String>>,
    /// Some result came from the runner's cache.
    pub cached: bool,
    /// Compile, import and collection errors. They are not part of `failed`.
    pub build_errors: u64,
    /// The files that could not be loaded, under the names that they have when they are skipped.
    pub unloaded: Vec<String>,
    /// How many subtests ran inside tests that count as one.
    pub subtests_run: u64,
    /// A runner that surely started never reached the end of its tests.
    pub unfinished: bool,
}

impl TestReport {
    /// The report of a runner that found no test to run.
    pub(super) fn nothing_ran(runner: &'static str) -> Self {
        Self {
            runners: vec![runner],
            outcomes: Some(Vec::new()),
            ..Self::default()
        }
    }

    pub(super) fn counts(&self) -> OutcomeCounts {
        OutcomeCounts::new(self.passed, self.failed, self.skipped)
    }

    pub fn shows_failure(&self) -> bool {
        self.failed > 0 || self.build_errors > 0
    }

    /// Adds up reports on different tests.
    pub(super) fn sum(reports: impl IntoIterator<Item = Self>) -> Option<Self> {
        let mut reports = reports.into_iter();
        let mut sum = reports.next()?;
        for report in reports {
            sum.add(report);
        }
        sum.sort();
        Some(sum)
    }

    /// Puts the runners and the names in the order that the fields promise.
    pub(super) fn sort(&mut self) {
        self.runners.sort_unstable();
        self.failing.sort_unstable();
        self.failing.dedup();
        if let Some(outcomes) = &mut self.outcomes {
            outcomes.sort_unstable();
        }
        if let Some(retried) = &mut self.retried {
            retried.sort_unstable();
            retried.dedup();
        }
    }

    pub(super) fn add(&mut self, other: Self) {
        for runner in other.runners {
            if !self.runners.contains(&runner) {
                self.runners.push(runner);
            }
        }
        self.passed += other.passed;
        self.failed += other.failed;
        self.skipped += other.skipped;
        self.build_errors += other.build_errors;
        self.unloaded.extend(other.unloaded);
        self.subtests_run += other.subtests_run;
        self.cached |= other.cached;
        self.unfinished |= other.unfinished;
        self.failing.extend(other.failing);
        if let Some(theirs) = other.retried {
            let ours = self.retried.get_or_insert_default();
            ours.extend(theirs);
            ours.truncate(MAX_RETRIED);
        }
        match (&mut self.outcomes, other.outcomes) {
            (Some(ours), Some(theirs)) => ours.extend(theirs),
            _ => self.outcomes = None,
        }
    }
}
