//! The start of a run: its ledger entry, and the earlier runs that it follows.

use crate::model::error::{Error, OrLog, Result};
use crate::model::receipt::{Digest, EarlierFailure, MAX_LINE_BYTES, Receipt, Signed};
use crate::model::verdict::{EvidenceKey, Rules, judge_run, test_by_test};
use crate::ops::context::Context;
use crate::storage::receipts::{Matches, Writer};
use std::collections::HashSet;

/// How many earlier receipts `after` names. It reaches the rest through those.
const MAX_AFTER: usize = 16;
/// How many earlier failures a run says that it answers or not. For others, the digests decide.
const MAX_FAILURES: usize = 64;

/// What the user may write in a receipt. The rest of the line is left for the results.
const MAX_DESCRIPTION_BYTES: usize = MAX_LINE_BYTES / 4;

pub struct Begun {
    /// The digest of the start entry.
    pub ledger: Digest,
    pub failures: Vec<EarlierFailure>,
}

/// Notes the start in the ledger. From here on, Ctrl-C ends the command and still leaves a receipt.
pub fn begin(context: &Context, draft: &mut Receipt, own_key: &str) -> Result<Begun> {
    ensure_fits(draft)?;
    context.cancellation.catch_signals();

    let mut failures = Vec::new();
    if let Some((tree, definition)) = draft.workspace_before.get().zip(draft.definition.as_ref()) {
        let key = EvidenceKey::new(tree, definition).as_part_of(draft.whole_tree.unwrap_or(tree));
        let filed = context
            .store()
            .and_then(|store| store.runs_and_near_misses(key));
        if let Some(filed) = filed.or_log("read the earlier runs") {
            failures = known_failures(&filed, key, own_key);
            draft.after = known_runs(context, &filed, own_key);
        }
    }

    let start = Writer::lock(&context.repo)?.begin(draft)?;
    draft.ledger = Some(start);
    Ok(Begun {
        ledger: start,
        failures,
    })
}

/// Refuses a run whose receipt would turn out too long to store.
fn ensure_fits(draft: &Receipt) -> Result<()> {
    let description = serde_json::to_vec(&(
        &draft.definition,
        &draft.claim,
        &draft.limitations,
        &draft.task,
        &draft.actor,
    ));
    if description.is_ok_and(|bytes| bytes.len() > MAX_DESCRIPTION_BYTES) {
        return Err(Error::usage(
            "the command and its description are too long for a receipt, so nothing was run",
            "put the command in a script",
        ));
    }
    Ok(())
}

/// Our own come first, since anyone can file any number of others.
fn known_failures(filed: &Matches, key: EvidenceKey, own_key: &str) -> Vec<EarlierFailure> {
    let mut runs: Vec<&Signed> = filed
        .iter()
        .filter(|signed| key.matches(&signed.receipt))
        .collect();
    runs.sort_by_key(|signed| signed.line.key != own_key);
    let failure = |signed: &Signed| {
        let tests = test_by_test::failed_tests(&signed.receipt)?;
        Some(EarlierFailure {
            id: signed.id(),
            tests: tests.into_owned(),
        })
    };
    runs.into_iter()
        .filter_map(failure)
        .take(MAX_FAILURES)
        .collect()
}

/// The receipts that a new run follows. Where there are too many, it prefers those that it cannot
/// reach through another: first our own, then failures.
fn known_runs(context: &Context, filed: &Matches, own_key: &str) -> Vec<Digest> {
    let mut known: Vec<&Signed> = filed.iter().collect();
    if known.len() > MAX_AFTER {
        let own = known.iter().filter(|signed| signed.line.key == own_key);
        let reached: HashSet<Digest> = own
            .flat_map(|signed| signed.receipt.follows().copied())
            .collect();
        let rules = Rules::default();
        let now = context.now();
        known.retain(|signed| !reached.contains(&signed.id()));
        known.sort_by_cached_key(|signed| {
            (
                signed.line.key != own_key,
                judge_run(signed, &rules, now).supported(),
            )
        });
    }
    known
        .iter()
        .take(MAX_AFTER)
        .map(|signed| signed.id())
        .collect()
}
