//! The fingerprint: the tree that `git add -A && git write-tree` would give if git believed no cached flag.

pub mod checkout;
mod content;
mod exact;
mod hash_cache;
mod hidden;
pub mod location;
pub mod raw;
mod scan;
mod snapshot;
mod survey;
mod target;

pub use exact::{Exact, item_of};
pub use hidden::Hidden;
pub use snapshot::keep_snapshot;
pub use target::Target;

use crate::model::error::{During, Result};
use crate::model::ids::ObjectId;
use crate::sys::git::{BString, Change, Head, Index, Repo, TreeEntry};
use crate::sys::platform::OnDisk;
use std::sync::Arc;

pub struct Fingerprint {
    pub tree: ObjectId,
    pub head: Head,
    pub untracked: Vec<TreeEntry>,
    /// Counted as in the index, although a sparse checkout or an uninitialised submodule leaves them out.
    pub absent: Vec<BString>,
    pub dirty_submodules: Vec<BString>,
    sightings: exact::Sightings,
    index: Arc<Index>,
    /// Tells whether the index file is still the one that was read.
    index_file: Option<OnDisk>,
    changed_at: Vec<(u32, u32)>,
    head_files: [Option<OnDisk>; 2],
}

impl Fingerprint {
    /// Never changes the user's index, files or objects.
    pub fn take(repo: &Repo) -> Result<Self> {
        Self::take_after(repo, None)
    }

    /// A second look, which need not read the index again.
    pub fn retake(&self, repo: &Repo) -> Result<Self> {
        Self::take_after(repo, Some(self))
    }

    fn take_after(repo: &Repo, earlier: Option<&Self>) -> Result<Self> {
        let inspect = |name: &str| OnDisk::at(&repo.git_dir().join(name)).ok().flatten();
        let index_file = inspect("index");
        let index = match earlier.filter(|earlier| earlier.index_file == index_file) {
            Some(earlier) => Arc::clone(&earlier.index),
            None => Arc::new(repo.index()?),
        };
        let (head, head_files) = (repo.head(), [inspect("HEAD"), inspect("logs/HEAD")]);
        let entries = index.entries();
        let scan = scan::scan(repo.root()?, &entries).during("read the working tree")?;
        let survey = survey::survey(repo, &index, &scan)?;
        let staged = repo.staged_tree(&index, &entries)?;
        let untracked = survey
            .untracked
            .iter()
            .map(|(path, item)| (path.as_ref(), Some(*item)));
        let tree = repo.edit_tree(
            staged,
            survey
                .edits
                .iter()
                .map(|(path, item)| (path.as_ref(), *item))
                .chain(untracked),
        )?;
        Ok(Self {
            tree,
            head,
            untracked: survey.untracked,
            absent: survey.absent,
            dirty_submodules: survey.dirty_submodules,
            sightings: exact::Sightings {
                permissions: scan.permissions,
                ..survey.sightings
            },
            changed_at: scan.changed_at,
            index: Arc::clone(&index),
            index_file,
            head_files,
        })
    }

    /// How the working tree differs from HEAD.
    pub fn uncommitted(&self, repo: &Repo) -> Result<Vec<Change>> {
        repo.diff(repo.tree_of(self.head.commit)?, self.tree)
    }

    /// The tree less every untracked file.
    pub fn tracked_tree(&self, repo: &Repo) -> Result<ObjectId> {
        repo.edit_tree(
            self.tree,
            self.untracked.iter().map(|(path, _)| (path.as_ref(), None)),
        )
    }

    /// Tracked files that were written between this fingerprint and `later`, even if their bytes came back.
    pub fn rewritten_until(&self, later: &Self) -> Vec<BString> {
        if Arc::ptr_eq(&self.index, &later.index) && self.changed_at == later.changed_at {
            return Vec::new();
        }
        let (before, after) = (self.index.entries(), later.index.entries());
        let rewritten = before
            .iter()
            .zip(&self.changed_at)
            .filter(|(entry, changed_at)| {
                let position = after.binary_search_by_key(&entry.path, |entry| entry.path);
                entry.item.as_blob().is_some()
                    && position.is_ok_and(|position| later.changed_at[position] != **changed_at)
            });
        rewritten.map(|(entry, _)| entry.path.to_owned()).collect()
    }

    /// The files that checkouts have added, changed or removed since this fingerprint was taken.
    pub fn switched_since(&self, repo: &Repo) -> Vec<BString> {
        let switches = repo.checkouts_since(self.head_files[1].map_or(0, |log| log.size));
        let changes = |(from, to)| {
            repo.diff(repo.tree_of(Some(from)).ok()?, repo.tree_of(Some(to)).ok()?)
                .ok()
        };
        switches
            .into_iter()
            .filter_map(changes)
            .flatten()
            .map(|change| change.path)
            .collect()
    }

    /// Whether a checkout, reset or stash happened in between, even one that was undone.
    pub fn head_moved_until(&self, later: &Self) -> bool {
        self.head != later.head || self.head_files != later.head_files
    }
}
