//! What a file says of its tests, and of the run as a whole.

use crate::ecosystem::output::report::TestReport;
use crate::ecosystem::output::results::Results;

#[derive(Default)]
pub(super) struct Tally {
    pub results: Results,
    /// A total, a fixture or the run itself admits a failure, which no test may show.
    pub admits_failure: bool,
    pub unfinished: bool,
}

impl Tally {
    pub fn report(self, runner: &'static str) -> TestReport {
        let mut counts = self.results.counts;
        if self.admits_failure {
            counts.failed = counts.failed.max(1);
        }

        let mut report = self.results.report(runner, counts);
        report.unfinished = self.unfinished;
        report.sort();
        report
    }
}
