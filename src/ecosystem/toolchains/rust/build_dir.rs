//! Cargo's build folder, where several checkouts share one.
//!
//! Cargo gives a crate the same place there whichever checkout it is from, and takes it for built
//! if its sources are older than that build. So one worktree can run another's tests.

use super::detect::MANIFEST;
use super::unseparated;
use crate::ecosystem::check_run::CheckRun;
use crate::ecosystem::invocation::Invocation;
use crate::ecosystem::manifest;
use crate::ecosystem::toolchain::Names;
use crate::model::error::{During, OrLog, Result};
use crate::sys::process::{Launch, Variables};
use crate::sys::{files, platform};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

pub const VARIABLES: Names = &[
    "CARGO_TARGET_DIR",
    "CARGO_BUILD_TARGET_DIR",
    "CARGO_BUILD_BUILD_DIR",
];
/// sccache goes by the name to tell which compiler it is given.
const WRAPPER_FILE: &str = "receipts/cache/rustc";
/// sccache asks the wrapper for its version as if it were the compiler itself.
const WRAPPER_START: &str = "#!/bin/sh\ncase $1 in -* | +*) exec rustc \"$@\" ;; esac\n";
const WORKSPACE_WRAPPER: &str = "RUSTC_WORKSPACE_WRAPPER";

/// For a fresh checkout: variables that move into `scratch` what a config file shares.
pub fn private(variables: &Variables, root: &Path, scratch: &Path) -> Variables {
    let config = config_text(variables, root);
    let mut overrides = Variables::new();
    if config.contains("target-dir") {
        overrides.insert("CARGO_TARGET_DIR".into(), scratch.join("build").into());
    }
    if config.contains("build-dir") {
        overrides.insert("CARGO_BUILD_BUILD_DIR".into(), scratch.join("build").into());
    }
    overrides
}

/// For a run in the workspace: keeps its crates apart from those of other checkouts.
pub fn keep_apart(run: &CheckRun, launch: &mut Launch) {
    let config = config_text(&launch.variables, &run.directory);
    let is_set = |name: &&str| !launch.variable(name).is_empty();
    let path = run.repo.git_dir().join(WRAPPER_FILE);
    let is_shared = VARIABLES.iter().any(is_set)
        || config.contains("target-dir")
        || config.contains("build-dir")
        || run.folders_up().any(|it| it.join("target").is_symlink())
        || run.invocations.iter().any(names_build_folder);
    // Another worktree may build into this one's folder, and nothing here would show that. What it
    // built stays when it is removed, so a wrapper that was needed once is kept.
    let may_be_shared = is_shared || run.repo.has_linked_worktrees() || path.exists();
    // Where the command itself runs git-receipt, the wrapper would come to call itself.
    if !may_be_shared || is_kept_apart(launch) {
        return;
    }

    if is_shared || has_worktree_that_builds_elsewhere(run) {
        unseparated::forget_builds(run, launch);
    }
    let written = write_wrapper(&path, &their_wrapper(launch, &run.directory));
    if written.or_log("write a wrapper for rustc").is_some() {
        launch
            .variables
            .insert(WORKSPACE_WRAPPER.into(), path.into());
    }
}

pub fn is_kept_apart(launch: &Launch) -> bool {
    launch.variable(WORKSPACE_WRAPPER).ends_with(WRAPPER_FILE)
}

/// Ours takes its place, so ours must call it.
fn their_wrapper(launch: &Launch, directory: &Path) -> String {
    let in_variables = [WORKSPACE_WRAPPER, "CARGO_BUILD_RUSTC_WORKSPACE_WRAPPER"]
        .into_iter()
        .find(|name| launch.variables.contains_key(OsStr::new(name)));
    if let Some(name) = in_variables {
        return launch.variable(name).into_owned();
    }
    let named_in = |(file, text): (PathBuf, String)| {
        // Cargo itself will say what is wrong with one that does not parse.
        let config = manifest::toml(&text).ok()?;
        let program = config["build"]["rustc-workspace-wrapper"].as_str()?;
        // A path starts at the folder that holds `.cargo`, and a bare name is found on PATH.
        Some(match file.ancestors().nth(2) {
            Some(base) if program.contains('/') => base.join(program).display().to_string(),
            _ => program.to_owned(),
        })
    };
    let mut configs = config_files(&launch.variables, directory).into_iter();
    configs.find_map(named_in).unwrap_or_default()
}

fn has_worktree_that_builds_elsewhere(run: &CheckRun) -> bool {
    if !run.is_below_any(&[MANIFEST]) {
        return false;
    }
    let roots = run.repo.worktree_roots().or_log("list the worktrees");
    roots.into_iter().flatten().any(|root| {
        let folder = root.join(&run.definition.directory);
        let target = folder.join("target");
        root != run.root
            && folder.join(MANIFEST).exists()
            && (target.is_symlink() || !target.exists())
    })
}

fn names_build_folder(invocation: &Invocation) -> bool {
    let names_it =
        |word: &String| word.starts_with("--target-dir") || word.starts_with("CARGO_TARGET_DIR=");
    invocation.words.iter().any(names_it)
}

/// The wrapper only calls rustc, through the user's own wrapper if there is one. Cargo makes its
/// path part of the names of a workspace's own crates, and goes on sharing their dependencies.
fn write_wrapper(path: &Path, theirs: &str) -> Result<()> {
    let script = match theirs {
        "" => format!("{WRAPPER_START}exec \"$@\"\n"),
        _ => format!(
            "{WRAPPER_START}exec {} \"$@\"\n",
            shell_words::quote(theirs)
        ),
    };
    // A new date would have Cargo ask the compiler about itself again.
    if files::read(path)?.as_deref() != Some(script.as_bytes()) {
        files::replace(path, script.as_bytes())?;
    }
    platform::set_mode(path, 0o755).during("make the wrapper executable")
}

/// Every config file that Cargo reads when it runs in `root`, joined.
pub fn config_text(variables: &Variables, root: &Path) -> String {
    let files = config_files(variables, root).into_iter();
    files.map(|(_, text)| text).collect()
}

/// Those files with their texts. An earlier one overrides a later one.
fn config_files(variables: &Variables, root: &Path) -> Vec<(PathBuf, String)> {
    let in_ancestors = root.ancestors().map(|folder| folder.join(".cargo"));
    in_ancestors
        .chain(cargo_home(variables))
        .flat_map(|folder| ["config", "config.toml"].map(|name| folder.join(name)))
        .filter_map(|file| manifest::read(&file).map(|text| (file, text)))
        .collect()
}

fn cargo_home(variables: &Variables) -> Option<PathBuf> {
    if let Some(folder) = variables.get(OsStr::new("CARGO_HOME")) {
        return Some(folder.into());
    }
    Some(Path::new(variables.get(OsStr::new("HOME"))?).join(".cargo"))
}
