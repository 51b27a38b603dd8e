//! Whether the tests that failed in one run also ran in another. A pass that skips them, or lacks
//! them, says nothing of that failure.

use crate::model::receipt::{NameDigests, Signed, TestOutcome, Tests, name_digest, steady_name};
use std::collections::HashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reran {
    Yes,
    /// The two runs had different tests, and neither receipt says which.
    Perhaps,
    No,
}

/// What the two receipts say. A failure in which no test failed is met by any pass.
pub fn reran(run: &Signed, failure: &Signed) -> Reran {
    let Some(failed) = failure
        .receipt
        .tests
        .as_ref()
        .filter(|tests| tests.failed > 0)
    else {
        return Reran::Yes;
    };
    match (run.receipt.answers.get(&failure.id()), &run.receipt.tests) {
        (Some(true), _) => Reran::Yes,
        (Some(false), _) | (None, None) => Reran::No,
        (None, Some(tests)) => by_digests_or_counts(tests, failed),
    }
}

/// What a run that has just ended says of an earlier failure. It alone has its `outcomes`.
pub fn answer(tests: &Tests, outcomes: Option<&[(String, TestOutcome)]>, failed: &Tests) -> bool {
    let by_name = outcomes.and_then(|outcomes| by_names(outcomes, failed));
    by_name.unwrap_or_else(|| by_digests_or_counts(tests, failed) == Reran::Yes)
}

/// Whether `tests` may have skipped a test that failed in `failed`. They need not be of one tree.
pub fn may_skip_failures(tests: &Tests, failed: &Tests) -> bool {
    match (&tests.name_digests, &failed.name_digests) {
        (Some(ours), Some(theirs)) if ours.lists_every_skip() && theirs.lists_every_failure() => {
            theirs.failed.keys().any(|name| ours.skipped.contains(name))
        }
        (Some(ours), Some(theirs)) if ours.lists_every_skip() => {
            !ours.skipped.is_subset(&theirs.skipped)
        }
        _ => tests.skipped > failed.skipped,
    }
}

fn by_digests_or_counts(tests: &Tests, failed: &Tests) -> Reran {
    if may_skip_failures(tests, failed) {
        return Reran::No;
    }
    let (Some(ours), Some(theirs)) = (&tests.name_digests, &failed.name_digests) else {
        return if tests.ran() >= failed.ran() {
            Reran::Yes
        } else {
            Reran::No
        };
    };
    // A runner that stops at a failure has seen only the first of the tests.
    let went_further = !failed.ran_to_end && tests.total() > failed.total();
    if ours.all == theirs.all || went_further {
        Reran::Yes
    } else {
        Reran::Perhaps
    }
}

/// Nothing if the failure does not name its tests in a way that can be looked up.
fn by_names(outcomes: &[(String, TestOutcome)], failed: &Tests) -> Option<bool> {
    match &failed.name_digests {
        Some(theirs) if theirs.lists_every_failure() => Some(has_run_all(outcomes, theirs)),
        _ if failed.names_every_failure() => has_run_listed(outcomes, &failed.failing),
        _ => None,
    }
}

/// Where several tests have the name of one that failed, all of them must have run.
fn has_run_all(outcomes: &[(String, TestOutcome)], failure: &NameDigests) -> bool {
    let mut ran: HashMap<String, usize> = HashMap::new();
    for (name, outcome) in outcomes {
        let digest = name_digest(name);
        if failure.failed.contains_key(&digest) {
            if *outcome == TestOutcome::Skipped {
                return false;
            }
            *ran.entry(digest).or_default() += 1;
        }
    }
    failure
        .failed
        .iter()
        .all(|(digest, namesakes)| ran.get(digest) >= Some(namesakes))
}

/// The names in `failing` may be cut short, or have their package before them, so one that is not
/// found decides nothing.
fn has_run_listed(outcomes: &[(String, TestOutcome)], failing: &[String]) -> Option<bool> {
    let mut has_run = HashMap::new();
    for (name, outcome) in outcomes {
        *has_run.entry(steady_name(name)).or_insert(true) &= *outcome != TestOutcome::Skipped;
    }
    let found: Vec<Option<bool>> = failing
        .iter()
        .map(|name| has_run.get(&steady_name(name)).copied())
        .collect();
    if found.contains(&Some(false)) {
        Some(false)
    } else if found.contains(&None) {
        None
    } else {
        Some(true)
    }
}
