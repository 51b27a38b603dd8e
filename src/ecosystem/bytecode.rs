//! Python trusts a `.pyc` whose source has the same size and the same date to the second, so it can run old code.

use crate::model::ids::ObjectId;
use crate::model::receipt::Definition;
use crate::sys::git::Repo;
use crate::sys::platform::{OnDisk, path_from};
use std::collections::{BTreeSet, HashSet};
use std::path::Path;

/// Deletes ignored bytecode that was written before the last change to its source. Python makes it again.
pub fn discard_doubtful(repo: &Repo, tree: ObjectId, definition: &Definition) {
    let Ok(root) = repo.root() else { return };
    let has_manifest = || {
        ["pyproject.toml", "setup.py"]
            .iter()
            .any(|name| root.join(&definition.directory).join(name).exists())
    };
    let command = definition.command_line();
    if !(command.contains("python") || command.contains("pytest") || has_manifest()) {
        return;
    }
    let files = repo.files(tree).unwrap_or_default();
    let in_tree: HashSet<&Path> = files.iter().map(|(path, _)| path_from(path)).collect();
    let sources = in_tree
        .iter()
        .filter(|path| path.extension().is_some_and(|extension| extension == "py"));
    for folder in sources
        .filter_map(|path| path.parent())
        .collect::<BTreeSet<_>>()
    {
        for entry in std::fs::read_dir(root.join(folder).join("__pycache__"))
            .into_iter()
            .flatten()
            .flatten()
        {
            let name = entry.file_name().to_string_lossy().into_owned();
            let source = root
                .join(folder)
                .join(format!("{}.py", name.split('.').next().unwrap_or_default()));
            let changed = |path: &Path| Some(OnDisk::at(path).ok()??.stat.changed);
            let is_doubtful = name.ends_with(".pyc") && changed(&source) >= changed(&entry.path());
            if is_doubtful && !in_tree.contains(folder.join("__pycache__").join(&name).as_path()) {
                let _ = std::fs::remove_file(entry.path());
            }
        }
    }
}
