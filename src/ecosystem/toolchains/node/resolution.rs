//! Notices when Node took a package of the tree from another checkout.
//!
//! Node looks for `node_modules` in every folder above a file. A worktree that lies inside its main
//! checkout, or that borrows that one's `node_modules`, finds the links to that checkout's packages.

use super::package_json::{TreePackage, packages_in};
use crate::ecosystem::check_run::CheckRun;
use crate::ecosystem::listing;
use std::path::{Path, PathBuf};

pub fn foreign_packages(run: &CheckRun) -> Vec<String> {
    let packages = packages_in(run);
    let mut found = Vec::new();
    for package in &packages {
        let Some(name) = package.manifest.name() else {
            continue;
        };
        let mut importers: Vec<&Path> = packages
            .iter()
            .filter(|other| other.manifest.depends_on(name))
            .map(|other| other.folder)
            .collect();
        // npm and Yarn link every package of a workspace, so an import works undeclared too.
        if importers.is_empty() && package.folder != "" {
            importers.push(Path::new(""));
        }

        let mut copies = importers
            .iter()
            .filter_map(|it| resolve(&run.root.join(it), name));
        if copies.any(|copy| is_other_checkout(run, &copy) && differs(run, package, &copy)) {
            found.push(format!(
                "Node finds {name} in another checkout, where it differs"
            ));
        }
    }
    found
}

/// The real folder of the package that a file in `folder` gets under `name`.
fn resolve(folder: &Path, name: &str) -> Option<PathBuf> {
    let mut candidates = folder
        .ancestors()
        .map(|it| it.join("node_modules").join(name));
    listing::real_path(&candidates.find(|path| path.exists())?)
}

/// A copy that lies in a `node_modules` came from a registry, as the project asked.
fn is_other_checkout(run: &CheckRun, copy: &Path) -> bool {
    !copy.starts_with(run.root) && !copy.iter().any(|part| part == "node_modules")
}

fn differs(run: &CheckRun, package: &TreePackage, copy: &Path) -> bool {
    run.files().iter().any(|path| {
        path.strip_prefix(package.folder)
            .is_ok_and(|below| !listing::same_bytes(&run.root.join(path), &copy.join(below)))
    })
}
