//! Keeps a receipt small: a long list is capped there, with the whole in its evidence.

use crate::model::receipt::{Digest, MAX_LISTED, Receipt, Snapshot};
use crate::model::repo_path::RepoPath;
use crate::model::text;
use crate::storage::evidence::{self, Bundle};
use serde::Serialize;
use serde_json::{Map, Value, json};
use std::collections::BTreeMap;
use std::mem;

const MAX_TEST_NAME_CHARS: usize = 200;

/// Paths as a receipt lists them.
pub fn names(paths: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<RepoPath> {
    paths.into_iter().map(RepoPath::new).collect()
}

/// Caps the receipt's lists, and has it sign the digest of all its evidence.
pub fn seal_evidence(receipt: &mut Receipt, bundle: &mut Bundle) {
    let mut whole_lists = Map::new();
    cap_paths(receipt, &mut whole_lists);
    cap_artifacts(receipt, &mut whole_lists);
    clip_failing_tests(receipt);
    if !whole_lists.is_empty() {
        bundle.add_json(evidence::LISTS, &whole_lists);
    }

    if receipt.snapshot == Some(Snapshot::Kept) {
        let tree = format!("{}\n", receipt.workspace_before);
        bundle
            .parts
            .insert(evidence::SNAPSHOT.to_owned(), tree.into_bytes());
    }
    receipt.evidence = if bundle.parts.is_empty() {
        None
    } else {
        Some(bundle.digest())
    };
}

fn cap_paths(receipt: &mut Receipt, whole_lists: &mut Map<String, Value>) {
    let lists = [
        ("touched", &mut receipt.touched),
        ("untracked", &mut receipt.untracked),
        ("absent", &mut receipt.absent),
        ("dirty_submodules", &mut receipt.dirty_submodules),
    ];
    for (name, list) in lists {
        cap_list(name, list, &mut receipt.totals, whole_lists);
    }
    cap_list(
        "foreign_code",
        &mut receipt.foreign_code,
        &mut receipt.totals,
        whole_lists,
    );
    receipt.untracked_entries.truncate(MAX_LISTED);
}

fn cap_list(
    name: &str,
    list: &mut Vec<impl Serialize>,
    totals: &mut BTreeMap<String, usize>,
    whole_lists: &mut Map<String, Value>,
) {
    if list.len() > MAX_LISTED {
        totals.insert(name.to_owned(), list.len());
        whole_lists.insert(name.to_owned(), json!(list));
        list.truncate(MAX_LISTED);
    }
}

fn cap_artifacts(receipt: &mut Receipt, whole_lists: &mut Map<String, Value>) {
    if receipt.artifacts.len() <= MAX_LISTED {
        return;
    }
    let all = mem::take(&mut receipt.artifacts);
    let whole_list = json!(all);
    receipt.totals.insert("artifacts".to_owned(), all.len());
    receipt.artifacts_digest = Some(Digest::of(whole_list.to_string()));
    receipt.artifacts = all.into_iter().take(MAX_LISTED).collect();
    whole_lists.insert("artifacts".to_owned(), whole_list);
}

fn clip_failing_tests(receipt: &mut Receipt) {
    let Some(tests) = &mut receipt.tests else {
        return;
    };

    for name in &mut tests.failing {
        *name = text::clip(name, MAX_TEST_NAME_CHARS);
    }
}
