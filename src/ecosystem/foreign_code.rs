//! Finds code that a run took from outside the tree, so that it tested something else.

use super::check_run::FinishedRun;
use super::toolchain::{FreshCheckout, Toolchain};
use super::toolchains;
use crate::model::error::OrLog;
use crate::model::ids::ObjectId;
use crate::model::receipt::{Definition, Tests};
use crate::sys::git::{Mode, Repo};
use std::path::{Path, PathBuf};

/// What the runners of `tests` loaded in place of the tree's own code.
pub fn imports(run: &FinishedRun, tests: &Tests) -> Vec<String> {
    toolchains::all()
        .filter(|toolchain| may_have_run(*toolchain, tests))
        .flat_map(|toolchain| toolchain.foreign_imports(run))
        .collect()
}

fn may_have_run(toolchain: &dyn Toolchain, tests: &Tests) -> bool {
    let mut runners = toolchain.readers().iter().map(|reader| reader.runner);
    runners.any(|runner| tests.has_runner(runner))
        || toolchain
            .shared_report_formats()
            .iter()
            .any(|it| tests.has_runner(it))
}

/// The other ways in which a fresh checkout can still reach the original.
pub fn links_to_original(
    repo: &Repo,
    tree: ObjectId,
    original: &Path,
    definition: &Definition,
    log: &[u8],
) -> Vec<String> {
    let Some(root) = repo.root().or_log("find the checkout's root") else {
        return Vec::new();
    };
    let checkout = FreshCheckout {
        root,
        directory: &root.join(&definition.directory),
        original,
    };

    let mut found = Vec::new();
    if names_path_in(definition, original) {
        found.push("the command names a path in the original".to_owned());
    }
    for toolchain in toolchains::all() {
        found.extend(toolchain.original_in_log(log, original));
    }
    // A checkout of inputs has no link that leads out.
    if !definition.is_confined() {
        for path in symlinks(repo, tree) {
            found.extend(checkout.link_to_original(&path));
        }
    }
    for toolchain in toolchains::all() {
        found.extend(toolchain.foreign_dependencies(&checkout));
    }
    found
}

fn names_path_in(definition: &Definition, folder: &Path) -> bool {
    let inside = format!("{}/", folder.display());
    let mut words = definition.command.iter().chain(&definition.setup);
    words.any(|word| format!("{word}/").contains(&inside))
}

fn symlinks(repo: &Repo, tree: ObjectId) -> Vec<PathBuf> {
    let files = repo
        .files(tree)
        .or_log("list the checkout's files")
        .unwrap_or_default();
    files
        .into_iter()
        .filter(|(_, item)| item.mode == Mode::Symlink)
        .filter_map(|(path, _)| repo.path_of(path.as_ref()).or_log("locate a symlink"))
        .collect()
}
