//! The tests that have both failed and passed on the same files.

use super::reason::{Code, Verdict};
use super::several_runs::{JudgedRun, SeveralRuns};
use super::test_by_test::{Reran, reran};
use crate::model::receipt::{Signed, Tests};

impl JudgedRun<'_> {
    /// Its report, if that is first-hand and about these very files.
    fn own_results(&self) -> Option<&Tests> {
        let judgement = &self.judgement;
        let counts = self.retractions.is_empty()
            && judgement.verdict() != Verdict::Unavailable
            && !judgement.is_about_other_files()
            && !judgement.has(Code::CachedResult);
        if counts {
            self.signed.receipt.tests.as_ref()
        } else {
            None
        }
    }
}

impl<'a> SeveralRuns<'a> {
    /// Each run, with each test that failed in it and passed in another run.
    pub fn flaky_tests(&self) -> Vec<(&'a Signed, String)> {
        let reports: Vec<(&'a Signed, &Tests)> = self
            .trusted(|_| true)
            .filter_map(|run| Some((run.signed, run.own_results()?)))
            .collect();

        let mut flaky = Vec::new();
        for (failure, failed) in &reports {
            let ran_them = |(other, tests): &&(&Signed, &Tests)| {
                self.rules
                    .is_one_platform(&other.receipt.environment, &failure.receipt.environment)
                    && tests.names_every_failure()
                    && reran(other, failure) == Reran::Yes
            };
            for name in failed.steady_failing() {
                let mut others = reports.iter().filter(ran_them);
                if others.any(|(_, tests)| !tests.steady_failing().contains(&name)) {
                    flaky.push((*failure, name));
                }
            }
        }
        flaky
    }
}
