//! Has a check's runner run only some of its tests, so that they can be repeated at little cost.
//!
//! It must not start tests that the check leaves out, since those may call real services. So where the check
//! has a filter of its own that ours would replace, there is no such command.

pub use super::toolchain::ChosenTests;
use super::{folders, toolchains};
use crate::sys::git::{BStr, BString, ByteSlice};
use crate::sys::process::Launch;

/// The command that runs the chosen tests, and few others. `launch` may be changed for it. Nothing if no
/// toolchain knows a way.
pub fn command(chosen: &ChosenTests, launch: &mut Launch) -> Option<Vec<String>> {
    toolchains::all().find_map(|toolchain| toolchain.run_only(chosen, launch))
}

/// The folders, at `path` or in it, in which tools keep what could make a failure come again.
pub fn records_in(path: &BStr) -> Vec<BString> {
    let text = path.to_str_lossy();
    let location_of = |record: &str| {
        let rest = record.strip_prefix(folders::file_name(&text))?;
        (rest.is_empty() || rest.starts_with('/')).then(|| [path, rest.as_bytes()].concat().into())
    };
    toolchains::names(|toolchain| toolchain.failure_records())
        .filter_map(location_of)
        .collect()
}
