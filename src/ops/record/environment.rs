//! What is recorded about the machine, to explain a divergence later.

use crate::ecosystem::dependencies;
use crate::model::ids::ObjectId;
use crate::model::receipt::{Digest, Environment, Job, shell_command};
use crate::model::text;
use crate::sys::git::Repo;
use crate::sys::platform;
use crate::sys::process::Launch;
use std::collections::BTreeMap;
use std::path::Path;

pub const UNAVAILABLE_TOOL: &str = "unavailable";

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
    let version = |tool: &String| {
        let (ending, output) = launch.ask(&shell_command(tool));
        let line = mask(&output)
            .lines()
            .find(|line| !line.trim().is_empty())
            .map(|line| text::clip(line.trim(), 160));
        (
            tool.clone(),
            line.filter(|_| ending.succeeded())
                .unwrap_or_else(|| UNAVAILABLE_TOOL.to_owned()),
        )
    };
    tools.iter().map(version).collect()
}

/// Lock files that are on disk and not in `tree`: another checkout resolves those dependencies afresh.
pub fn ignored_lock_files(repo: &Repo, tree: ObjectId, job: &Job) -> BTreeMap<String, Digest> {
    let directory = Path::new(&job.definition.directory);
    let paths = directory.ancestors().flat_map(|folder| {
        dependencies::lock_files().map(move |name| folder.join(name).to_string_lossy().into_owned())
    });
    let digest = |path: String| {
        let file = platform::open_regular(&repo.root().ok()?.join(&path)).ok()?;
        repo.item_at(tree, &path)
            .ok()?
            .is_none()
            .then(|| Some((path, Digest::of_reader(file).ok()?)))?
    };
    paths.filter_map(digest).collect()
}
