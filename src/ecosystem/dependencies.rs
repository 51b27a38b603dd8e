//! What a project needs from outside: packages, the files that pin them, and tools.

use super::toolchains;
use crate::sys::process::Launch;

pub fn lock_files() -> impl Iterator<Item = &'static str> {
    toolchains::names(|toolchain| toolchain.lock_files())
}

/// Whether `folder`, a path with its slash, holds other people's packages.
pub fn is_dependency_folder(folder: &[u8]) -> bool {
    toolchains::names(|toolchain| toolchain.dependency_folders())
        .any(|name| folder.ends_with(name.as_bytes()))
}

/// For a `setup` whose packages have just been installed on this machine, so that it need not look them up again.
pub fn prefer_cached_packages(launch: &mut Launch) {
    for toolchain in toolchains::all() {
        toolchain.prefer_cached_packages(launch);
    }
}

/// The line that names a tool that a wrapper such as `make` could not find. The exit code is then
/// the wrapper's, and not the shell's 127.
pub fn missing_tool(last_lines: &[String]) -> Option<String> {
    let is_sign =
        |line: &str| toolchains::all().any(|toolchain| toolchain.says_tool_is_missing(line));
    last_lines.iter().find(|line| is_sign(line)).cloned()
}
