//! Python trusts a `.pyc` whose source has the same size and the same date to the second, so it can
//! run old code.

use crate::ecosystem::check_run::CheckRun;
use crate::ecosystem::listing;
use crate::model::error::OrLog;
use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::Path;

/// Deletes ignored bytecode that was written before the last change to its source.
pub fn discard_doubtful(run: &CheckRun) {
    if !may_run_python(run) {
        return;
    }

    let in_tree: HashSet<&Path> = run.files().iter().map(Path::new).collect();
    let source_folders: BTreeSet<&Path> = in_tree
        .iter()
        .filter(|path| path.extension().is_some_and(|extension| extension == "py"))
        .filter_map(|path| path.parent())
        .collect();

    for folder in source_folders {
        let folder = run.root.join(folder);
        for cached in listing::entries(&folder.join("__pycache__")) {
            let is_in_tree = cached
                .strip_prefix(run.root)
                .is_ok_and(|path| in_tree.contains(path));
            if !is_in_tree && is_doubtful(&cached, &folder) {
                fs::remove_file(&cached).or_log(format_args!("remove {}", cached.display()));
            }
        }
    }
}

fn may_run_python(run: &CheckRun) -> bool {
    let mut words = run.words();
    words.any(|word| word.contains("python") || word.contains("pytest"))
        || run.is_below_any(&["pyproject.toml", "setup.py", "tox.ini", "noxfile.py"])
}

/// Whether `cached` is bytecode that is no newer than its source in `folder`.
fn is_doubtful(cached: &Path, folder: &Path) -> bool {
    let name = cached.file_name().unwrap_or_default().to_string_lossy();
    if !name.ends_with(".pyc") {
        return false;
    }

    let module = name.split('.').next().unwrap_or_default();
    let changed = |path: &Path| Some(listing::examine(path)?.stat.changed);
    changed(&folder.join(format!("{module}.py"))) >= changed(cached)
}
