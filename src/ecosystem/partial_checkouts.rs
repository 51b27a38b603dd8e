//! What toolchains need in a checkout of only some files, and what may stay there between runs.

use super::toolchain::{Names, Toolchain};
use super::toolchains;
use crate::model::build_unit::BuildUnit;
use crate::model::error::Result;
use crate::model::receipt::command_line;
use crate::sys::git::{BString, ByteSlice, Repo, TreeEntry};

/// The files, each with its text, that toolchains need in place of some that `files` lack.
pub fn placeholders(repo: &Repo, files: &[TreeEntry]) -> Result<Vec<(BString, &'static str)>> {
    let mut found = Vec::new();
    for toolchain in toolchains::all() {
        found.extend(toolchain.placeholders(repo, files)?);
    }
    Ok(found)
}

/// Whether the file at `path` has a say in which packages are installed.
pub fn is_install_file(path: &[u8]) -> bool {
    has_name(path, |toolchain| toolchain.install_files())
}

/// Whether a change to the file at `path` can leave the output of an earlier build lying about.
pub fn is_build_setting(path: &[u8]) -> bool {
    has_name(path, |toolchain| toolchain.build_settings())
}

fn has_name(path: &[u8], names: fn(&dyn Toolchain) -> Names) -> bool {
    let name = path.rsplit_str("/").next().unwrap_or_default();
    toolchains::names(names).any(|pattern| match pattern.split_once('*') {
        Some((start, end)) => name.starts_with(start.as_bytes()) && name.ends_with(end.as_bytes()),
        None => name == pattern.as_bytes(),
    })
}

/// The name of the folders that `setup` fills, if what it puts there follows from `install_files`
/// alone.
pub fn plain_install_folder(
    repo: &Repo,
    setup: &[String],
    install_files: &[TreeEntry],
) -> Result<Option<&'static str>> {
    let line = command_line(setup);
    if line.contains([';', '&', '|', '\n', '$', '`', '<', '>']) {
        return Ok(None);
    }
    let words = shell_words::split(&line).unwrap_or_default();
    for toolchain in toolchains::all() {
        if let Some(folder) = toolchain.plain_install_folder(repo, &words, install_files)? {
            return Ok(Some(folder));
        }
    }
    Ok(None)
}

/// Globs, from a check's root, of the caches that a toolchain checks against the sources each time.
pub fn shared_caches() -> impl Iterator<Item = &'static str> {
    toolchains::names(|toolchain| toolchain.shared_caches())
}

/// Globs of what tests write among the installed packages, from the folder of those.
pub fn caches_among_packages() -> impl Iterator<Item = &'static str> {
    toolchains::names(|toolchain| toolchain.caches_among_packages())
}

pub fn build_units(repo: &Repo, files: &[TreeEntry]) -> Result<Vec<BuildUnit>> {
    let mut units = Vec::new();
    for toolchain in toolchains::all() {
        units.extend(toolchain.build_units(repo, files)?);
    }
    Ok(units)
}

/// The names of the folders that hold installed packages.
pub fn install_folders() -> impl Iterator<Item = &'static str> {
    toolchains::names(|toolchain| toolchain.install_folders())
}
