//! The crates that a wrapper does not keep apart in a shared build folder. Cargo is made to forget
//! that it has built those, as it may have done so from another checkout.

use super::tree_packages;
use crate::ecosystem::check_run::CheckRun;
use crate::ecosystem::{listing, manifest};
use crate::model::error::OrLog;
use crate::sys::process::Launch;
use serde_json::Value;
use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

/// Cargo gives such a library the same file name in every checkout.
const UNHASHED_KINDS: &[&str] = &["cdylib", "dylib"];

const MAX_METADATA_BYTES: usize = 32 << 20;

pub fn forget_builds(run: &CheckRun, launch: &Launch) {
    let Some(metadata) = metadata(run, launch) else {
        return;
    };
    let names = package_names(run, &metadata);
    let is_one_of_them = |record: &PathBuf| {
        let folder = record.parent().and_then(|it| it.file_name());
        let name = folder.and_then(|it| it.to_str()?.rsplit_once('-'));
        name.is_some_and(|(name, _hash)| names.contains(name))
    };
    if names.is_empty() {
        return;
    }

    let named = run
        .words()
        .filter_map(|word| word.strip_prefix("CARGO_TARGET_DIR="));
    let options = run
        .invocations
        .iter()
        .flat_map(|it| it.option_values("--target-dir", "--target-dir"));
    let usual = ["target_directory", "build_directory"]
        .into_iter()
        .filter_map(|key| metadata[key].as_str());
    for folder in HashSet::<&str>::from_iter(named.chain(options).chain(usual)) {
        // The second has the name of a target platform in it.
        for records in ["*/.fingerprint/*/dep-*", "*/*/.fingerprint/*/dep-*"] {
            let found = listing::matching(&run.directory.join(folder), records);
            for record in found.into_iter().filter(is_one_of_them) {
                fs::remove_file(record).or_log("have Cargo forget a build");
            }
        }
    }
}

fn metadata(run: &CheckRun, launch: &Launch) -> Option<Value> {
    if !run.may_start_any(&["cargo", "maturin"]) {
        return None;
    }
    let command = [
        "cargo",
        "metadata",
        "--no-deps",
        "--offline",
        "--format-version=1",
    ];
    let (_, output) = launch.ask_for_up_to(MAX_METADATA_BYTES, &command.map(str::to_owned));
    let line = output.lines().find(|line| line.starts_with('{'))?;
    serde_json::from_str(line).or_log("read Cargo's metadata")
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
