//! A tree built in a new folder outside the repository, sharing no refs, config, hooks or ignored files with it.

mod contents;

pub use contents::{Contents, large_file_path};

use crate::model::error::{During, Error, ErrorCode, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::Digest;
use crate::sys::git::{BString, Repo};
use crate::sys::{files, platform};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

const PREFIX: &str = "git-receipt-checkout-";
const LOCK: &str = "in-use";

pub struct Checkout {
    pub repo: Repo,
    pub tree: ObjectId,
    /// LFS files that were filled in, and those whose content was not at hand.
    pub large_files: Vec<BString>,
    pub unfilled: Vec<BString>,
    scratch: Scratch,
}

struct Scratch {
    folder: PathBuf,
    _in_use: File,
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if self.folder.join(LOCK).exists() {
            files::remove_folder(&self.folder);
        }
    }
}

impl Checkout {
    /// `commit` becomes HEAD; where its tree is another, the difference shows as staged.
    pub fn build(repo: &Repo, tree: ObjectId, commit: Option<ObjectId>) -> Result<Self> {
        let contents = Contents::of(repo, tree, commit)?;
        let scratch = Scratch::create(repo.root().ok())?;
        let root = scratch.folder.join("tree");
        let inside = |path: &BString| {
            let path = root
                .join(platform::path_from(path))
                .canonicalize()
                .ok()
                .filter(|path| path.starts_with(&root));
            path.ok_or_else(|| {
                Error::new(
                    ErrorCode::BadInput,
                    "the tree has a path that leads outside it",
                    "check it with `git fsck`",
                )
            })
        };
        fs::create_dir(&root).during("make a checkout")?;
        for part in &contents.parts {
            let source = part.source.as_ref().unwrap_or(repo);
            let objects = [source.objects_dir(), source.snapshot_dir().to_owned()];
            Repo::init_borrowing(
                &inside(&part.path)?,
                part.tree.into(),
                &objects,
                part.commit,
            )?
            .check_out(part.tree)?;
        }
        let (mut large_files, mut unfilled) = (Vec::new(), Vec::new());
        for large in contents.large_files {
            let destination = inside(&large.path)?;
            if File::open(&large.stored_at)
                .and_then(Digest::of_reader)
                .is_ok_and(|digest| digest == large.digest)
            {
                let fill = || {
                    std::io::copy(
                        &mut File::open(&large.stored_at)?,
                        &mut File::create(&destination)?,
                    )
                };
                fill().during("copy an LFS file")?;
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
        &self.scratch.folder
    }

    /// Leaves the checkout on disk, and says where.
    pub fn keep(&self) -> PathBuf {
        let _ = fs::remove_file(self.scratch.folder.join(LOCK));
        self.scratch.folder.join("tree")
    }
}

impl Scratch {
    fn create(original: Option<&Path>) -> Result<Self> {
        // Below the original, Node and Cargo would find its `node_modules` and its workspace.
        let outside =
            |folder: &PathBuf| original.is_none_or(|original| !folder.starts_with(original));
        let candidates = [std::env::temp_dir(), "/tmp".into(), "/var/tmp".into()];
        let base = candidates
            .iter()
            .filter_map(|folder| folder.canonicalize().ok())
            .find(outside)
            .unwrap_or_else(std::env::temp_dir);
        sweep(&base);
        let folder = tempfile::Builder::new()
            .prefix(PREFIX)
            .tempdir_in(&base)
            .during("make a folder for the checkout")?
            .keep();
        platform::set_mode(&folder, 0o700).during("make the checkout private")?;
        Ok(Self {
            _in_use: files::lock(&folder.join(LOCK))?,
            folder,
        })
    }
}

/// Removes checkouts whose process was killed before it could.
fn sweep(base: &Path) {
    for entry in fs::read_dir(base).into_iter().flatten().flatten() {
        if !entry
            .file_name()
            .as_encoded_bytes()
            .starts_with(PREFIX.as_bytes())
            || !entry.file_type().is_ok_and(|kind| kind.is_dir())
        {
            continue;
        }
        let Ok(lock) = platform::open_regular(&entry.path().join(LOCK)) else {
            continue;
        };
        let age = lock
            .metadata()
            .and_then(|lock| lock.modified())
            .ok()
            .and_then(|made| made.elapsed().ok());
        if age > Some(Duration::from_secs(60))
            && platform::is_ours(&entry.path())
            && lock.try_lock().is_ok()
        {
            files::remove_folder(&entry.path());
        }
    }
}
