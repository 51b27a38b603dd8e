//! What every operation needs. A command makes one `Context` and passes it down.

use crate::model::error::{During, OrLog, Result};
use crate::model::receipt::Timestamp;
use crate::storage::receipts::Store;
use crate::sys::clock;
use crate::sys::git::Repo;
use crate::sys::process::{Cancellation, Launch, Sink};
use crate::trust::signing::{Key, KeyFile};
use crate::trust::{Authority, config};
use parking_lot::Mutex;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

/// Threads can share it. The store, the policy and the key are opened when first asked for.
#[derive(Clone)]
pub struct Context<'a> {
    pub repo: Repo,
    /// Where the user or the agent stands. The paths that they give are taken from here.
    pub directory: PathBuf,
    pub sink: &'a dyn Sink,
    pub cancellation: Cancellation,
    /// From `--policy`.
    policy_revision: Option<String>,
    store: Arc<Mutex<Option<Arc<Store>>>>,
    authority: Arc<Mutex<Option<Arc<Authority>>>>,
    key: Arc<OnceLock<Key>>,
    warned_of_gaps: Arc<AtomicBool>,
}

impl<'a> Context<'a> {
    /// For the repository that `git` would use in `directory`.
    pub fn discover(directory: &Path, sink: &'a dyn Sink) -> Result<Self> {
        let directory = directory
            .canonicalize()
            .during(format_args!("enter {}", directory.display()))?;
        Ok(Self::new(Repo::discover(&directory)?, directory, sink))
    }

    /// `directory` is absolute, and leads through no symlink.
    pub fn new(repo: Repo, directory: PathBuf, sink: &'a dyn Sink) -> Self {
        Self {
            repo,
            directory,
            sink,
            cancellation: Cancellation::new(),
            policy_revision: None,
            store: Arc::default(),
            authority: Arc::default(),
            key: Arc::default(),
            warned_of_gaps: Arc::default(),
        }
    }

    /// Given a revision, judges by its policy alone: the user's own key then counts for nothing.
    pub fn with_policy(&self, revision: Option<&str>) -> Self {
        Self {
            policy_revision: revision.map(str::to_owned),
            authority: Arc::default(),
            ..self.clone()
        }
    }

    pub fn with_sink(&self, sink: &'a dyn Sink) -> Self {
        Self {
            sink,
            ..self.clone()
        }
    }

    pub fn now(&self) -> Timestamp {
        clock::now()
    }

    /// The store as it is now, with the receipts that this command has signed so far.
    pub fn store(&self) -> Result<Arc<Store>> {
        let mut opened = self.store.lock();
        if let Some(store) = opened.as_ref()
            && store.is_current()?
        {
            return Ok(Arc::clone(store));
        }
        Ok(Arc::clone(
            opened.insert(Arc::new(Store::open(&self.repo)?)),
        ))
    }

    /// Tells the user, once, of receipts that this command had to skip or never had.
    pub fn warn_of_store_gaps(&self) {
        let Some(store) = self.store.lock().clone() else {
            return;
        };
        if self.warned_of_gaps.swap(true, Ordering::Relaxed) {
            return;
        }
        if let Some(remote) = store.never_fetched_from() {
            self.sink.warn(&format!(
                "this clone does not fetch receipts from {remote} yet: git receipt init"
            ));
        }
        self.warn_of_skipped_receipts();
    }

    pub fn warn_of_skipped_receipts(&self) {
        let store = self.store.lock().clone();
        if let Some(first) = store.iter().flat_map(|store| store.take_problems()).next() {
            self.sink.warn(&format!(
                "part of the store was skipped ({first}); see `git receipt audit`"
            ));
        }
    }

    pub fn authority(&self) -> Result<Arc<Authority>> {
        let mut opened = self.authority.lock();
        if let Some(authority) = opened.as_ref() {
            return Ok(Arc::clone(authority));
        }
        let given = self.policy_revision.as_deref();
        let own_key = if given.is_some() {
            None
        } else {
            self.own_public_key()
        };
        let authority = Authority::resolve(&self.repo, given, own_key)?;
        Ok(Arc::clone(opened.insert(Arc::new(authority))))
    }

    pub fn key_file(&self) -> Result<KeyFile> {
        let mut file = config::key_file(Some(&self.repo))?;
        file.path = self.directory.join(&file.path);
        Ok(file)
    }

    /// Nothing if it cannot be had without making a key or asking for a passphrase.
    pub fn own_public_key(&self) -> Option<String> {
        self.key_file().or_log("find your key")?.public()
    }

    /// The key that signs. Opening it may make it, or ask for its passphrase.
    pub fn key(&self) -> Result<&Key> {
        if let Some(key) = self.key.get() {
            return Ok(key);
        }
        let key = self.key_file()?.open()?;
        // The policy may have been read while there was no key of our own to trust.
        *self.authority.lock() = None;
        Ok(self.key.get_or_init(|| key))
    }

    /// Runs commands in `directory`, with our own environment.
    pub fn launch_in(&self, directory: &Path) -> Launch {
        Launch::inherited(directory, &self.cancellation)
    }
}
