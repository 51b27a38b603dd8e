//! A working tree, as a toolchain sees it while it looks for its manifests.

use super::manifest;
use crate::model::error::{OrLog, Result};
use crate::sys::git::{ByteSlice, Index, PathRules, Repo};
use std::cell::RefCell;
use std::path::Path;

/// Its methods take paths from the root.
pub struct Project<'r> {
    pub root: &'r Path,
    index: Index,
    rules: RefCell<PathRules<'r>>,
}

impl<'r> Project<'r> {
    pub fn open(repo: &'r Repo) -> Result<Self> {
        let index = repo.index()?;
        let rules = RefCell::new(repo.path_rules(&index)?);
        Ok(Self {
            root: repo.root()?,
            index,
            rules,
        })
    }

    /// A folder's path ends in a slash. As in git, a tracked file is never ignored.
    pub fn is_ignored(&self, path: &str) -> bool {
        let name = path.trim_end_matches('/').as_bytes().as_bstr();
        if self.index.tracks(name) {
            return false;
        }
        let is_folder = path.ends_with('/');
        let ignored = self.rules.borrow_mut().ignores(name, is_folder);
        ignored.or_log(format_args!("tell whether {path} is ignored")) == Some(true)
    }

    pub(super) fn has_file(&self, path: &str) -> bool {
        self.root.join(path).is_file()
    }

    /// Whether a fresh checkout would have this file.
    pub(super) fn ships(&self, path: &str) -> bool {
        self.root.join(path).exists() && !self.is_ignored(path)
    }

    pub(super) fn read(&self, path: &str) -> Option<String> {
        manifest::read(&self.root.join(path))
    }

    pub(super) fn mentions(&self, path: &str, word: &str) -> bool {
        manifest::mentions(&self.root.join(path), &[word])
    }
}
