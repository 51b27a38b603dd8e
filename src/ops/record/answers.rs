//! Has a run say which earlier failures it answers. Only it knows the names of the tests that it ran.

use crate::model::receipt::{EarlierFailure, Ending, Receipt};
use crate::model::verdict::test_by_test;
use crate::storage::evidence::Bundle;
use std::mem;

pub fn record_answers(receipt: &mut Receipt, bundle: &Bundle, failures: &[EarlierFailure]) {
    if failures.is_empty() {
        return;
    }
    let outcomes = receipt.tests.as_ref().and_then(|_| bundle.outcomes());
    let tests = receipt.tests.clone().unwrap_or_default();
    for failure in failures {
        let is_answered = test_by_test::answer(&tests, outcomes.as_deref(), &failure.tests);
        receipt.answers.insert(failure.id, is_answered);
    }

    if receipt.answers.values().any(|is_answered| !is_answered) {
        keep_from_first_release(receipt);
    }
}

/// That release takes a pass for the answer to every failure that it follows, even through others.
fn keep_from_first_release(receipt: &mut Receipt) {
    receipt.also_after = mem::take(&mut receipt.after);
    // A replay follows its original whatever it says, so there it must not be read at all.
    let replays_a_failure = receipt
        .replay_of
        .is_some_and(|original| receipt.answers.contains_key(&original));
    if replays_a_failure && shows_no_failure(receipt) {
        receipt.critical.push("answers".to_owned());
    }
}

fn shows_no_failure(receipt: &Receipt) -> bool {
    receipt.ending() == Ending::Exited(0)
        && receipt
            .tests
            .as_ref()
            .is_none_or(|tests| tests.failed + tests.build_errors == 0)
        && receipt
            .observations
            .iter()
            .all(|observation| observation.held != Some(false))
}
