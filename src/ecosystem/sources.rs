//! Recognises source files, the tests in them, and the markers that switch tests off.

use super::toolchain::{Names, Toolchain};
use super::{manifest, toolchains};
use crate::sys::git::ByteSlice;
use regex::bytes::Regex;
use std::path::Path;
use std::sync::LazyLock;

/// Matches once for each test that a source file defines.
pub static TEST_DEFINITION: LazyLock<Regex> =
    LazyLock::new(|| any_of(r"(?m-u)^\s*", |toolchain| toolchain.test_patterns()));

pub static SKIP_MARKER: LazyLock<Regex> =
    LazyLock::new(|| any_of("(?-u)", |toolchain| toolchain.skip_patterns()));

fn any_of(prefix: &str, patterns: fn(&dyn Toolchain) -> Names) -> Regex {
    let patterns: Vec<&str> = toolchains::names(patterns).collect();
    Regex::new(&format!("{prefix}(?:{})", patterns.join("|"))).expect("the patterns are constants")
}

pub fn is_source(path: &[u8]) -> bool {
    toolchains::all().any(|toolchain| is_source_of(toolchain, path))
}

/// The names of the tests that the file at `path` defines, as far as its toolchain can tell.
pub fn test_names_in(root: &Path, path: &Path) -> Vec<String> {
    let name = path.as_os_str().as_encoded_bytes();
    let Some(toolchain) = toolchains::all().find(|it| is_source_of(*it, name)) else {
        return Vec::new();
    };
    manifest::read(&root.join(path)).map_or(Vec::new(), |source| toolchain.test_names_in(&source))
}

/// Whether `written`, which looks like a file's name, may be an item of the package that `source`
/// is part of, as `internal/cache.evict` is in Go.
pub fn may_be_item_beside(written: &str, source: &[u8]) -> bool {
    toolchains::all().any(|toolchain| {
        toolchain.names_items_by_folder()
            && is_source_of(toolchain, source)
            && !is_source_of(toolchain, written.as_bytes())
    })
}

fn is_source_of(toolchain: &dyn Toolchain, path: &[u8]) -> bool {
    let Some((_, extension)) = path.rsplit_once_str(".") else {
        return false;
    };
    toolchain
        .source_extensions()
        .iter()
        .any(|known| extension == known.as_bytes())
}
