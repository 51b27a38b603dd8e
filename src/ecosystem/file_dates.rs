//! Build tools such as Cargo and Make take a file for unchanged if its date is older than their
//! last build. `mv`, `cp -p`, `tar` and `rsync` put other bytes in place under an old date, and the
//! tests then run the wrong code.

use super::check_run::CheckRun;
use super::{listing, sources, toolchains};
use crate::model::error::OrLog;
use crate::sys::platform::{self, FileKind, FileStat};
use rayon::prelude::*;
use std::collections::HashSet;
use std::path::Path;

/// An editor that saves by renaming takes less than this, and no build fits into it.
const MAX_SAVE_MILLIS: i64 = 20;

/// Gives today's date to each file that was put in place later than its date says. Says whether
/// there was any. Of the `untracked` files only sources are touched, as the rest may be the user's
/// own documents.
pub fn correct(run: &CheckRun, untracked: &HashSet<&Path>) -> bool {
    if !toolchains::all().any(|toolchain| toolchain.trusts_file_dates(run)) {
        return false;
    }
    let root = run.root;
    let is_input = |path: &&Path| {
        !untracked.contains(path) || sources::is_source(path.as_os_str().as_encoded_bytes())
    };
    let files: Vec<&Path> = run.files().iter().map(Path::new).filter(is_input).collect();
    let moved_folders = moved_folders(root, &files);

    let mut backdated: Vec<_> = files
        .into_par_iter()
        .filter_map(|path| {
            let file = listing::examine(&root.join(path))?;
            let was_moved = path.ancestors().any(|it| moved_folders.contains(it));
            let is_file = matches!(file.kind, FileKind::File { .. });
            (is_file && (was_moved || is_backdated(file.stat)))
                .then_some((file.stat.modified, path))
        })
        .collect();

    // In the order of their dates, so that a generated file stays newer than its source.
    backdated.sort();
    let paths = backdated.iter().map(|(_, path)| path);
    for path in paths.chain(&moved_folders) {
        platform::touch(&root.join(path)).or_log(format_args!("touch {}", path.display()));
    }
    !backdated.is_empty()
}

/// Renaming a folder changes no time of the files in it.
fn moved_folders<'p>(root: &Path, files: &[&'p Path]) -> HashSet<&'p Path> {
    let mut folders: HashSet<&Path> = files.iter().flat_map(|it| it.ancestors().skip(1)).collect();
    folders.retain(|folder| {
        listing::examine(&root.join(folder)).is_some_and(|it| is_backdated(it.stat))
    });
    folders
}

/// The change time is the kernel's own, and no program can set it back.
fn is_backdated(stat: FileStat) -> bool {
    stat.changed_millis() - stat.modified_millis() > MAX_SAVE_MILLIS
}
