//! A host's objects, kept per project so that a repeat sends only what changed. Safe to delete.

use crate::model::error::{Error, ErrorCode, OrLog, Result};
use crate::model::history::{Histories, History};
use crate::model::ids::ObjectId;
use crate::model::receipt::Digest;
use crate::sys::git::{ObjectFormat, Repo, SettingType, global_setting};
use crate::sys::lock;
use crate::sys::{files, platform};
use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

const DEFAULT_LIMIT: u64 = 4 << 30;
const REMEMBERED_TREES: usize = 32;
/// Lists the trees that are here whole, the latest first.
const TREES: &str = "whole-trees";
const REMEMBERED_HISTORIES: usize = 32;
/// The same for histories, as JSON.
const HISTORIES: &str = "whole-histories";

pub struct ObjectCache {
    pub repo: Repo,
    /// Holds a shared lock. Eviction needs an exclusive one, so it passes over a cache in use.
    _in_use: File,
}

fn folder() -> Result<PathBuf> {
    match platform::user_dir("XDG_CACHE_HOME", ".cache") {
        Some(cache) => Ok(cache.join("projects")),
        None => Err(Error::new(
            ErrorCode::Io,
            "there is no home folder for the object cache",
            "set HOME or XDG_CACHE_HOME",
        )),
    }
}

impl ObjectCache {
    pub fn open(project: &str, format: ObjectFormat) -> Result<Self> {
        // The requester's word for the project is hashed, so that it cannot choose a path.
        let path = folder()?.join(Digest::of(format!("{} {project}", format.name())).hex());
        let in_use = lock::take_shared(
            &path.with_extension("lock"),
            "the removal of an old object cache",
            lock::LOCAL_WAIT,
        )?;

        let _creating = lock::take(
            &path.with_file_name("creating.lock"),
            "another replay that is making an object cache",
            lock::LOCAL_WAIT,
        )?;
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
        let list = fs::read_to_string(self.repo.git_dir().join(TREES))
            .or_log("read the list of cached trees")
            .unwrap_or_default();
        list.lines().filter_map(ObjectId::parse).collect()
    }

    pub fn whole_histories(&self) -> Vec<History> {
        fs::read(self.repo.git_dir().join(HISTORIES))
            .or_log("read the list of cached histories")
            .and_then(|json| serde_json::from_slice(&json).or_log("parse the cached histories"))
            .unwrap_or_default()
    }

    /// Remembers `received`. It fails if an object is missing, since a test that met the hole
    /// would fail through no fault of the tree's.
    pub fn accept_histories(&self, received: &Histories) -> Result<()> {
        let mut whole = self.whole_histories();
        for history in received.all() {
            self.repo.ensure_whole_history(history, &whole)?;
            whole.retain(|known| known != history);
            whole.insert(0, history.clone());
        }
        whole.truncate(REMEMBERED_HISTORIES + received.submodules.len());
        let json = serde_json::to_vec(&whole).expect("a history is valid JSON");
        files::replace(&self.repo.git_dir().join(HISTORIES), &json)
    }

    pub fn remember(&self, trees: impl IntoIterator<Item = ObjectId>) -> Result<()> {
        let mut seen = HashSet::new();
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
    let limit = global_setting("receipt.cacheLimit", SettingType::Integer)?
        .and_then(|size| size.parse().ok())
        .unwrap_or(DEFAULT_LIMIT);
    let mut projects = cached_projects(&folder()?);
    projects.sort();

    let mut total: u64 = projects.iter().map(|project| project.bytes).sum();
    for project in projects {
        let lock = files::open_to_append(&project.path.with_extension("lock"))?;
        if total > limit && lock.try_lock().is_ok() {
            // First, so that a half-removed project is never taken for a whole one.
            fs::remove_file(project.path.join(TREES)).or_log("remove the list of cached trees");
            files::remove_folder(&project.path);
            total -= project.bytes;
        }
    }
    Ok(())
}

/// Sorts by last use, the oldest first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct CachedProject {
    last_used: Option<SystemTime>,
    bytes: u64,
    path: PathBuf,
}

impl CachedProject {
    fn measure(path: PathBuf) -> Self {
        let mut bytes = 0;
        files::walk(&path, &mut |_, file| bytes += file.len());
        let last_used = path
            .join(TREES)
            .metadata()
            .and_then(|file| file.modified())
            .or_log("read when a cached project was used");
        Self {
            last_used,
            bytes,
            path,
        }
    }
}

fn cached_projects(folder: &Path) -> Vec<CachedProject> {
    let Some(entries) = fs::read_dir(folder).or_log("list the object cache") else {
        return Vec::new();
    };
    entries
        .filter_map(|entry| entry.or_log("list the object cache"))
        .map(|entry| entry.path())
        .filter(|path| path.is_dir())
        .map(CachedProject::measure)
        .collect()
}
