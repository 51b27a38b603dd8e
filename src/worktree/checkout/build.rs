//! Writes out a tree with its submodules, its LFS files and, if asked, its history.

use super::contents::{Contents, LargeFile, Part};
use super::inside::resolve_inside;
use super::scratch::ScratchFolder;
use super::smudge;
use crate::model::error::{During, OrLog, Result};
use crate::model::history::Histories;
use crate::model::ids::ObjectId;
use crate::model::receipt::Digest;
use crate::sys::files;
use crate::sys::git::{BString, Change, Repo, TreeEntry};
use crate::worktree::Fingerprint;
use crate::worktree::filtered::FilteredFiles;
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// The name of the checkout in its scratch folder.
const ROOT: &str = "tree";
const END_OF_SETUP: &str = "end-of-setup";
/// Git compares each file with each path that it is given, so for more it is quicker to read the
/// tree.
const MAX_RESTORED: usize = 32;

/// What a checkout is to have.
#[derive(Clone)]
pub struct Blueprint {
    pub tree: ObjectId,
    /// It becomes HEAD; where its tree is another, the difference shows as staged.
    pub commit: Option<ObjectId>,
    pub history: Option<Histories>,
    /// Filters that another clone requires. Files under one that is not set up here are locked.
    pub filters: BTreeSet<String>,
    /// Present if `tree` is made from the inputs of a check.
    pub confinement: Option<Confinement>,
}

#[derive(Clone)]
pub struct Confinement {
    /// The tree of the inputs, which the receipt names.
    pub inputs: ObjectId,

    /// Whether the files of the tree are all that it takes: it has no submodule, and names no filter.
    pub is_plain: bool,
    /// Every file of `inputs`, by path.
    pub files: Vec<TreeEntry>,
}

impl Blueprint {
    pub fn new(tree: ObjectId, commit: Option<ObjectId>) -> Self {
        Self {
            tree,
            commit,
            history: None,
            filters: BTreeSet::new(),
            confinement: None,
        }
    }

    /// The tree that a receipt from this checkout names.
    pub fn stated_tree(&self) -> ObjectId {
        self.confinement
            .as_ref()
            .map_or(self.tree, |confinement| confinement.inputs)
    }

    /// Empty unless it is confined.
    pub fn input_files(&self) -> &[TreeEntry] {
        self.confinement
            .as_ref()
            .map_or(&[], |confinement| &confinement.files)
    }

    pub fn is_plain(&self) -> bool {
        self.confinement
            .as_ref()
            .is_some_and(|confinement| confinement.is_plain)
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
    /// The tree that a receipt from this checkout names.
    pub stated_tree: ObjectId,
    /// Its files, if they have been read since they were last written.
    pub fingerprint: Option<Fingerprint>,
    scratch: PathBuf,
    /// None for a warm checkout, which outlasts this value.
    temporary: Option<ScratchFolder>,
}

impl Checkout {
    pub fn build(repo: &Repo, blueprint: &Blueprint) -> Result<Self> {
        Self::build_temporary(repo, blueprint, ScratchFolder::create(repo)?)
    }

    /// As fresh as any other, but at the path of the earlier ones that this process built in this way and has removed.
    pub fn build_at_shared_path(repo: &Repo, blueprint: &Blueprint) -> Result<Self> {
        Self::build_temporary(repo, blueprint, ScratchFolder::create_at_shared_path(repo)?)
    }

    fn build_temporary(repo: &Repo, blueprint: &Blueprint, folder: ScratchFolder) -> Result<Self> {
        let built = Self::build_in(
            repo,
            blueprint,
            &folder.path().join(ROOT),
            folder.path().to_owned(),
        )?;
        Ok(Self {
            temporary: Some(folder),
            ..built
        })
    }

    /// Takes over the checkout at `root`, for a blueprint that is plain. `changes` lead to its
    /// tree.
    pub fn update(
        blueprint: &Blueprint,
        changes: &[Change],
        root: &Path,
        scratch: PathBuf,
    ) -> Result<Self> {
        if let Some(commit) = blueprint.commit {
            Repo::set_parentless_head(root, commit)?;
        }
        let repo = Repo::open(root)?;
        let is_edit = |change: &Change| change.before.is_some() && change.after.is_some();
        if changes.len() > MAX_RESTORED || !changes.iter().all(is_edit) {
            repo.check_out(blueprint.tree)?;
        } else if !changes.is_empty() {
            let paths: Vec<BString> = changes.iter().map(|change| change.path.clone()).collect();
            repo.restore_files(blueprint.tree, &paths)
                .or_log("update some files of a warm checkout");
        }
        let has_attributes = blueprint
            .input_files()
            .iter()
            .any(|(path, _)| path.ends_with(b".gitattributes"));
        Ok(Self {
            filtered: if has_attributes {
                FilteredFiles::in_index(&repo, &blueprint.filters)?
            } else {
                FilteredFiles::default()
            },
            repo,
            tree: blueprint.tree,
            large_files: Vec::new(),
            unfilled: Vec::new(),
            history: None,
            stated_tree: blueprint.stated_tree(),
            fingerprint: None,
            scratch,
            temporary: None,
        })
    }

    /// `update` may take the other files on trust. This reads them all, and writes those that are
    /// wrong.
    pub fn confirm(&mut self) -> Result<()> {
        let found = Fingerprint::of_tracked_files(&self.repo)?;
        if found.tree == self.tree {
            self.fingerprint = Some(found);
            return Ok(());
        }
        self.repo.check_out(self.tree)
    }

    /// There must be nothing at `root` yet.
    pub fn build_in(
        repo: &Repo,
        blueprint: &Blueprint,
        root: &Path,
        scratch: PathBuf,
    ) -> Result<Self> {
        let tree = blueprint.tree;
        let histories = blueprint.history.as_ref();
        let contents = Contents::of(repo, tree, blueprint.commit)?;

        fs::create_dir(root).during("make a checkout")?;

        let mut needed_filters = blueprint.filters.clone();
        for part in &contents.parts {
            let source = part.source_or(repo);
            build_part(root, part, source, histories)?;
            needed_filters.extend(source.restoring_filters());
        }

        let mut large_files = Vec::new();
        let mut unfilled = Vec::new();
        for large in contents.large_files {
            let destination = resolve_inside(root, &large.path)?;
            if is_at_hand(&large) {
                copy_content(&large.stored_at, &destination).during("copy an LFS file")?;
                large_files.push(large.path);
            } else {
                unfilled.push(large.path);
            }
        }

        let built = Repo::open(root)?;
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
            stated_tree: blueprint.stated_tree(),
            fingerprint: None,
            scratch,
            temporary: None,
        })
    }

    /// The folder around the tree, for a virtualenv and the like. It goes when the checkout does.
    pub fn scratch_dir(&self) -> &Path {
        &self.scratch
    }

    /// Call it between `setup` and the command, so that the files of the two can be told apart.
    pub fn mark_end_of_setup(&self) -> Result<()> {
        files::replace(&self.scratch.join(END_OF_SETUP), b"")
    }

    pub fn end_of_setup(&self) -> Option<SystemTime> {
        fs::metadata(self.scratch.join(END_OF_SETUP))
            .and_then(|file| file.modified())
            .or_log("see when setup ended")
    }

    pub fn is_fresh(&self) -> bool {
        self.temporary.is_some()
    }

    /// Leaves the checkout on disk, and says where.
    pub fn keep(&self) -> PathBuf {
        if let Some(folder) = &self.temporary {
            folder.keep();
        }
        self.scratch.join(ROOT)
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
