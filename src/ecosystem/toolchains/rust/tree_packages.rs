//! The Cargo packages that the tested tree has.

use super::detect::MANIFEST;
use crate::ecosystem::check_run::CheckRun;
use crate::ecosystem::{listing, manifest};
use std::path::PathBuf;

/// The name of each package of the tree, with its folder.
pub fn packages(run: &CheckRun) -> Vec<(String, PathBuf)> {
    let package_at = |path: &PathBuf| {
        let manifest = manifest::toml(&run.read(path)?).ok()?;
        let folder = listing::real_path(run.root.join(path).parent()?)?;
        Some((manifest["package"]["name"].as_str()?.to_owned(), folder))
    };
    manifests(run).filter_map(package_at).collect()
}

pub fn manifests<'r>(run: &'r CheckRun) -> impl Iterator<Item = &'r PathBuf> {
    run.files().iter().filter(|path| path.ends_with(MANIFEST))
}
