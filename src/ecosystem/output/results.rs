//! The results of single tests, with their names as far as there is room for them.

use super::counts::OutcomeCounts;
use super::names::portable;
use super::report::{MAX_RETRIED, TestReport};
use crate::model::receipt::TestOutcome;

/// Past this, tests are still counted but no longer named.
pub(super) const MAX_NAMES_BYTES: usize = 24 * 1024 * 1024;
/// How many failed tests of one run are named.
pub(super) const MAX_FAILING: usize = 1000;
/// Roughly what it takes to store a name, beyond its text.
const BYTES_PER_ENTRY: usize = 48;

/// What a name costs against `MAX_NAMES_BYTES`.
pub(super) fn stored_size(name: &str) -> usize {
    name.len() + BYTES_PER_ENTRY
}

/// The results of single tests, in the order seen.
#[derive(Clone, Default)]
pub(super) struct Results {
    pub counts: OutcomeCounts,
    /// Shorter than `counts` says if some had no name or no room.
    pub named: Vec<(String, TestOutcome)>,
    pub failing: Vec<String>,
    /// The tests that passed only when they were tried again.
    retried: Vec<String>,
    /// The stored size of `named`.
    bytes: usize,
}

impl Results {
    pub fn add(&mut self, name: &str, outcome: TestOutcome) {
        self.add_unnamed(outcome);
        if outcome == TestOutcome::Failed {
            self.name_failure(name);
        }
        if self.bytes < MAX_NAMES_BYTES {
            let name = portable(name);
            self.bytes += stored_size(&name);
            self.named.push((name, outcome));
        }
    }

    pub fn add_unnamed(&mut self, outcome: TestOutcome) {
        self.counts.add_one(outcome);
    }

    /// Adds a row such as `..F.`, if it holds nothing but marks.
    pub fn add_marks(&mut self, row: &str, outcome_of: fn(u8) -> Option<TestOutcome>) {
        if row.bytes().all(|mark| outcome_of(mark).is_some()) {
            for outcome in row.bytes().filter_map(outcome_of) {
                self.add_unnamed(outcome);
            }
        }
    }

    pub fn name_failure(&mut self, name: &str) {
        if self.failing.len() < MAX_FAILING {
            self.failing.push(portable(name));
        }
    }

    pub fn name_retried(&mut self, name: &str) {
        if self.retried.len() < MAX_RETRIED {
            self.retried.push(portable(name));
        }
    }

    /// Forgets the named results from this index on.
    pub fn truncate(&mut self, length: usize) {
        for (name, outcome) in self.named.drain(length.min(self.named.len())..) {
            self.counts.remove_one(outcome);
            self.bytes -= stored_size(&name);
            if outcome == TestOutcome::Failed
                && let Some(index) = self.failing.iter().rposition(|failed| *failed == name)
            {
                self.failing.remove(index);
            }
        }
    }

    pub fn is_fully_named(&self) -> bool {
        self.named.len() as u64 == self.counts.total()
    }

    /// The report for a summary. The summary decides; names are kept where they agree with it.
    pub fn report(self, runner: &'static str, counts: OutcomeCounts) -> TestReport {
        let outcomes = if counts.total() == 0 {
            Some(Vec::new())
        } else if self.counts == counts && self.is_fully_named() {
            Some(self.named)
        } else {
            None
        };

        let mut failing = self.failing;
        if counts.failed == 0 {
            failing.clear();
        }

        let mut retried = None;
        if counts.passed > 0 && !self.retried.is_empty() {
            retried = Some(self.retried);
        }

        TestReport {
            runners: vec![runner],
            passed: counts.passed,
            failed: counts.failed,
            skipped: counts.skipped,
            outcomes,
            failing,
            retried,
            ..TestReport::default()
        }
    }

    /// The report for a run with no summary, where only failures count.
    pub fn failures_only(self, runner: &'static str) -> TestReport {
        let counts = OutcomeCounts::new(0, self.counts.failed, 0);
        TestReport {
            outcomes: None,
            ..self.report(runner, counts)
        }
    }
}

impl<'n> FromIterator<&'n (String, TestOutcome)> for Results {
    fn from_iter<I: IntoIterator<Item = &'n (String, TestOutcome)>>(named: I) -> Self {
        let mut results = Self::default();
        for (name, outcome) in named {
            results.add(name, *outcome);
        }
        results
    }
}
