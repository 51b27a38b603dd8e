//! What is recorded about the machine, to explain a divergence later.

use crate::ecosystem::dependencies;
use crate::model::error::OrLog;
use crate::model::ids::ObjectId;
use crate::model::receipt::{Digest, Environment, Job, shell_command};
use crate::model::text;
use crate::sys::git::Repo;
use crate::sys::platform;
use crate::sys::process::Launch;
use std::collections::BTreeMap;
use std::path::Path;

/// Recorded in place of the version of a tool that fails.
pub const UNAVAILABLE_TOOL: &str = "unavailable";
const MAX_VERSION_CHARS: usize = 160;

pub fn this_machine() -> Environment {
    Environment {
        host: platform::host_name(),
        machine: platform::machine_id(),
        os: std::env::consts::OS.to_owned(),
        arch: std::env::consts::ARCH.to_owned(),
        ..Environment::default()
    }
}

/// The first line that each tool prints.
pub fn tool_versions(
    tools: &[String],
    launch: &Launch,
    mask: &dyn Fn(&str) -> String,
) -> BTreeMap<String, String> {
    let mut versions = BTreeMap::new();
    for tool in tools {
        let version =
            tool_version(tool, launch, mask).unwrap_or_else(|| UNAVAILABLE_TOOL.to_owned());
        versions.insert(tool.clone(), version);
    }
    versions
}

fn tool_version(tool: &str, launch: &Launch, mask: &dyn Fn(&str) -> String) -> Option<String> {
    let (finished, output) = launch.ask(&shell_command(tool));
    if !finished.succeeded() {
        return None;
    }
    let output = mask(&output);
    let line = output.lines().find(|line| !line.trim().is_empty())?;
    Some(text::clip(line.trim(), MAX_VERSION_CHARS))
}

/// Lock files that are on disk and not in `tree`. Another checkout resolves those dependencies
/// afresh.
pub fn ignored_lock_files(repo: &Repo, tree: ObjectId, job: &Job) -> BTreeMap<String, Digest> {
    let mut lock_files = BTreeMap::new();
    for folder in Path::new(&job.definition.directory).ancestors() {
        for name in dependencies::lock_files() {
            let path = folder.join(name).to_string_lossy().into_owned();
            if let Some(digest) = digest_if_ignored(repo, tree, &path) {
                lock_files.insert(path, digest);
            }
        }
    }
    lock_files
}

fn digest_if_ignored(repo: &Repo, tree: ObjectId, path: &str) -> Option<Digest> {
    let location = repo.root().ok()?.join(path);
    let file = platform::open_regular(&location).or_log("open a lock file")?;
    if repo
        .item_at(tree, path)
        .or_log("look up a lock file")?
        .is_some()
    {
        return None;
    }
    Digest::of_reader(file).or_log("read a lock file")
}
