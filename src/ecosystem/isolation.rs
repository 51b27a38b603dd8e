//! The environment of a fresh checkout: enough for toolchains to work, and nothing that leads to
//! the original.

use super::check_run::{CheckRun, is_named_in};
use super::{listing, toolchains};
use crate::model::error::OrLog;
use crate::model::receipt::Definition;
use crate::sys::git::ByteSlice;
use crate::sys::platform::path_from;
use crate::sys::process::{Launch, Variables};
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

/// Our own environment, reduced, for a checkout at `root`. `passed` names the check's own
/// variables.
pub fn isolated_variables(passed: &[String], original: Option<&Path>, root: &Path) -> Variables {
    let mut variables = Variables::new();
    for (name, mut value) in env::vars_os().filter(|(name, _)| is_kept(name, passed)) {
        if let Some(original) = original
            && is_passed(&name, passed)
            && name != "PATH"
        {
            value = relocate(&value, original, root);
        }

        // A home folder that is itself the repository cannot be done without.
        if name == "HOME" {
            variables.insert(name, value);
        } else if let Some(value) = without_paths_to_original(value, original) {
            variables.insert(name, value);
        }
    }
    variables
}

fn is_passed(name: &OsStr, passed: &[String]) -> bool {
    passed.iter().any(|passed| name == passed.as_str())
}

fn is_kept(name: &OsStr, passed: &[String]) -> bool {
    let upper = name.to_string_lossy().to_ascii_uppercase();
    let is_wanted = toolchains::names(|toolchain| toolchain.kept_variables()).any(|it| it == upper)
        || upper.starts_with("LC_")
        || is_passed(name, passed);
    is_wanted && !names_build_dir(&upper)
}

fn names_build_dir(name: &str) -> bool {
    toolchains::names(|toolchain| toolchain.build_dir_variables()).any(|it| it == name)
}

/// Takes `value` as a list like PATH. Nothing if all of its entries lead to the original.
fn without_paths_to_original(value: OsString, original: Option<&Path>) -> Option<OsString> {
    let (dropped, kept): (Vec<PathBuf>, Vec<PathBuf>) =
        env::split_paths(&value).partition(|entry| leads_to_original(entry, original));
    if dropped.is_empty() {
        return Some(value);
    }
    let rest = env::join_paths(kept).or_log("join a list of paths")?;
    if rest.is_empty() { None } else { Some(rest) }
}

fn leads_to_original(entry: &Path, original: Option<&Path>) -> bool {
    if !entry.is_absolute() {
        return false;
    }
    let is_inside = |folder: &Path| {
        entry.starts_with(folder)
            || listing::real_path(entry).is_some_and(|it| it.starts_with(folder))
    };
    original.is_some_and(is_inside) || entry.ancestors().any(is_environment)
}

/// Whether `folder` holds installed packages that may lead to the original, as a virtualenv does.
pub fn is_environment(folder: &Path) -> bool {
    toolchains::all().any(|toolchain| toolchain.is_environment(folder))
}

/// `value`, with each path into the original turned into the same path into the checkout.
pub fn relocate(value: &OsStr, original: &Path, checkout: &Path) -> OsString {
    let original = original.as_os_str().as_encoded_bytes();
    let checkout = checkout.as_os_str().as_encoded_bytes();

    let mut rest = value.as_encoded_bytes();
    let mut relocated = Vec::new();
    while let Some((before, after)) = rest.split_once_str(original) {
        let ends_there = after.first().is_none_or(|next| b"/:?; ".contains(next));
        relocated.extend_from_slice(before);
        relocated.extend_from_slice(if ends_there { checkout } else { original });
        rest = after;
    }
    relocated.extend_from_slice(rest);
    path_from(&relocated).into()
}

/// Our own variables that a fresh checkout does not get, less those that no test could depend on.
pub fn dropped_variables(passed: &[String]) -> Variables {
    env::vars_os()
        .filter(|(name, _)| !is_kept(name, passed) && could_matter(&name.to_string_lossy(), passed))
        .collect()
}

/// Whether a log may name this variable though no test reads it.
pub fn is_advertised(name: &str) -> bool {
    toolchains::names(|toolchain| toolchain.advertised_variables()).any(|it| it == name)
}

fn could_matter(name: &str, passed: &[String]) -> bool {
    let is_set_by_check = is_named_in(passed, name);
    let is_incidental = name.starts_with("GIT_")
        || toolchains::names(|toolchain| toolchain.incidental_variables()).any(|it| it == name);
    !is_set_by_check && !is_incidental && !names_build_dir(name)
}

/// Overrides the build directories that a config file, the user's or the tree's, shares.
pub fn private_build_dirs(variables: &Variables, root: &Path, scratch: &Path) -> Variables {
    toolchains::all()
        .flat_map(|toolchain| toolchain.private_build_dirs(variables, root, scratch))
        .collect()
}

/// Whether fresh checkouts of trees that differ only in the `changed` files should have the same path, one after another.
pub fn may_share_path(definition: &Definition, changed: &[&str]) -> bool {
    toolchains::all().any(|toolchain| toolchain.gains_from_same_path(definition, changed))
}

/// For an experiment, whose tests are expected to fail: keeps their runner from waiting for what they have left open.
pub fn end_after_failures(run: &CheckRun, launch: &mut Launch, folder: &Path) {
    for toolchain in toolchains::all() {
        toolchain.end_after_failures(run, launch, folder);
    }
}

/// Points `launch` at new environments in `scratch`, such as a virtualenv, for the check's `setup`
/// to fill. Gives the commands that make them.
pub fn plan_environments(
    definition: &Definition,
    launch: &mut Launch,
    scratch: &Path,
) -> Vec<Vec<String>> {
    let mut commands = Vec::new();
    for toolchain in toolchains::all() {
        commands.extend(toolchain.plan_environment(definition, launch, scratch));
    }
    commands
}
