//! Turns a test runner's report into the counts of a receipt, with every outcome in its evidence.

use crate::ecosystem::output::TestReport;
use crate::model::receipt::{
    MAX_LISTED, NameDigests, TestOutcome, Tests, is_fixture, name_digest, steady_name,
};
use crate::model::text;
use crate::model::verdict::quarantine::{self, MAX_QUARANTINED};
use crate::storage::evidence::{self, Bundle, Outcomes};
use std::collections::{BTreeSet, HashMap};

/// `portable` gives a test's name as it is to be recorded.
pub fn summarise(
    report: TestReport,
    portable: impl Fn(&str) -> String,
    quarantine: &[String],
    bundle: &mut Bundle,
) -> Tests {
    let mut outcomes_digest = None;
    let mut name_digests = None;
    if let Some(outcomes) = report.outcomes {
        let mut outcomes: Outcomes = outcomes
            .into_iter()
            .map(|(name, outcome)| (portable(&name), outcome))
            .collect();
        outcomes.sort();
        name_digests = Some(NameDigests::of(&outcomes));
        outcomes_digest = Some(bundle.add_json(evidence::TESTS, &outcomes));
    }

    let named = report.failing.iter().filter(|name| !name.is_empty());
    let mut failing: Vec<String> = named.map(|name| portable(name)).collect();
    failing.sort();

    let mut tests = Tests {
        runner: report.runners.join("+"),
        passed: report.passed,
        failed: report.failed,
        skipped: report.skipped,
        build_errors: report.build_errors,
        unloaded: report
            .unloaded
            .iter()
            .map(|name| name_digest(&portable(name)))
            .collect(),
        subtests_run: report.subtests_run,
        cached: report.cached,
        unfinished: report.unfinished,
        outcomes_digest,
        name_digests,
        failing,
        ..Tests::default()
    };
    // A quarantine can only excuse the failures that the receipt names.
    let is_quarantined = quarantine::holds_every_failure(quarantine, &tests);
    tests.failing.truncate(if is_quarantined {
        MAX_QUARANTINED
    } else {
        MAX_LISTED
    });
    tests
}

/// The tests that are known to have failed. Fixtures and files that did not load are not among them.
pub fn failed_tests(tests: &Tests, outcomes: Option<&Outcomes>) -> BTreeSet<String> {
    let mut failed: BTreeSet<String> = match outcomes {
        Some(outcomes) => outcomes
            .iter()
            .filter(|(_, outcome)| *outcome == TestOutcome::Failed)
            .map(|(name, _)| name.clone())
            .collect(),
        None => tests.failing.iter().cloned().collect(),
    };
    failed.retain(|name| !is_fixture(name));
    failed
}

/// Where tests share a name, a failure outweighs a pass, and a pass a skip.
pub fn by_steady_name(outcomes: Outcomes) -> HashMap<String, TestOutcome> {
    let mut by_name = HashMap::new();
    for (name, outcome) in outcomes {
        let known = by_name
            .entry(steady_name(&name).into_owned())
            .or_insert(outcome);
        if outcome == TestOutcome::Failed || *known == TestOutcome::Skipped {
            *known = outcome;
        }
    }
    by_name
}

/// The limitation for tests that passed only when the runner tried them again.
pub fn retry_limitation(report: &TestReport) -> Option<String> {
    let names = report.retried.as_ref()?;
    if names.is_empty() {
        return Some("a test failed, and passed on a retry".to_owned());
    }
    Some(format!(
        "failed, and passed on a retry: {}",
        text::list(names)
    ))
}
