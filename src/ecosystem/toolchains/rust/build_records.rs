//! The records by which Cargo knows what it has built. Without its record, a crate is built again.

use super::tree_packages;
use crate::ecosystem::check_run::CheckRun;
use crate::ecosystem::listing;
use crate::model::error::OrLog;
use crate::sys::platform::FileTime;
use crate::sys::process::Launch;
use serde_json::Value;
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

const MAX_METADATA_BYTES: usize = 32 << 20;

/// Has Cargo forget what it built of the tree's packages up to `time`, and their build scripts' runs.
pub fn forget_until(run: &CheckRun, launch: &Launch, time: FileTime) {
    let Some(metadata) = metadata(run, launch) else {
        return;
    };
    let names = tree_packages::packages(run)
        .into_iter()
        .map(|(name, _folder)| name)
        .collect();
    for pattern in ["dep-*", "run-build-script-*"] {
        for record in find(run, &metadata, &names, pattern) {
            if listing::examine(&record).is_some_and(|it| it.stat.modified <= time) {
                forget(&record);
            }
        }
    }
}

pub fn forget(record: &Path) {
    fs::remove_file(record).or_log("have Cargo forget a build");
}

/// The records named like `pattern` of the packages `names`, in every folder that `run` may build into.
pub fn find(
    run: &CheckRun,
    metadata: &Value,
    names: &HashSet<String>,
    pattern: &str,
) -> Vec<PathBuf> {
    let is_one_of_them = |record: &PathBuf| {
        let folder = record.parent().and_then(|it| it.file_name());
        let name = folder.and_then(|it| it.to_str()?.rsplit_once('-'));
        name.is_some_and(|(name, _hash)| names.contains(name))
    };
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

    let mut records = Vec::new();
    for folder in HashSet::<&str>::from_iter(named.chain(options).chain(usual)) {
        // The second has the name of a target platform in it.
        for profiles in ["*", "*/*"] {
            let pattern = format!("{profiles}/.fingerprint/*/{pattern}");
            records.extend(listing::matching(&run.directory.join(folder), &pattern));
        }
    }
    records.retain(is_one_of_them);
    records
}

pub fn metadata(run: &CheckRun, launch: &Launch) -> Option<Value> {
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
