//! Says why no run counts for a check on a tree.

use crate::ecosystem::change_parts;
use crate::model::error::{OrLog, Result};
use crate::model::ids::ObjectId;
use crate::model::policy::Check;
use crate::model::receipt::{Kind, needs_newer_version};
use crate::model::text;
use crate::model::verdict::{Code, Reason, Standing};
use crate::storage::ledger::Ledger;
use crate::storage::receipts::Store;
use crate::sys::git::Repo;
use crate::trust::Trust;
use crate::worktree::evidence_key;

/// How far back the ledger is searched for this clone's last run of a check.
const LAST_RUN_HORIZON: usize = 200;

/// With more changed files than this, running the check again is no surprise.
const MAX_PROSE_FILES: usize = 5;

pub fn why_nothing_counts(
    repo: &Repo,
    store: &Store,
    trust: &Trust,
    tree: ObjectId,
    check: &Check,
) -> Result<Reason> {
    let key = evidence_key(repo, tree, &check.definition)?;
    let (on_tree, on_inputs) = (store.covering(tree)?, store.runs(key)?);
    for signed in on_tree.iter().chain(on_inputs.iter()) {
        if signed.receipt.check.as_deref() != Some(&check.name)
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
    if let Some(difference) = since_last_run(repo, key.tree, check) {
        detail += &format!("; {difference}");
    }
    Ok(Code::NoReceipt.because(detail))
}

/// What keeps this clone's last run of `check` from counting.
fn since_last_run(repo: &Repo, tree: ObjectId, check: &Check) -> Option<String> {
    let mut latest = Ledger::of(repo).latest_receipts(LAST_RUN_HORIZON);
    let last = latest.find(|signed| {
        signed.receipt.kind == Kind::Run && signed.receipt.check.as_deref() == Some(&check.name)
    })?;
    let changes = repo
        .diff(last.receipt.covered_tree().get()?, tree)
        .or_log("compare with the last run")?;
    let names: Vec<String> = changes
        .iter()
        .map(|change| text::path_name(&change.path))
        .collect();
    let id = last.id().short();
    let is_only_prose = changes.len() <= MAX_PROSE_FILES
        && changes
            .iter()
            .all(|change| change_parts::is_documentation(&change.path));
    let hint = if is_only_prose && check.definition.inputs.is_empty() && !check.definition.history {
        " (if the check reads no such file, `inputs` can leave it out)"
    } else {
        ""
    };
    Some(if names.is_empty() && last.receipt.countersigns.is_some() {
        format!("run {id} had these inputs, but it is countersigned, and so does not carry")
    } else if names.is_empty() {
        format!("the last run here ({id}) was under another definition, and did not pass")
    } else {
        format!(
            "changed since the last run here ({id}): {}{hint}",
            text::list(&names)
        )
    })
}
