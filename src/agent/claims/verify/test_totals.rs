//! The tests of a suite's runs, added up, and what a claimed number of tests is worth beside them.

use super::observed::CheckRun;
use super::suites::Suite;
use crate::agent::claims::parse::TestScope;
use crate::ecosystem::test_runners;
use crate::model::text;
use crate::model::verdict::{Code, Reason};

#[derive(Default)]
pub struct TestTotals {
    pub passed: u64,
    failed: u64,
    total: u64,
    build_errors: u64,
    pub failed_to_compile: bool,
    /// Features and build tags hide tests without a trace, where other runners count them as
    /// skipped.
    may_hide_tests: bool,
    /// Whether every check of the suite reported its tests.
    is_complete: bool,
}

impl TestTotals {
    pub fn of(runs: &[CheckRun], suite: &Suite) -> Self {
        let mut totals = Self::default();
        let mut reports = 0;
        for tests in runs
            .iter()
            .filter_map(|run| run.signed.receipt.tests.as_ref())
        {
            reports += 1;
            totals.passed += tests.passed;
            totals.failed += tests.failed;
            totals.total += tests.total();
            totals.build_errors += tests.build_errors;
            if test_runners::is_compiled(&tests.runner) {
                totals.may_hide_tests = true;
                totals.failed_to_compile |= tests.build_errors > 0;
            }
        }
        totals.is_complete = reports == suite.checks.len() && totals.total > 0;
        totals
    }

    pub fn none_failed(&self) -> bool {
        self.is_complete && self.failed == 0 && self.build_errors == 0
    }

    /// The one of these numbers of passing tests that is the size of a suite in which some test failed.
    /// A suite that passes proves nothing by its size, since the number may be that of other tests.
    pub fn stated_size(&self, stated: &[u64], suite: &Suite) -> Option<u64> {
        if !self.is_complete || suite.partial || self.failed == 0 {
            return None;
        }
        let sizes = [self.passed + self.failed, self.total];
        stated.iter().copied().find(|count| sizes.contains(count))
    }

    /// `Whole` or `Part`: a claim is about the whole suite if no test that ran can lie outside it.
    /// `has_other_kinds` says whether the project has tests that are not unit tests.
    pub fn resolve(
        &self,
        scope: TestScope,
        count: Option<u64>,
        suite: &Suite,
        has_other_kinds: impl FnOnce() -> bool,
    ) -> TestScope {
        let ran = self.passed + self.failed;
        let is_sole_suite = self.is_complete && !suite.partial;
        let is_whole = match (scope, count) {
            (TestScope::Whole, _) => true,
            (TestScope::Part, _) => false,
            (TestScope::Counted, _) => is_sole_suite && count == Some(ran),
            (TestScope::Unit, None) => is_sole_suite && !has_other_kinds(),
            // More tests than ran are no part of these, unless they are of a kind that the check leaves out.
            (TestScope::Unit, Some(count)) => {
                is_sole_suite && (count == ran || (count > ran && !has_other_kinds()))
            }
            (TestScope::AllUnlessMore, _) => is_sole_suite && count >= Some(ran),
        };
        if is_whole {
            TestScope::Whole
        } else {
            TestScope::Part
        }
    }

    /// Nothing unless more tests are said to pass than did. Only a count far too high refutes.
    pub fn overstatement(&self, count: u64, scope: TestScope, suite: &Suite) -> Option<Reason> {
        if count <= self.passed || !self.is_complete {
            return None;
        }
        let allowance = if suite.inferred {
            // An inferred command may miss whole suites.
            self.total
        } else if self.may_hide_tests {
            self.total / 10
        } else {
            self.total / 50
        };
        let is_certain =
            count > self.total + allowance && scope == TestScope::Whole && !suite.partial;
        let code = if is_certain {
            Code::CountOverstated
        } else {
            Code::DetailDiffers
        };
        Some(code.because(format!(
            "{} passed, not {count}",
            text::count(self.passed, "test")
        )))
    }
}
