//! Python trusts a `.pyc` whose source has the same size and the same date to the second, so it can
//! run old code.

use crate::ecosystem::listing;
use crate::model::error::OrLog;
use crate::model::ids::ObjectId;
use crate::model::receipt::Definition;
use crate::sys::git::Repo;
use crate::sys::platform::{OnDisk, path_from};
use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::Path;

/// Deletes ignored bytecode that was written before the last change to its source.
pub fn discard_doubtful(repo: &Repo, tree: ObjectId, definition: &Definition) {
    let Ok(root) = repo.root() else { return };
    if !may_run_python(root, definition) {
        return;
    }

    let files = repo
        .files(tree)
        .or_log("list the tree's files")
        .unwrap_or_default();
    let in_tree: HashSet<&Path> = files.iter().map(|(path, _)| path_from(path)).collect();
    let source_folders: BTreeSet<&Path> = in_tree
        .iter()
        .filter(|path| path.extension().is_some_and(|extension| extension == "py"))
        .filter_map(|path| path.parent())
        .collect();

    for folder in source_folders {
        let folder = root.join(folder);
        for cached in listing::entries(&folder.join("__pycache__")) {
            let is_in_tree = cached
                .strip_prefix(root)
                .is_ok_and(|path| in_tree.contains(path));
            if !is_in_tree && is_doubtful(&cached, &folder) {
                fs::remove_file(&cached).or_log(format_args!("remove {}", cached.display()));
            }
        }
    }
}

fn may_run_python(root: &Path, definition: &Definition) -> bool {
    let command = definition.command_line();
    let directory = root.join(&definition.directory);
    command.contains("python")
        || command.contains("pytest")
        || directory.join("pyproject.toml").exists()
        || directory.join("setup.py").exists()
}

/// Whether `cached` is bytecode that is no newer than its source in `folder`.
fn is_doubtful(cached: &Path, folder: &Path) -> bool {
    let name = cached.file_name().unwrap_or_default().to_string_lossy();
    if !name.ends_with(".pyc") {
        return false;
    }
    let module = name.split('.').next().unwrap_or_default();
    let changed = |path: &Path| {
        let file = OnDisk::at(path).or_log(format_args!("examine {}", path.display()))??;
        Some(file.stat.changed)
    };
    changed(&folder.join(format!("{module}.py"))) >= changed(cached)
}
