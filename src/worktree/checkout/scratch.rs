//! The private temporary folder that a checkout is built in.

use crate::model::error::{During, OrLog, Result};
use crate::sys::git::Repo;
use crate::sys::lock;
use crate::sys::{files, platform};
use std::env;
use std::fs::{self, DirEntry, File};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

const PREFIX: &str = "git-receipt-checkout-";
/// It is locked while the folder is in use. A folder without this file was kept on purpose.
const LOCK: &str = "in-use";
/// A younger folder may belong to a process that has not taken its lock yet.
const MIN_ABANDONED_AGE: Duration = Duration::from_secs(60);

/// It is removed when it is dropped.
pub struct ScratchFolder {
    path: PathBuf,
    _in_use: File,
}

impl ScratchFolder {
    pub fn create(original: &Repo) -> Result<Self> {
        let base = temp_dir_outside(original);
        remove_abandoned(&base);

        let path = tempfile::Builder::new()
            .prefix(PREFIX)
            .tempdir_in(&base)
            .during("make a folder for the checkout")?
            .keep();
        Self::take(path)
    }

    /// The same, at the path that the first call of this in the process gave. If something is there, it gets a new one.
    pub fn create_at_shared_path(original: &Repo) -> Result<Self> {
        static SHARED: OnceLock<PathBuf> = OnceLock::new();
        if let Some(path) = SHARED.get()
            && fs::create_dir(path).is_ok()
        {
            return Self::take(path.clone());
        }
        let folder = Self::create(original)?;
        SHARED.get_or_init(|| folder.path.clone());
        Ok(folder)
    }

    /// `path` is a folder that has just been made.
    fn take(path: PathBuf) -> Result<Self> {
        platform::set_mode(&path, 0o700).during("make the checkout private")?;
        Ok(Self {
            _in_use: lock::take(
                &path.join(LOCK),
                "the removal of old checkouts",
                lock::LOCAL_WAIT,
            )?,
            path,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// From now on nothing removes the folder.
    pub fn keep(&self) {
        files::remove_file(&self.path.join(LOCK));
    }
}

impl Drop for ScratchFolder {
    fn drop(&mut self) {
        if self.path.join(LOCK).exists() {
            files::remove_folder(&self.path);
        }
    }
}

/// Below the original, Node and Cargo would find its `node_modules` and its workspace.
fn temp_dir_outside(original: &Repo) -> PathBuf {
    for candidate in [env::temp_dir(), "/tmp".into(), "/var/tmp".into()] {
        if let Ok(folder) = candidate.canonicalize()
            && !original.root().is_ok_and(|root| folder.starts_with(root))
        {
            return folder;
        }
    }
    env::temp_dir()
}

/// Removes checkouts whose process was killed before it could.
fn remove_abandoned(base: &Path) {
    for entry in files::entries(base).filter(is_scratch_folder) {
        let path = entry.path();
        if let Ok(lock) = platform::open_regular(&path.join(LOCK))
            && age(&lock).is_some_and(|age| age > MIN_ABANDONED_AGE)
            && platform::is_ours(&path)
            && lock.try_lock().is_ok()
        {
            files::remove_folder(&path);
        }
    }
}

fn is_scratch_folder(entry: &DirEntry) -> bool {
    entry
        .file_name()
        .as_encoded_bytes()
        .starts_with(PREFIX.as_bytes())
        && entry.file_type().is_ok_and(|kind| kind.is_dir())
}

fn age(file: &File) -> Option<Duration> {
    let modified = file
        .metadata()
        .and_then(|file| file.modified())
        .or_log("look at a checkout's lock")?;
    // It fails for a time in the future.
    modified.elapsed().ok()
}
