//! Cargo's build folder, where several checkouts share one.
//!
//! Cargo gives a crate the same place there whichever checkout it is from, and takes it for built
//! if its sources are older than that build. So one worktree can run another's tests.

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
const WORKSPACE_WRAPPER: &str = "RUSTC_WORKSPACE_WRAPPER";
const WRAPPER_VARIABLES: Names = &[
    WORKSPACE_WRAPPER,
    "RUSTC_WRAPPER",
    "CARGO_BUILD_RUSTC_WRAPPER",
    "CARGO_BUILD_RUSTC_WORKSPACE_WRAPPER",
];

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
    let may_be_shared = VARIABLES.iter().any(is_set)
        || config.contains("target-dir")
        || config.contains("build-dir")
        || run.folders_up().any(|it| it.join("target").is_symlink())
        || run.invocations.iter().any(names_build_folder);
    if !may_be_shared {
        return;
    }

    let cache = run.repo.git_dir().join("receipts/cache");
    if WRAPPER_VARIABLES.iter().any(is_set) || config.contains("-wrapper") {
        // sccache and its like may not work through a second wrapper. Intermediate files get a
        // folder of their own instead, and what is built still lands in the shared one.
        let folder = cache.join("cargo-build");
        launch
            .variables
            .insert("CARGO_BUILD_BUILD_DIR".into(), folder.into());
    } else if let Some(wrapper) = write_wrapper(&cache).or_log("write a wrapper for rustc") {
        launch
            .variables
            .insert(WORKSPACE_WRAPPER.into(), wrapper.into());
    }
}

fn names_build_folder(invocation: &Invocation) -> bool {
    let names_it =
        |word: &String| word.starts_with("--target-dir") || word.starts_with("CARGO_TARGET_DIR=");
    invocation.words.iter().any(names_it)
}

/// The wrapper does nothing. Cargo makes its path part of the names of a workspace's own crates,
/// and goes on sharing their dependencies.
fn write_wrapper(folder: &Path) -> Result<PathBuf> {
    let path = folder.join("rustc-wrapper");
    if !platform::is_executable(&path) {
        files::replace(&path, b"#!/bin/sh\nexec \"$@\"\n")?;
        platform::set_mode(&path, 0o755).during("make the wrapper executable")?;
    }
    Ok(path)
}

/// Every config file that Cargo reads when it runs in `root`, joined.
fn config_text(variables: &Variables, root: &Path) -> String {
    let in_ancestors = root.ancestors().map(|folder| folder.join(".cargo"));
    let mut text = String::new();
    for folder in cargo_home(variables).into_iter().chain(in_ancestors) {
        for name in ["config.toml", "config"] {
            text.extend(manifest::read(&folder.join(name)));
        }
    }
    text
}

fn cargo_home(variables: &Variables) -> Option<PathBuf> {
    if let Some(folder) = variables.get(OsStr::new("CARGO_HOME")) {
        return Some(folder.into());
    }
    Some(Path::new(variables.get(OsStr::new("HOME"))?).join(".cargo"))
}
