//! Writes out a tree with its submodules and its LFS files.

use super::contents::{Contents, LargeFile};
use super::scratch::ScratchFolder;
use crate::model::error::{During, Error, ErrorCode, OrLog, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::Digest;
use crate::sys::git::{BString, Repo};
use crate::sys::platform;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

/// The name of the checkout in its scratch folder.
const ROOT: &str = "tree";

pub struct Checkout {
    pub repo: Repo,
    pub tree: ObjectId,
    /// LFS files that were filled in, and those whose content was not at hand.
    pub large_files: Vec<BString>,
    pub unfilled: Vec<BString>,
    scratch: ScratchFolder,
}

impl Checkout {
    /// `commit` becomes HEAD; where its tree is another, the difference shows as staged.
    pub fn build(repo: &Repo, tree: ObjectId, commit: Option<ObjectId>) -> Result<Self> {
        let contents = Contents::of(repo, tree, commit)?;
        let scratch = ScratchFolder::create(repo)?;
        let root = scratch.path().join(ROOT);
        fs::create_dir(&root).during("make a checkout")?;

        for part in &contents.parts {
            let source = part.source.as_ref().unwrap_or(repo);
            let objects = [source.objects_dir(), source.snapshot_dir().to_owned()];
            let folder = resolve_inside(&root, &part.path)?;
            Repo::init_borrowing(&folder, part.tree.into(), &objects, part.commit)?
                .check_out(part.tree)?;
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

        Ok(Self {
            repo: Repo::open(&root)?,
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

fn resolve_inside(root: &Path, path: &BString) -> Result<PathBuf> {
    match root.join(platform::path_from(path)).canonicalize() {
        Ok(resolved) if resolved.starts_with(root) => Ok(resolved),
        _ => Err(Error::new(
            ErrorCode::BadInput,
            "the tree has a path that leads outside it",
            "check it with `git fsck`",
        )),
    }
}

fn is_at_hand(large: &LargeFile) -> bool {
    let digest = File::open(&large.stored_at).and_then(Digest::of_reader);
    digest.or_log("read an LFS file") == Some(large.digest)
}

/// Unlike `fs::copy`, it leaves the permissions of `to` as git set them.
fn copy_content(from: &Path, to: &Path) -> io::Result<u64> {
    io::copy(&mut File::open(from)?, &mut File::create(to)?)
}
