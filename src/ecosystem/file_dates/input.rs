//! The files that a build may read, and when each was put in place.

use crate::ecosystem::{folders, sources};
use crate::sys::platform::{FileStat, FileTime};
use std::path::Path;

/// An editor that saves by renaming takes less than this, and no build fits into it.
const MAX_SAVE_MILLIS: i64 = 20;

/// A file that a build may read.
pub struct Input<'a> {
    pub path: &'a Path,
    pub stat: FileStat,
    /// When it was put in place, if that was later than its date says.
    pub arrived: Option<FileTime>,
}

/// The change time is the kernel's own, and no program can set it back. `chmod` moves it too, and
/// cannot be told from a `cp -p` that restored the file.
pub fn late_arrival(stat: FileStat) -> Option<FileTime> {
    (stat.changed_millis() - stat.modified_millis() > MAX_SAVE_MILLIS).then_some(stat.changed)
}

pub fn is_source(path: &Path) -> bool {
    sources::is_source(path.as_os_str().as_encoded_bytes())
}

pub fn is_build_file(path: &Path) -> bool {
    const NAMES: &[&str] = &[
        "*akefile",
        "Makefile.am",
        "*.mk",
        "*.make",
        "*.inc",
        "CMakeLists.txt",
        "*.cmake",
        "meson.build",
        "*.ninja",
    ];
    folders::has_name(&path.to_string_lossy(), NAMES)
}

/// What a file's name has in common with those that are generated from it: `api` of `api.proto`
/// and of `api_pb.py`.
pub fn stem(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.split(['.', '_']).next().unwrap_or_default().to_owned()
}
