//! Moves what runs have left in a warm checkout out of sight, and back for the check that made it.

use super::slot::{Owners, Slot, remove};
use crate::model::error::{During, Result};
use crate::sys::files;
use crate::sys::git::Repo;
use crate::sys::platform::path_from;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// The owner of the caches that every check may use.
const EVERY_CHECK: &str = "shared";

pub struct Products<'a> {
    pub slot: &'a Slot,
    pub shared_caches: &'a [&'static str],
    pub caches_among_packages: &'a [&'static str],
    pub install_folders: &'a [&'static str],
}

impl Products<'_> {
    fn parked(&self, owner: &str) -> PathBuf {
        self.slot.path.join("parked").join(owner)
    }

    pub fn scratch(&self, owner: &str) -> PathBuf {
        self.slot.path.join("scratch").join(owner)
    }

    pub fn forget(&self, owner: &str) -> Result<()> {
        remove(&self.parked(owner))?;
        remove(&self.scratch(owner))
    }

    /// Leaves only the tracked files in `checkout`.
    pub fn park(&self, checkout: &Repo, owners: &Owners) -> Result<()> {
        let root = &self.slot.root();
        let own = &self.parked(&owners.check);
        for path in checkout.not_in_index()? {
            let path = path_from(&path);
            let is_installed = |(_, folder): &&(String, String)| {
                path.file_name().is_some_and(|name| name == folder.as_str())
            };
            let Some((install, _)) = owners.install.as_ref().filter(is_installed) else {
                // Such an install runs again at the next turn, and a copy for each check would fill the disk.
                if self.is_install_folder(path) {
                    remove(&root.join(path))?;
                } else {
                    move_within(root, own, path)?;
                }
                continue;
            };
            for cache in matching(root, &root.join(path), self.caches_among_packages) {
                move_within(root, own, &cache)?;
            }
            move_within(root, &self.parked(install), path)?;
        }
        for cache in matching(own, own, self.shared_caches) {
            move_within(own, &self.parked(EVERY_CHECK), &cache)?;
        }
        Ok(())
    }

    /// The folders of installed packages in `checkout`.
    pub fn installed(&self, checkout: &Repo) -> Result<Vec<String>> {
        let paths = checkout
            .not_in_index()?
            .into_iter()
            .map(|path| path.to_string());
        Ok(paths
            .filter(|path| self.is_install_folder(Path::new(path)))
            .collect())
    }

    fn is_install_folder(&self, path: &Path) -> bool {
        self.install_folders
            .iter()
            .any(|folder| path.ends_with(folder))
    }

    /// Whether anything but a cache has been written into the folders named `name` from `since` on.
    pub fn has_install_changed(
        &self,
        checkout: &Repo,
        name: &str,
        since: SystemTime,
    ) -> Result<bool> {
        let root = &self.slot.root();
        let mut has_changed = false;
        for path in checkout.not_in_index()? {
            let folder = root.join(path_from(&path));
            if !folder.ends_with(name) {
                continue;
            }
            let caches = matching(root, &folder, self.caches_among_packages);
            let is_cache = |entry: &walkdir::DirEntry| {
                caches.iter().any(|cache| entry.path() == root.join(cache))
            };
            let mut entries = walkdir::WalkDir::new(&folder)
                .min_depth(1)
                .into_iter()
                .filter_entry(|entry| !is_cache(entry));
            let modified = |entry: walkdir::Result<walkdir::DirEntry>| {
                entry.ok()?.metadata().ok()?.modified().ok()
            };
            has_changed |= entries.any(|entry| modified(entry).is_none_or(|at| at >= since));
        }
        Ok(has_changed)
    }

    /// Brings back what `owners` may see.
    pub fn bring_back(&self, owners: &Owners) -> Result<()> {
        let install = owners.install.iter().map(|(install, _)| install.as_str());
        for owner in install.chain([owners.check.as_str(), EVERY_CHECK]) {
            let parked = self.parked(owner);
            merge(&parked, &self.slot.root())?;
            remove(&parked)?;
        }
        Ok(())
    }
}

/// What `globs` match in `folder` without passing a symlink, as paths from `base`.
fn matching(base: &Path, folder: &Path, globs: &[&str]) -> Vec<PathBuf> {
    let escaped = glob::Pattern::escape(&folder.to_string_lossy());
    let found = globs
        .iter()
        .flat_map(|pattern| glob::glob(&format!("{escaped}/{pattern}")))
        .flatten()
        .flatten();
    let is_real = |path: &PathBuf| path.canonicalize().is_ok_and(|real| real == *path);
    found
        .filter(is_real)
        .filter_map(|path| Some(path.strip_prefix(base).ok()?.to_owned()))
        .collect()
}

fn move_within(from: &Path, to: &Path, path: &Path) -> Result<()> {
    let destination = to.join(path);
    fs::create_dir_all(destination.parent().unwrap_or(to))
        .and_then(|()| fs::rename(from.join(path), &destination))
        .during(format_args!("put {} aside", path.display()))
}

/// What stands in `to` already stays.
fn merge(from: &Path, to: &Path) -> Result<()> {
    let entries: Vec<_> = files::entries(from).collect();
    for entry in entries {
        let destination = to.join(entry.file_name());
        match destination.symlink_metadata() {
            Err(_) => fs::rename(entry.path(), &destination)
                .during(format_args!("bring back {}", destination.display()))?,
            Ok(found) if found.is_dir() && entry.file_type().is_ok_and(|kind| kind.is_dir()) => {
                merge(&entry.path(), &destination)?
            }
            Ok(_) => {}
        }
    }
    Ok(())
}
