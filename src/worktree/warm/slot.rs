//! The folder of one warm checkout, its lock, and the record of what is in it.

use crate::model::error::{During, Error, ErrorCode, OrLog, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::Digest;
use crate::sys::git::Repo;
use crate::sys::{files, platform};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

const STATE: &str = "state.json";

/// It is held alone until it is dropped.
pub struct Slot {
    pub path: PathBuf,
    _lock: File,
}

#[derive(Default, Serialize, Deserialize)]
pub struct State {
    /// The tree that is checked out.
    pub tree: Option<ObjectId>,
    /// The same before placeholders were added.
    pub inputs: Option<ObjectId>,
    pub is_plain: bool,
    /// Whose products are in the tree.
    pub owners: Owners,
    /// Of each check that has products here.
    pub last_runs: BTreeMap<String, LastRun>,
    /// For each build unit, the files that were in its sight when it was last here.
    pub files_in_sight: BTreeMap<String, Digest>,
}

#[derive(Serialize, Deserialize)]
pub struct LastRun {
    pub inputs: ObjectId,
    pub install: String,
    /// The folders of installed packages that it had.
    pub installed: Vec<String>,
}

impl State {
    pub fn has_install(&self, install: &str) -> bool {
        self.last_runs.values().any(|last| last.install == install)
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Owners {
    pub check: String,
    /// The digest of a plain install, and the name of the folders that it fills.
    pub install: Option<(String, String)>,
}

/// The folder of every clone's warm checkouts.
pub fn base_folder() -> Option<PathBuf> {
    Some(platform::user_dir("XDG_CACHE_HOME", ".cache")?.join("warm"))
}

impl Slot {
    /// A free slot of this clone, for choice one in which `check` has run.
    pub fn take(repo: &Repo, check: &str) -> Result<Self> {
        let folder = clone_folder(repo)?;
        let numbered = |number: usize| folder.join(number.to_string());
        let mut preferred = slots_that_know(&folder, check);
        let mut number = 0;
        loop {
            let path = preferred.next().unwrap_or_else(|| {
                number += 1;
                numbered(number - 1)
            });
            if let Some(slot) = Self::take_if_free(path)? {
                return Ok(slot);
            }
        }
    }

    pub fn take_if_free(path: PathBuf) -> Result<Option<Self>> {
        let lock = files::open_to_append(&path.with_extension("lock"))?;
        match lock.try_lock() {
            Ok(()) => Ok(Some(Self { path, _lock: lock })),
            Err(fs::TryLockError::WouldBlock) => Ok(None),
            Err(fs::TryLockError::Error(cause)) => Err(cause).during("lock a warm checkout"),
        }
    }

    pub fn root(&self) -> PathBuf {
        self.path.join("tree")
    }

    /// From now until `save`, the slot counts as broken.
    pub fn take_state(&self) -> Option<State> {
        let state = read_state(&self.path)?;
        files::remove_file(&self.path.join(STATE)).then_some(state)
    }

    pub fn save(&self, state: &State) -> Result<()> {
        let json = serde_json::to_vec(state)
            .map_err(io::Error::from)
            .during("describe a warm checkout")?;
        files::replace(&self.path.join(STATE), &json)
    }

    /// Fails unless nothing is left.
    pub fn discard(&self) -> Result<()> {
        files::remove_file(&self.path.join(STATE));
        remove(&self.path)
    }
}

/// Discards the free slots of this clone in which `check` has run.
pub fn discard_used_by(repo: &Repo, check: &str) -> Result<()> {
    for path in slots_that_know(&clone_folder(repo)?, check) {
        if let Some(slot) = Slot::take_if_free(path)? {
            slot.discard()?;
        }
    }
    Ok(())
}

fn slots_that_know(folder: &Path, check: &str) -> impl Iterator<Item = PathBuf> {
    (0..)
        .map(|number: usize| folder.join(number.to_string()))
        .take_while(|path| path.with_extension("lock").exists())
        .filter(move |path| {
            read_state(path).is_some_and(|state| state.last_runs.contains_key(check))
        })
}

/// Removes the file, link or folder at `path`, if there is one.
pub fn remove(path: &Path) -> Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => files::remove_folder(path),
        Ok(_) => fs::remove_file(path).during(format_args!("remove {}", path.display()))?,
        Err(_) => return Ok(()),
    }
    if path.symlink_metadata().is_ok() {
        return Err(Error::new(
            ErrorCode::Io,
            format!("could not remove {}", path.display()),
            "remove it by hand",
        ));
    }
    Ok(())
}

fn read_state(slot: &Path) -> Option<State> {
    let json = files::read(&slot.join(STATE)).or_log("read the state of a warm checkout")??;
    serde_json::from_slice(&json).or_log("read the state of a warm checkout")
}

fn clone_folder(repo: &Repo) -> Result<PathBuf> {
    let unusable = |cause: &str| {
        Error::new(
            ErrorCode::Io,
            cause,
            "set XDG_CACHE_HOME to a folder outside the working tree",
        )
    };
    let base = base_folder().ok_or_else(|| unusable("there is no home folder"))?;
    // Below the working tree, Node and Cargo would find its `node_modules` and its workspace.
    let real = base
        .ancestors()
        .find_map(|folder| folder.canonicalize().ok());
    if real.is_some_and(|real| repo.root().is_ok_and(|root| real.starts_with(root))) {
        return Err(unusable("the cache folder is inside the working tree"));
    }
    fs::create_dir_all(&base).during(format_args!("make {}", base.display()))?;
    platform::set_mode(&base, 0o700).during("make the warm checkouts private")?;

    let clone = repo
        .common_dir()
        .canonicalize()
        .during("find the repository")?;
    let base = base.canonicalize().during("find the cache folder")?;
    Ok(base.join(Digest::of(clone.as_os_str().as_encoded_bytes()).short()))
}
