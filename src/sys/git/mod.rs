//! The only code that touches gix or runs `git`.

mod apply;
mod command;
mod config;
mod conversion;
mod history;
mod index;
mod integrity;
mod lineage;
mod objects;
mod pack;
mod path_rules;
mod refs;
mod remote;
mod scratch;
mod tree;

pub use command::is_repository_variable;
pub use config::{colour_is_off, global_setting, pager, version};
pub use gix::ObjectId;
pub use gix::bstr::{BStr, BString, ByteSlice};
pub use index::{Index, IndexEntry};
pub use objects::{Hashed, ObjectFormat, Place};
pub use path_rules::{Conversion, PathRules};
pub use refs::Head;
pub use tree::{Change, Item, Mode, TreeEntry};

use crate::model::error::{During, Error, ErrorCode, Result};
use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

const DELTA_CACHE_BYTES: usize = 8 << 20;

pub struct Repo {
    gix: gix::Repository,
    root: Option<PathBuf>,
    git_dir: PathBuf,
    common_dir: PathBuf,
    /// Objects of uncommitted files. They stay out of the user's own object store.
    snapshots: gix::odb::loose::Store,
    /// Objects of a push that the server has not accepted yet.
    quarantine: Option<gix::odb::Handle>,
    /// Trees that were computed and have not been written anywhere.
    unwritten: RefCell<HashMap<ObjectId, Vec<u8>>>,
    /// Whether git's variables in our own environment refer to this repository.
    ambient: bool,
    wrapper: Vec<String>,
}

impl Repo {
    /// The repository that `git` itself would use here.
    pub fn discover() -> Result<Self> {
        let here = std::env::current_dir().during("read the current directory")?;
        let options = gix::open::Options::default()
            .bail_if_untrusted(true)
            .cli_overrides(config::command_line_settings());
        // Git ignores a ceiling that is not above the current folder.
        let search = gix::discover::upwards::Options {
            match_ceiling_dir_or_error: false,
            ..Default::default()
        };
        let gix = gix::discover_with_environment_overrides_opts(&here, search, options).map_err(
            |cause| {
                let cause = describe(&cause);
                if cause.contains("ould not find a git repository")
                    || cause.contains("not appear to be a git repository")
                {
                    let message = format!("{} is not in a git repository", here.display());
                    Error::new(
                        ErrorCode::NotARepository,
                        message,
                        "change into your project, or run `git init` first",
                    )
                } else {
                    let message = format!(
                        "could not open the repository at {}: {cause}",
                        here.display()
                    );
                    Error::new(
                        ErrorCode::NotARepository,
                        message,
                        "see what `git status` says here",
                    )
                }
            },
        )?;
        let mut repo = Self::over(gix, true)?;
        if let Some(path) = std::env::var_os("GIT_QUARANTINE_PATH") {
            repo.quarantine =
                Some(gix::odb::at(path, repo.gix.object_hash()).during("open the pushed objects")?);
        }
        Ok(repo)
    }

    /// The repository at exactly `path`, whatever the environment says.
    pub fn open(path: &Path) -> Result<Self> {
        let gix = gix::open(path).map_err(failed("open a repository"))?;
        let mut repo = Self::over(gix, false)?;
        if repo.root.is_some() {
            repo.root = Some(path.canonicalize().during("resolve the working tree")?);
        }
        Ok(repo)
    }

    fn over(mut gix: gix::Repository, ambient: bool) -> Result<Self> {
        // Anyone who can push can add a replace ref, and so show a proven commit in place of a broken one.
        gix.objects.ignore_replacements = true;
        // Packed notes are long chains of deltas, and each would be rebuilt from its root.
        gix.objects.set_pack_cache(|| {
            Box::new(gix::odb::pack::cache::lru::MemoryCappedHashmap::new(
                DELTA_CACHE_BYTES,
            ))
        });
        let resolve = |path: &Path| {
            path.canonicalize()
                .during(format_args!("resolve {}", path.display()))
        };
        let common_dir = resolve(gix.common_dir())?;
        Ok(Self {
            root: gix.workdir().map(resolve).transpose()?,
            git_dir: resolve(gix.git_dir())?,
            snapshots: gix::odb::loose::Store::at(
                common_dir.join("receipts/evidence/objects"),
                gix.object_hash(),
            ),
            common_dir,
            gix,
            quarantine: None,
            unwritten: RefCell::default(),
            ambient,
            wrapper: Vec::new(),
        })
    }

    /// A submodule or other repository whose root is `path` in the working tree.
    pub fn nested(&self, path: &BStr) -> Option<Self> {
        let root = self.path_of(path).ok()?;
        root.join(".git").symlink_metadata().ok()?;
        Some(Self::open(&root).ok()?.wrapped_in(&self.wrapper))
    }

    /// From now on `git` runs under `wrapper`: a replayed command can edit this repository's config.
    pub fn wrapped_in(mut self, wrapper: &[String]) -> Self {
        self.wrapper = wrapper.to_vec();
        self
    }

    pub fn root(&self) -> Result<&Path> {
        self.root.as_deref().ok_or_else(|| {
            Error::usage(
                "this repository has no working tree",
                "name a revision, or run this in a clone with files checked out",
            )
        })
    }

    pub fn is_bare(&self) -> bool {
        self.root.is_none()
    }

    pub fn path_of(&self, path: &BStr) -> Result<PathBuf> {
        Ok(self.root()?.join(crate::sys::platform::path_from(path)))
    }

    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    /// Where the ledger, the evidence and the caches live.
    pub fn state_dir(&self) -> PathBuf {
        self.common_dir.join("receipts")
    }
}

fn describe(cause: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(cause), |cause| cause.source());
    let mut messages: Vec<String> = chain.map(ToString::to_string).collect();
    messages.dedup();
    messages.join(": ")
}

fn failed<E: std::error::Error>(action: &str) -> impl Fn(E) -> Error {
    move |cause| {
        let cause = describe(&cause);
        let full = cause.contains("No space left") || cause.contains("quota");
        let hint = if full {
            "free some disk space and try again"
        } else {
            "check the repository with `git status` and `git fsck`"
        };
        Error::new(
            ErrorCode::GitFailed,
            format!("could not {action}: {cause}"),
            hint,
        )
    }
}
