//! How many tests passed, failed and were skipped.

use crate::model::receipt::TestOutcome;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct OutcomeCounts {
    pub passed: u64,
    pub failed: u64,
    pub skipped: u64,
}

impl OutcomeCounts {
    pub fn new(passed: u64, failed: u64, skipped: u64) -> Self {
        Self {
            passed,
            failed,
            skipped,
        }
    }

    pub fn total(self) -> u64 {
        self.passed + self.failed + self.skipped
    }

    pub fn add(&mut self, other: Self) {
        self.passed += other.passed;
        self.failed += other.failed;
        self.skipped += other.skipped;
    }

    pub fn add_one(&mut self, outcome: TestOutcome) {
        *self.of(outcome) += 1;
    }

    pub fn remove_one(&mut self, outcome: TestOutcome) {
        *self.of(outcome) -= 1;
    }

    fn of(&mut self, outcome: TestOutcome) -> &mut u64 {
        match outcome {
            TestOutcome::Passed => &mut self.passed,
            TestOutcome::Failed => &mut self.failed,
            TestOutcome::Skipped => &mut self.skipped,
        }
    }
}

/// A count as a runner prints it. It fits 32 bits, so that sums cannot overflow.
pub(super) fn number(text: &str) -> Option<u64> {
    text.parse::<u32>().ok().map(u64::from)
}
