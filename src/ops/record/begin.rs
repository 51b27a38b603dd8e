//! The start of a run: its ledger entry, and the earlier runs that it follows.

use crate::model::error::{Error, OrLog, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::{Definition, Digest, MAX_LINE_BYTES, Receipt, Signed};
use crate::model::verdict::{Rules, judge_run};
use crate::ops::context::Context;
use crate::storage::receipts::Writer;
use std::collections::HashSet;

/// How many earlier receipts `after` names. It reaches the rest through those.
const MAX_AFTER: usize = 16;

/// Notes the start in the ledger. From here on, Ctrl-C ends the command and still leaves a receipt.
pub fn begin(context: &Context, draft: &mut Receipt, own_key: &str) -> Result<Digest> {
    let own_words = serde_json::to_vec(&(
        &draft.definition,
        &draft.claim,
        &draft.limitations,
        &draft.task,
        &draft.actor,
    ));
    if own_words.is_ok_and(|bytes| bytes.len() > MAX_LINE_BYTES / 4) {
        return Err(Error::usage(
            "the command and its description are too long for a receipt, so nothing was run",
            "put the command in a script",
        ));
    }
    let repo = &context.repo;
    context.cancellation.catch_signals();
    if let Some((tree, definition)) = draft.workspace_before.get().zip(draft.definition.as_ref()) {
        draft.after = known_runs(context, tree, definition, own_key);
    }
    Ok(*draft.ledger.insert(Writer::lock(repo)?.begin(draft)?))
}

/// The receipts that a new run follows. Where there are too many, those come first that it can reach in no other way.
fn known_runs(
    context: &Context,
    tree: ObjectId,
    definition: &Definition,
    own_key: &str,
) -> Vec<Digest> {
    let filed = context.store().and_then(|store| store.filed_under(tree));
    let Some(filed) = filed.or_log("read the earlier runs") else {
        return Vec::new();
    };
    let mut known: Vec<&Signed> = filed
        .iter()
        .filter(|signed| signed.receipt.executed() == Some(definition))
        .collect();
    if known.len() > MAX_AFTER {
        let own = known.iter().filter(|signed| signed.line.key == own_key);
        let reached: HashSet<Digest> = own
            .flat_map(|signed| signed.receipt.after.iter().copied())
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
