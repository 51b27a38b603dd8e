//! Lists files on disk. What cannot be read is left out, and written to the debug log.

use crate::model::error::OrLog;
use crate::sys::platform::OnDisk;
use std::fs;
use std::path::{Path, PathBuf};

/// The paths below `directory` that `pattern` matches.
pub fn matching(directory: &Path, pattern: &str) -> Vec<PathBuf> {
    // To the glob crate, a final `**` means folders only.
    let files = if pattern.ends_with("**") { "/*" } else { "" };
    let directory = glob::Pattern::escape(&directory.to_string_lossy());
    let pattern = format!("{directory}/{pattern}{files}");

    let Some(paths) = glob::glob(&pattern).or_log(format_args!("expand {pattern}")) else {
        return Vec::new();
    };
    paths
        .filter_map(|path| path.or_log(format_args!("expand {pattern}")))
        .collect()
}

/// The paths of the entries of `folder`.
pub(super) fn entries(folder: &Path) -> Vec<PathBuf> {
    let name = folder.display();
    let Some(entries) = fs::read_dir(folder).or_log(format_args!("list {name}")) else {
        return Vec::new();
    };
    entries
        .filter_map(|entry| entry.or_log(format_args!("list {name}")))
        .map(|entry| entry.path())
        .collect()
}

/// `path` with its symlinks resolved, if it exists.
pub(super) fn real_path(path: &Path) -> Option<PathBuf> {
    path.canonicalize()
        .or_log(format_args!("resolve {}", path.display()))
}

/// What is on disk at `path`, without following a symlink.
pub(super) fn examine(path: &Path) -> Option<OnDisk> {
    OnDisk::at(path).or_log(format_args!("examine {}", path.display()))?
}

/// Two files that cannot be read count as the same.
pub(super) fn same_bytes(first: &Path, second: &Path) -> bool {
    let read = |path: &Path| fs::read(path).or_log(format_args!("read {}", path.display()));
    read(first) == read(second)
}
