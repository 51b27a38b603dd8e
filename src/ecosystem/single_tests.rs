//! Has a check's runner run only some of its tests, so that they can be repeated at little cost.
//!
//! This need not be exact. More tests only cost time, and a test that is missed gets no outcome.

use super::check_run::CheckRun;
use super::toolchain::ChosenTests;
use super::{clutter, folders, toolchains};
use crate::model::receipt::Tests;
use crate::sys::git::{BStr, ByteSlice};
use crate::sys::process::Launch;
use std::path::Path;

/// The command that runs the tests `names` of the run that gave `report`, and few others. `launch` may be
/// changed for it, and `folder` is for files that it needs. Nothing if no toolchain knows a way.
pub fn command(
    run: &CheckRun,
    report: &Tests,
    names: &[String],
    launch: &mut Launch,
    folder: &Path,
) -> Option<Vec<String>> {
    let chosen = ChosenTests {
        run,
        report,
        names,
        folder,
    };
    toolchains::all().find_map(|toolchain| toolchain.run_only(&chosen, launch))
}

/// Whether `path`, which a run has made, may stay for the next one. Anything else could make a failure come again.
pub fn may_stay(path: &BStr) -> bool {
    let text = path.to_str_lossy();
    let mut records = toolchains::names(|toolchain| toolchain.failure_records());
    clutter::is_made_by_tools(path) && records.all(|name| name != folders::file_name(&text))
}
