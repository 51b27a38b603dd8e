//! Caches through which a run could execute old code, or give an old result.

use super::check_run::{CheckRun, FinishedRun};
use super::output::{Console, Meaning};
use super::{file_dates, toolchains};
use crate::model::receipt::CachedBy;
use crate::sys::process::Launch;

/// Before a run in the workspace, keeps each toolchain from using code that may not be the tree's.
pub fn avoid_doubtful(run: &CheckRun, launch: &mut Launch) {
    for toolchain in toolchains::all() {
        toolchain.avoid_doubtful_caches(run, launch);
    }
}

/// After a run that began with `avoid_doubtful`.
pub fn accept_builds(run: &CheckRun, launch: &Launch) {
    for toolchain in toolchains::all() {
        toolchain.accept_builds(run, launch);
    }
}

/// The tools that answered with what they had kept from earlier.
pub fn used(run: &FinishedRun, console: &Console) -> Vec<CachedBy> {
    let mut caches = Vec::new();
    for sign in &console.signs {
        if let Meaning::Cached(cache) = sign {
            caches.push(*cache);
        }
    }
    caches.extend(toolchains::all().filter_map(|toolchain| toolchain.used_cache(run)));
    caches.extend(file_dates::may_have_run(run.check));

    caches
        .into_iter()
        .map(|cache| CachedBy {
            tool: cache.tool.to_owned(),
            cure: cache.cure.to_owned(),
        })
        .collect()
}
