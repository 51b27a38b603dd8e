//! The crates that a wrapper does not keep apart in a shared build folder. Cargo is made to forget
//! that it has built those, as it may have done so from another checkout.

use super::{build_records, tree_packages};
use crate::ecosystem::check_run::CheckRun;
use crate::ecosystem::manifest;
use crate::sys::process::Launch;
use serde_json::Value;
use std::collections::HashSet;

/// Cargo gives such a library the same file name in every checkout.
const UNHASHED_KINDS: &[&str] = &["cdylib", "dylib"];

pub fn forget_builds(run: &CheckRun, launch: &Launch) {
    let Some(metadata) = build_records::metadata(run, launch) else {
        return;
    };
    let names = package_names(run, &metadata);
    if !names.is_empty() {
        for record in build_records::find(run, &metadata, &names, "dep-*") {
            build_records::forget(&record);
        }
    }
}

/// The wrapper is only for members of the workspace, and Clippy puts its own in its place.
fn package_names(run: &CheckRun, metadata: &Value) -> HashSet<String> {
    let is_clippy = run.words().any(|word| word == "clippy");
    let is_kept_apart = |name: &String| {
        let mut members = metadata["packages"].as_array().into_iter().flatten();
        members
            .find(|it| it["name"] == *name)
            .is_some_and(|member| {
                let targets = member["targets"].as_array().into_iter().flatten();
                let mut kinds =
                    targets.flat_map(|target| manifest::strings(&target["crate_types"]));
                !is_clippy && !kinds.any(|kind| UNHASHED_KINDS.contains(&kind))
            })
    };
    tree_packages::packages(run)
        .into_iter()
        .map(|(name, _folder)| name)
        .filter(|name| !is_kept_apart(name))
        .collect()
}
