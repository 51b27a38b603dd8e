//! Whether the tests that failed in one run also ran in another. A pass that skips them, or lacks
//! them, says nothing of that failure.

use super::one_run::has_crashed;
use crate::model::receipt::{
    Ending, NameDigests, Receipt, Signed, TestOutcome, Tests, is_fixture, name_digest, steady_name,
};
use std::borrow::Cow;
use std::collections::HashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reran {
    Yes,
    /// The two runs had different tests, and neither receipt says which.
    Perhaps,
    No,
}

/// The counts of a run in which tests failed, died or could not be loaded. Nothing for a failure
/// that no test had a part in, which any pass meets.
pub fn failed_tests(receipt: &Receipt) -> Option<Cow<'_, Tests>> {
    match &receipt.tests {
        Some(tests) if tests.failed + tests.build_errors > 0 => Some(Cow::Borrowed(tests)),
        tests => {
            let gave_up = tests.as_ref().is_some_and(|tests| tests.unfinished)
                && matches!(receipt.ending(), Ending::Exited(1..=125));
            if gave_up || has_crashed(receipt) {
                Some(Cow::Owned(tests.clone().unwrap_or_default()))
            } else {
                None
            }
        }
    }
}

/// What the two receipts say.
pub fn reran(run: &Signed, failure: &Signed) -> Reran {
    let Some(failed) = failed_tests(&failure.receipt) else {
        return Reran::Yes;
    };
    match (run.receipt.answers.get(&failure.id()), &run.receipt.tests) {
        (Some(true), _) => Reran::Yes,
        (Some(false), _) => Reran::No,
        (None, Some(tests)) => by_digests_or_counts(tests, &failed),
        (None, None) => by_digests_or_counts(&Tests::default(), &failed),
    }
}

/// What a run that has just ended says of an earlier failure. It alone has its `outcomes`.
pub fn answer(tests: &Tests, outcomes: Option<&[(String, TestOutcome)]>, failed: &Tests) -> bool {
    if skips_unnamed_failure(tests, failed) {
        return false;
    }
    if is_only_of_building(failed) {
        return true;
    }
    match outcomes.and_then(|outcomes| by_names(outcomes, failed)) {
        Some(has_run_named) => {
            has_run_named && (names_its_tests(failed) || by_counts(tests, failed))
        }
        None => by_digests_or_counts(tests, failed) == Reran::Yes,
    }
}

fn is_only_of_building(failed: &Tests) -> bool {
    failed.failed == 0 && failed.build_errors > 0
}

/// A subtest has no name to look up, and mostly neither has a file that did not load. Most runners
/// go on after such a file, and then a pass that has it must run more tests.
fn skips_unnamed_failure(tests: &Tests, failed: &Tests) -> bool {
    let has_only_skipped_more =
        failed.ran() > 0 && tests.ran() <= failed.ran() && tests.skipped > failed.skipped;
    let skips_file = tests
        .name_digests
        .as_ref()
        .is_some_and(|ours| !ours.skipped.is_disjoint(&failed.unloaded))
        || has_only_skipped_more;
    (failed.build_errors > 0 && skips_file)
        || (failed.failed > 0 && tests.subtests_run < failed.subtests_run)
}

/// A crash or a failed fixture does not say which tests it concerns.
fn names_its_tests(failed: &Tests) -> bool {
    failed.failed > 0 && failed.failed_fixtures() == 0
}

/// No more were skipped, and no fewer were run.
fn by_counts(tests: &Tests, failed: &Tests) -> bool {
    tests.skipped <= failed.skipped
        && tests.ran().saturating_add(failed.failed_fixtures()) >= failed.ran()
}

/// Whether `tests` may have skipped a test that failed in `failed`. They need not be of one tree.
pub fn may_skip_failures(tests: &Tests, failed: &Tests) -> bool {
    match (&tests.name_digests, &failed.name_digests) {
        _ if skips_unnamed_failure(tests, failed) => true,
        _ if is_only_of_building(failed) => false,
        _ if !names_its_tests(failed) => tests.skipped > failed.skipped,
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
    match (&tests.name_digests, &failed.name_digests) {
        _ if is_only_of_building(failed) => Reran::Yes,
        (Some(ours), Some(theirs)) if ours.all == theirs.all => Reran::Yes,
        (Some(_), Some(theirs)) if !theirs.failed.is_empty() => Reran::Perhaps,
        _ if by_counts(tests, failed) => Reran::Yes,
        _ => Reran::No,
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
        .filter(|name| !is_fixture(name))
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
