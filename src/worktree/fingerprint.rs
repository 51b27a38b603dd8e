//! The fingerprint: the tree that `git add -A && git write-tree` would give if git believed no
//! cached flag.

use super::classify::{NestedFiles, classify};
use super::scan::scan;
use super::sightings::Sightings;
use crate::model::env_file::may_lead_to_env_file;
use crate::model::error::{During, OrLog, Result};
use crate::model::ids::ObjectId;
use crate::sys::git::{BString, Change, Head, HeadMark, Index, Repo, TreeEntry, ensure_path_depth};
use crate::sys::platform::{FileTime, OnDisk};
use std::sync::Arc;

#[derive(Clone)]
pub struct Fingerprint {
    pub tree: ObjectId,
    pub head: Head,
    pub untracked: Vec<TreeEntry>,
    /// Counted as in the index, although a sparse checkout or an uninitialised submodule leaves
    /// them out.
    pub absent: Vec<BString>,
    pub dirty_submodules: Vec<BString>,
    pub(super) sightings: Sightings,
    pub(super) index: Arc<Index>,
    /// Tells whether the index file is still the one that was read.
    index_file: Option<OnDisk>,

    /// When the file of each entry of the index last changed.
    changed_at: Vec<FileTime>,
    head_mark: HeadMark,
    only_tracked: bool,
}

impl Fingerprint {
    /// Never changes the user's index, files or objects.
    pub fn take(repo: &Repo) -> Result<Self> {
        Self::take_after(repo, None, false)
    }

    /// For a checkout that may lack the `.gitignore` which names its build products.
    pub fn of_tracked_files(repo: &Repo) -> Result<Self> {
        Self::take_after(repo, None, true)
    }

    /// A later fingerprint, which need not read the index again.
    pub fn retake(&self, repo: &Repo) -> Result<Self> {
        Self::take_after(repo, Some(self), self.only_tracked)
    }

    fn take_after(repo: &Repo, earlier: Option<&Self>, only_tracked: bool) -> Result<Self> {
        let index_file = repo.git_file("index");
        let index = match earlier {
            Some(earlier) if earlier.index_file == index_file => Arc::clone(&earlier.index),
            _ => Arc::new(repo.index()?),
        };
        let head = repo.head();
        let head_mark = repo.head_mark();

        let entries = index.entries();
        let mut scan =
            scan(repo.root()?, &entries, only_tracked).during("read the working tree")?;
        if only_tracked {
            scan.unindexed.clear();
        }
        let found = classify(repo, &index, &scan, nested_files)?;

        let tracked = entries.iter().map(|entry| entry.path.as_ref());
        let untracked = found.untracked.iter().map(|(path, _)| path.as_slice());
        tracked.chain(untracked).try_for_each(ensure_path_depth)?;

        let staged = repo.staged_tree(&index, &entries)?;
        let edits = found
            .edits
            .iter()
            .map(|(path, item)| (path.as_ref(), *item));
        let untracked = found
            .untracked
            .iter()
            .map(|(path, item)| (path.as_ref(), Some(*item)));
        let tree = repo.edit_tree(staged, edits.chain(untracked))?;

        let fingerprint = Self {
            tree,
            head,
            untracked: found.untracked,
            absent: found.absent,
            dirty_submodules: found.dirty_submodules,
            sightings: Sightings {
                permissions: scan.permissions,
                ..found.sightings
            },
            changed_at: scan.changed_at,
            index: Arc::clone(&index),
            index_file,
            head_mark,
            only_tracked,
        };
        *repo.env_file_places.lock() = Some(fingerprint.env_file_places());
        Ok(fingerprint)
    }

    /// The paths that git does not track and that may be env files, or hold some.
    fn env_file_places(&self) -> Vec<BString> {
        let seen = &self.sightings;
        let untracked = self.untracked.iter().map(|(path, _)| path);
        let paths = seen
            .ignored
            .iter()
            .chain(&seen.other_env_files)
            .chain(untracked);
        paths
            .filter(|path| may_lead_to_env_file(path))
            .cloned()
            .collect()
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

    /// Tracked files that were written between this fingerprint and `later`, even if their bytes
    /// came back.
    pub fn rewritten_until(&self, later: &Self) -> Vec<BString> {
        if Arc::ptr_eq(&self.index, &later.index) && self.changed_at == later.changed_at {
            return Vec::new();
        }

        let later_entries = later.index.entries();
        let mut rewritten = Vec::new();
        for (entry, changed_at) in self.index.entries().iter().zip(&self.changed_at) {
            if entry.item.as_blob().is_some()
                && let Ok(position) = later_entries.binary_search_by_key(&entry.path, |it| it.path)
                && later.changed_at[position] != *changed_at
            {
                rewritten.push(entry.path.to_owned());
            }
        }
        rewritten
    }

    /// The files that checkouts added, changed or removed between this fingerprint and `later`.
    /// Where no reflog tells which, git's own HEAD file stands for them.
    pub fn switched_until(&self, repo: &Repo, later: &Self) -> Vec<BString> {
        if self.head == later.head && self.head_mark.switched_unlogged_until(&later.head_mark) {
            return vec![".git/HEAD".into()];
        }

        let mut paths = Vec::new();
        for (from, to) in repo.checkouts_between(&self.head_mark, &later.head_mark) {
            if let Some(changes) = diff_commits(repo, from, to).or_log("follow a checkout") {
                paths.extend(changes.into_iter().map(|change| change.path));
            }
        }
        paths
    }

    /// Whether a checkout, reset or stash happened in between, even one that was undone.
    pub fn head_moved_until(&self, later: &Self) -> bool {
        self.head != later.head || self.head_mark != later.head_mark
    }
}

fn diff_commits(repo: &Repo, from: ObjectId, to: ObjectId) -> Result<Vec<Change>> {
    repo.diff(repo.commit(from)?.tree, repo.commit(to)?.tree)
}

fn nested_files(repo: &Repo, head: ObjectId) -> Result<NestedFiles> {
    let fingerprint = Fingerprint::take(repo)?;
    let differs = fingerprint.tree != repo.commit(head)?.tree;
    Ok(NestedFiles {
        is_dirty: differs || !fingerprint.dirty_submodules.is_empty(),
        env_file_places: fingerprint.env_file_places(),
        absent: fingerprint.absent,
    })
}
