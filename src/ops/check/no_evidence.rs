//! Says why no run counts for a check on a tree.

use crate::model::error::{OrLog, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::{Kind, needs_newer_version};
use crate::model::text;
use crate::model::verdict::{Code, Reason, Standing};
use crate::storage::ledger::Ledger;
use crate::storage::receipts::Store;
use crate::sys::git::Repo;
use crate::trust::Trust;

/// How far back the ledger is searched for this clone's last run of a check.
const LAST_RUN_HORIZON: usize = 200;

pub fn why_nothing_counts(
    repo: &Repo,
    store: &Store,
    trust: &Trust,
    tree: ObjectId,
    check: &str,
) -> Result<Reason> {
    for signed in store.covering(tree)?.iter() {
        if signed.receipt.check.as_deref() != Some(check)
            || matches!(signed.receipt.kind, Kind::Acceptance | Kind::Retraction)
        {
            continue;
        }
        if let Standing::Refused(reason) = trust.standing(signed) {
            return Ok(reason);
        }
        if let Some(what) = signed.unknown_format() {
            return Ok(Code::UnknownFormat.because(needs_newer_version("a receipt", &what)));
        }
    }
    let mut detail = "no run covers these files".to_owned();
    if let Some(difference) = since_last_run(repo, tree, check) {
        detail += &format!("; {difference}");
    }
    Ok(Code::NoReceipt.because(detail))
}

/// What keeps this clone's last run of `check` from counting.
fn since_last_run(repo: &Repo, tree: ObjectId, check: &str) -> Option<String> {
    let mut latest = Ledger::of(repo).latest_receipts(LAST_RUN_HORIZON);
    let last = latest.find(|signed| {
        signed.receipt.kind == Kind::Run && signed.receipt.check.as_deref() == Some(check)
    })?;
    let changes = repo
        .diff(last.receipt.covered_tree().get()?, tree)
        .or_log("compare with the last run")?;
    let names: Vec<String> = changes
        .iter()
        .map(|change| text::path_name(&change.path))
        .collect();
    let id = last.id().short();
    Some(if names.is_empty() {
        format!("the last run here ({id}) was under another definition, and did not pass")
    } else {
        format!(
            "changed since the last run here ({id}): {}",
            text::list(&names)
        )
    })
}
