//! Writes out a tree with its submodules, its LFS files and, if asked, its history.

use super::contents::{Contents, LargeFile, Part};
use super::inside::resolve_inside;
use super::scratch::ScratchFolder;
use super::smudge;
use crate::model::error::{During, OrLog, Result};
use crate::model::history::Histories;
use crate::model::ids::ObjectId;
use crate::model::receipt::Digest;
use crate::sys::git::{BString, Repo};
use crate::worktree::filtered::FilteredFiles;
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

/// The name of the checkout in its scratch folder.
const ROOT: &str = "tree";

/// What a checkout is to have.
#[derive(Clone)]
pub struct Blueprint {
    pub tree: ObjectId,
    /// It becomes HEAD; where its tree is another, the difference shows as staged.
    pub commit: Option<ObjectId>,
    pub history: Option<Histories>,
    /// Filters that another clone requires. Files under one that is not set up here are locked.
    pub filters: BTreeSet<String>,
}

impl Blueprint {
    pub fn new(tree: ObjectId, commit: Option<ObjectId>) -> Self {
        Self {
            tree,
            commit,
            history: None,
            filters: BTreeSet::new(),
        }
    }
}

pub struct Checkout {
    pub repo: Repo,
    pub tree: ObjectId,
    /// LFS files that were filled in, and those whose content was not at hand.
    pub large_files: Vec<BString>,
    pub unfilled: Vec<BString>,
    pub filtered: FilteredFiles,
    /// The digest of its history, if it has one.
    pub history: Option<Digest>,
    scratch: ScratchFolder,
}

impl Checkout {
    pub fn build(repo: &Repo, blueprint: &Blueprint) -> Result<Self> {
        let tree = blueprint.tree;
        let histories = blueprint.history.as_ref();
        let contents = Contents::of(repo, tree, blueprint.commit)?;
        let scratch = ScratchFolder::create(repo)?;
        let root = scratch.path().join(ROOT);
        fs::create_dir(&root).during("make a checkout")?;

        let mut needed_filters = blueprint.filters.clone();
        for part in &contents.parts {
            let source = part.source_or(repo);
            build_part(&root, part, source, histories)?;
            needed_filters.extend(source.restoring_filters());
        }

        let mut large_files = Vec::new();
        let mut unfilled = Vec::new();
        for large in contents.large_files {
            let destination = resolve_inside(&root, &large.path)?;
            if is_at_hand(&large) {
                copy_content(&large.stored_at, &destination).during("copy an LFS file")?;
                large_files.push(large.path);
            } else {
                unfilled.push(large.path);
            }
        }

        let built = Repo::open(&root)?;
        let filtered = FilteredFiles::in_index(&built, &needed_filters)?;
        if let Some(histories) = histories
            && histories.index != tree
        {
            built.reset_index(histories.index)?;
        }
        Ok(Self {
            repo: built,
            filtered,
            history: histories.map(|histories| histories.project.digest()),
            tree,
            large_files,
            unfilled,
            scratch,
        })
    }

    /// The folder around the tree, for a virtualenv and the like. It goes when the checkout does.
    pub fn scratch_dir(&self) -> &Path {
        self.scratch.path()
    }

    /// Leaves the checkout on disk, and says where.
    pub fn keep(&self) -> PathBuf {
        self.scratch.keep();
        self.scratch.path().join(ROOT)
    }
}

fn build_part(
    root: &Path,
    part: &Part,
    source: &Repo,
    histories: Option<&Histories>,
) -> Result<()> {
    let objects = [source.objects_dir(), source.snapshot_dir().to_owned()];
    let folder = resolve_inside(root, &part.path)?;
    let built = Repo::init_borrowing(&folder, part.tree.into(), &objects, part.commit)?;
    if let Some(history) = histories.and_then(|histories| histories.of(part.commit)) {
        built.adopt_history(history)?;
    }
    smudge::check_out(&built, part.tree, source)
}

fn is_at_hand(large: &LargeFile) -> bool {
    let digest = File::open(&large.stored_at).and_then(Digest::of_reader);
    digest.or_log("read an LFS file") == Some(large.digest)
}

/// Unlike `fs::copy`, it leaves the permissions of `to` as git set them.
fn copy_content(from: &Path, to: &Path) -> io::Result<u64> {
    io::copy(&mut File::open(from)?, &mut File::create(to)?)
}
