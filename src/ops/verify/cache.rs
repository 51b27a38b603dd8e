//! A host's objects, kept per project so that a repeat sends only what changed. Safe to delete.

use crate::model::error::{During, Error, ErrorCode, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::Digest;
use crate::sys::git::{ObjectFormat, Repo, global_setting};
use crate::sys::{files, platform};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

const DEFAULT_LIMIT: u64 = 4 << 30;
const REMEMBERED_TREES: usize = 32;
/// Lists the trees that are here whole, the latest first.
const TREES: &str = "whole-trees";

pub struct ObjectCache {
    pub repo: Repo,
    /// Shared by every request that uses it; eviction needs it alone.
    _in_use: File,
}

fn folder() -> Result<PathBuf> {
    let folder =
        platform::user_dir("XDG_CACHE_HOME", ".cache").map(|folder| folder.join("projects"));
    folder.ok_or_else(|| {
        Error::new(
            ErrorCode::Io,
            "there is no home folder for the object cache",
            "set HOME or XDG_CACHE_HOME",
        )
    })
}

impl ObjectCache {
    pub fn open(project: &str, format: ObjectFormat) -> Result<Self> {
        // The requester's word for the project is hashed, so that it cannot choose a path.
        let path = folder()?.join(Digest::of(format!("{} {project}", format.name())).hex());
        let in_use = files::lock_file(&path.with_extension("lock"))?;
        in_use.lock_shared().during("lock the object cache")?;
        let _creating = files::lock(&path.with_file_name("creating.lock"))?;
        if !path.join(TREES).exists() {
            files::remove_folder(&path);
            Repo::init_bare(&path, format)?;
            files::replace(&path.join(TREES), b"")?;
        }
        Ok(Self {
            repo: Repo::open(&path)?,
            _in_use: in_use,
        })
    }

    pub fn whole_trees(&self) -> Vec<ObjectId> {
        fs::read_to_string(self.repo.git_dir().join(TREES))
            .unwrap_or_default()
            .lines()
            .filter_map(ObjectId::parse)
            .collect()
    }

    pub fn remember(&self, trees: impl IntoIterator<Item = ObjectId>) -> Result<()> {
        let mut seen = std::collections::HashSet::new();
        let all = trees.into_iter().chain(self.whole_trees());
        let latest: Vec<String> = all
            .filter(|tree| seen.insert(*tree))
            .take(REMEMBERED_TREES)
            .map(|tree| tree.to_string())
            .collect();
        files::replace(
            &self.repo.git_dir().join(TREES),
            latest.join("\n").as_bytes(),
        )
    }
}

/// Removes the projects that were used longest ago, until the rest fit under `receipt.cacheLimit`.
pub fn evict() -> Result<()> {
    let limit = global_setting("receipt.cacheLimit", "int")?
        .and_then(|size| size.parse().ok())
        .unwrap_or(DEFAULT_LIMIT);
    let measure = |path: &Path| {
        let mut size = 0;
        files::walk(path, &mut |_, file| size += file.len());
        (
            path.join(TREES)
                .metadata()
                .and_then(|file| file.modified())
                .ok(),
            size,
            path.to_owned(),
        )
    };
    let paths = fs::read_dir(folder()?)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let mut projects: Vec<_> = paths
        .filter(|path| path.is_dir())
        .map(|path| measure(&path))
        .collect();
    projects.sort();
    let mut total: u64 = projects.iter().map(|(_, size, _)| size).sum();
    for (_, size, path) in projects {
        let unused = files::lock_file(&path.with_extension("lock"))?;
        if total > limit && unused.try_lock().is_ok() {
            // First, so that a half-removed project is never taken for a whole one.
            let _ = fs::remove_file(path.join(TREES));
            files::remove_folder(&path);
            total -= size;
        }
    }
    Ok(())
}
