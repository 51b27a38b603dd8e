//! Build tools such as Cargo and Make take a file for unchanged if its date is older than their
//! last build. `mv`, `cp -p`, `tar` and `rsync` put other bytes in place under an old date, and the
//! tests then run the wrong code.
//!
//! The cheapest fix is a new date for the file. Where the tests look at dates, that could fail
//! them, so the file is left as it is and what was built from it is made to look older still.

mod dated_tests;
mod input;
mod new_dates;
mod old_products;

pub(super) use old_products::may_have_run;

use super::check_run::CheckRun;
use super::{listing, toolchains};
use crate::sys::platform::{FileKind, FileTime};
use input::{Input, is_source, late_arrival};
use rayon::prelude::*;
use std::collections::{HashMap, HashSet};
use std::path::Path;

/// Sees to it that each file which may have been put in place later than its date says is built
/// again. Says whether there was any. Of the `untracked` files only sources count, as the rest may
/// be the user's own documents.
pub fn correct(run: &CheckRun, untracked: &HashSet<&Path>) -> bool {
    let builders: Vec<_> = toolchains::all()
        .filter(|it| it.trusts_file_dates(run))
        .collect();
    if builders.is_empty() {
        return false;
    }
    let is_input = |path: &&Path| !untracked.contains(path) || is_source(path);
    let paths: Vec<&Path> = run.files().iter().map(Path::new).filter(is_input).collect();
    let moved_folders = moved_folders(run.root, &paths);
    let inputs = examine(run.root, paths, &moved_folders);
    let backdated: Vec<&Input> = inputs.iter().filter(|it| it.arrived.is_some()).collect();
    if backdated.is_empty() {
        return false;
    }

    if dated_tests::may_read_dates(run, &backdated) {
        old_products::make_older(run, &builders, &inputs);
    } else {
        new_dates::give(run, &builders, inputs, moved_folders.into_keys());
    }
    true
}

fn examine<'p>(
    root: &Path,
    paths: Vec<&'p Path>,
    moved_folders: &HashMap<&Path, FileTime>,
) -> Vec<Input<'p>> {
    let input = |path: &'p Path| {
        let file = listing::examine(&root.join(path))?;
        let with_folder = path.ancestors().filter_map(|it| moved_folders.get(it));
        matches!(file.kind, FileKind::File { .. }).then(|| Input {
            path,
            stat: file.stat,
            arrived: with_folder.copied().chain(late_arrival(file.stat)).max(),
        })
    };
    paths.into_par_iter().filter_map(input).collect()
}

/// Renaming a folder changes no time of the files in it.
fn moved_folders<'p>(root: &Path, files: &[&'p Path]) -> HashMap<&'p Path, FileTime> {
    let folders: HashSet<&Path> = files.iter().flat_map(|it| it.ancestors().skip(1)).collect();
    let with_arrival = |folder: &'p Path| {
        let stat = listing::examine(&root.join(folder))?.stat;
        Some((folder, late_arrival(stat)?))
    };
    folders.into_iter().filter_map(with_arrival).collect()
}
