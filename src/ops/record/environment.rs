//! What is recorded about the machine, to explain a divergence later.

use crate::model::ids::ObjectId;
use crate::model::receipt::{Digest, Environment, Job, shell_command};
use crate::model::text;
use crate::sys::git::Repo;
use crate::sys::platform;
use crate::sys::process::Launch;
use std::collections::BTreeMap;
use std::path::Path;

pub const UNAVAILABLE_TOOL: &str = "unavailable";

const LOCK_FILES: &[&str] = &[
    "Cargo.lock",
    "package-lock.json",
    "pnpm-lock.yaml",
    "yarn.lock",
    "uv.lock",
    "poetry.lock",
    "Pipfile.lock",
    "go.sum",
    "Gemfile.lock",
    "composer.lock",
];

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
        LOCK_FILES
            .iter()
            .map(move |name| folder.join(name).to_string_lossy().into_owned())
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

/// A tool that a wrapper such as `make` could not find, so that the exit code is not the shell's 127.
pub fn missing_tool(last_lines: &[String]) -> Option<String> {
    let is_sign = |line: &&String| {
        (line.starts_with("make") && line.ends_with("Error 127"))
            || (line.starts_with("error: linker `") && line.ends_with("not found"))
            || line.ends_with(": No module named pytest")
            || line.starts_with("error: no such command: ")
            || line.starts_with("error: rustup could not choose a version")
            || line.starts_with("error: toolchain '") && line.ends_with("is not installed")
    };
    last_lines.iter().find(is_sign).cloned()
}
