//! Turns a test runner's report into the counts of a receipt, with every outcome in its evidence.

use crate::ecosystem::output::TestReport;
use crate::model::receipt::Tests;
use crate::storage::evidence::{self, Bundle, Outcomes};

/// `portable` gives a test's name as it is to be recorded.
pub fn summarise(
    report: TestReport,
    portable: impl Fn(&str) -> String,
    bundle: &mut Bundle,
) -> Tests {
    let mut outcomes_digest = None;
    if let Some(outcomes) = report.outcomes {
        let mut outcomes: Outcomes = outcomes
            .into_iter()
            .map(|(name, outcome)| (portable(&name), outcome))
            .collect();
        outcomes.sort();
        outcomes_digest = Some(bundle.add_json(evidence::TESTS, &outcomes));
    }

    let named = report.failing.iter().filter(|name| !name.is_empty());
    let mut failing: Vec<String> = named.map(|name| portable(name)).collect();
    failing.sort();

    Tests {
        runner: report.runners.join("+"),
        passed: report.passed,
        failed: report.failed,
        skipped: report.skipped,
        build_errors: report.build_errors,
        cached: report.cached,
        unfinished: report.unfinished,
        outcomes_digest,
        failing,
        ..Tests::default()
    }
}
