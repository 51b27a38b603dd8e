//! Keeps a receipt small: a long list is capped there, with the whole in its evidence.

use crate::model::receipt::{Digest, MAX_LISTED, Receipt, Snapshot};
use crate::model::text;
use crate::storage::evidence::{self, Bundle};
use serde_json::json;

/// Caps the receipt's lists, and has it sign the digest of all its evidence.
pub fn seal_evidence(receipt: &mut Receipt, bundle: &mut Bundle) {
    let mut whole = serde_json::Map::new();
    let lists = [
        ("touched", &mut receipt.touched),
        ("untracked", &mut receipt.untracked),
        ("absent", &mut receipt.absent),
        ("dirty_submodules", &mut receipt.dirty_submodules),
        ("foreign_code", &mut receipt.foreign_code),
    ];
    for (name, list) in lists
        .into_iter()
        .filter(|(_, list)| list.len() > MAX_LISTED)
    {
        receipt.totals.insert(name.to_owned(), list.len());
        whole.insert(name.to_owned(), json!(list));
        list.truncate(MAX_LISTED);
    }
    receipt.untracked_entries.truncate(MAX_LISTED);
    if receipt.artifacts.len() > MAX_LISTED {
        let artifacts = json!(receipt.artifacts);
        receipt
            .totals
            .insert("artifacts".to_owned(), receipt.artifacts.len());
        receipt.artifacts_digest = Some(Digest::of(artifacts.to_string()));
        whole.insert("artifacts".to_owned(), artifacts);
        receipt.artifacts = std::mem::take(&mut receipt.artifacts)
            .into_iter()
            .take(MAX_LISTED)
            .collect();
    }
    if let Some(tests) = &mut receipt.tests {
        tests.failing = tests
            .failing
            .iter()
            .take(MAX_LISTED)
            .map(|name| text::clip(name, 200))
            .collect();
    }
    if !whole.is_empty() {
        bundle.add_json(evidence::LISTS, &whole);
    }
    if receipt.snapshot == Some(Snapshot::Kept) {
        bundle.parts.insert(
            evidence::SNAPSHOT.to_owned(),
            format!("{}\n", receipt.workspace_before).into_bytes(),
        );
    }
    receipt.evidence = (!bundle.parts.is_empty()).then(|| bundle.digest());
}
