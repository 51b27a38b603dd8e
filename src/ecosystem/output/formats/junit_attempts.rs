//! For producers of JUnit files that write a test case for each attempt at a test.

use crate::ecosystem::output::counts::OutcomeCounts;
use crate::ecosystem::output::results::Results;
use crate::model::receipt::TestOutcome;
use std::collections::BTreeMap;

/// What it means that a Go test both failed and passed. gotestsum's file is the same for a retry
/// as for `-count=2`, or for one name in a package and in its `_test` package.
#[derive(Clone, Copy, PartialEq)]
pub enum GoRepeats {
    MayBeRetries,
    /// The command or its output shows that no retry made a failure good.
    AreSeparateTests,
}

type Attempts<'n> = BTreeMap<&'n str, OutcomeCounts>;

fn attempts(named: &[(String, TestOutcome)]) -> Attempts<'_> {
    let mut attempts = Attempts::new();
    for (name, outcome) in named {
        attempts.entry(name).or_default().add_one(*outcome);
    }
    attempts
}

/// pytest writes each attempt that was rerun as one more case, which looks like a pass.
pub(super) fn without_pytest_reruns(named: &[(String, TestOutcome)]) -> Results {
    let mut results = Results::default();
    for (name, counts) in attempts(named) {
        if counts.failed > 0 {
            results.add(name, TestOutcome::Failed);
        } else if counts.skipped > 0 {
            results.add(name, TestOutcome::Skipped);
        } else {
            results.add(name, TestOutcome::Passed);
            if counts.passed > 1 {
                results.name_retried(name);
            }
        }
    }
    results
}

/// Adds the cases of one Go package to `results`, with a test's attempts as one test.
pub(super) fn add_go_package(
    cases: &[(String, TestOutcome)],
    repeats: GoRepeats,
    results: &mut Results,
) {
    let attempts = attempts(cases);
    let mut tests = attempts.iter();
    let were_retried = repeats == GoRepeats::MayBeRetries
        && tests.all(|(name, counts)| fits_retries(name, *counts, &attempts));

    for (name, counts) in &attempts {
        if counts.failed == 0 || (counts.passed > 0 && !were_retried) {
            add_each(name, *counts, results);
        } else if counts.passed > 0 && subtests(name, &attempts).iter().all(is_made_good) {
            results.add(name, TestOutcome::Passed);
            results.name_retried(name);
        } else {
            results.add(name, TestOutcome::Failed);
        }
    }
}

/// Retries stop at the first pass, so a top-level test passes once, or once for each of its
/// subtests that was tried again.
fn fits_retries(name: &str, counts: OutcomeCounts, attempts: &Attempts) -> bool {
    let function = name.rsplit_once("::").map_or(name, |(_, test)| test);
    if counts.passed <= 1 || function.contains('/') {
        return true;
    }
    let subtests = subtests(name, attempts);
    let retried = subtests.iter().filter(|subtest| subtest.failed > 0);
    counts.passed <= retried.count() as u64
}

fn is_made_good(counts: &OutcomeCounts) -> bool {
    counts.failed == 0 || counts.passed > 0
}

fn subtests(name: &str, attempts: &Attempts) -> Vec<OutcomeCounts> {
    let prefix = format!("{name}/");
    let from_prefix = attempts.range::<&str, _>(prefix.as_str()..);
    let below = from_prefix.take_while(|(other, _)| other.starts_with(&prefix));
    below.map(|(_, counts)| *counts).collect()
}

fn add_each(name: &str, counts: OutcomeCounts, results: &mut Results) {
    for (outcome, count) in [
        (TestOutcome::Passed, counts.passed),
        (TestOutcome::Failed, counts.failed),
        (TestOutcome::Skipped, counts.skipped),
    ] {
        for _ in 0..count {
            results.add(name, outcome);
        }
    }
}
