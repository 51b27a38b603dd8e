//! Notices a compiled module that was built in place, as an editable install does, before the last
//! change to its source.

use crate::ecosystem::check_run::CheckRun;
use crate::ecosystem::listing;
use crate::ecosystem::output::Cache;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Its name says which interpreters can load it.
fn is_compiled_module(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(".so")
        && [".cpython-", ".abi3.", ".pypy"]
            .iter()
            .any(|tag| name.contains(tag))
}

pub fn find(run: &CheckRun) -> Option<Cache> {
    let has_extension = |path: &Path, extensions: &[&str]| {
        path.extension()
            .is_some_and(|it| extensions.iter().any(|known| it == *known))
    };
    let files = || {
        let all = run.files().iter();
        all.filter(|path| path.starts_with(&run.definition.directory))
    };
    let sources: Vec<&PathBuf> = files()
        .filter(|path| has_extension(path, &["c", "cc", "cpp", "pyx", "rs"]))
        .collect();
    if sources.is_empty() {
        return None;
    }

    let packages: BTreeSet<&Path> = files()
        .filter(|path| has_extension(path, &["py", "pyx"]))
        .filter_map(|path| path.parent())
        .collect();
    let mut modules = packages
        .into_iter()
        .flat_map(|folder| listing::entries(&run.root.join(folder)))
        .filter(|path| is_compiled_module(path));
    modules.any(|module| is_outdated(run, &module, &sources)).then_some(Cache {
        tool: "python",
        cure: "build or install the package before the tests in the same command, since a compiled module is older than its source",
    })
}

/// A module in C is taken to be built from the source of its own name, and any other from all the
/// Rust in a `src` folder.
fn is_outdated(run: &CheckRun, module: &Path, sources: &[&PathBuf]) -> bool {
    let is_committed = run.files().iter().any(|it| run.root.join(it) == module);
    let mut own: Vec<_> = sources
        .iter()
        .filter(|it| it.file_prefix() == module.file_prefix())
        .collect();
    if own.is_empty() {
        let is_rust = |path: &Path| {
            path.extension().is_some_and(|it| it == "rs") && path.iter().any(|it| it == "src")
        };
        own.extend(sources.iter().filter(|it| is_rust(it)));
    }
    let written = |path: &Path| Some(listing::examine(path)?.stat.changed);
    !is_committed
        && own
            .iter()
            .any(|it| written(&run.root.join(it)) > written(module))
}
