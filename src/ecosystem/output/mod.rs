//! Reads what test runners report, from their console output and from JUnit files.
//! `docs/runners.md` lists the runners, the counting rules and the limits.

mod combine;
mod found_runs;
mod junit;
mod lines;
mod marks;
mod results;
mod runners;
mod scanner;
mod sessions;
#[cfg(test)]
mod tests;

use crate::model::receipt::TestOutcome;

pub use combine::combine;
pub use junit::read_junit;
pub use scanner::OutputScanner;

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
    /// Some result came from the runner's cache.
    pub cached: bool,
    /// Compile, import and collection errors. They are not part of `failed`.
    pub build_errors: u64,
    /// A runner that surely started never reached the end of its tests.
    pub unfinished: bool,
}

impl TestReport {
    fn counts(&self) -> results::Counts {
        results::Counts::new(self.passed, self.failed, self.skipped)
    }

    /// Adds up reports on different tests.
    fn sum(reports: impl IntoIterator<Item = Self>) -> Option<Self> {
        let mut reports = reports.into_iter();
        let mut sum = reports.next()?;
        reports.for_each(|report| sum.add(report));
        sum.runners.sort_unstable();
        sum.failing.sort_unstable();
        sum.failing.dedup();
        if let Some(outcomes) = &mut sum.outcomes {
            outcomes.sort_unstable();
        }
        Some(sum)
    }

    fn add(&mut self, other: Self) {
        for runner in other.runners {
            if !self.runners.contains(&runner) {
                self.runners.push(runner);
            }
        }
        self.passed += other.passed;
        self.failed += other.failed;
        self.skipped += other.skipped;
        self.build_errors += other.build_errors;
        self.cached |= other.cached;
        self.unfinished |= other.unfinished;
        self.failing.extend(other.failing);
        match (&mut self.outcomes, other.outcomes) {
            (Some(ours), Some(theirs)) => ours.extend(theirs),
            _ => self.outcomes = None,
        }
    }
}
