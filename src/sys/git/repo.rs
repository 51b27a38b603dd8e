//! An open repository.

use super::config_doubts::{Doubts, command_line_settings};
use super::error::{describe, failed};
use super::installation;
use crate::model::error::{During, Error, ErrorCode, OrLog, Result};
use crate::model::failure_kind::FailureKind;
use crate::model::ids::ObjectId;
use crate::sys::{platform, shared_access};
use gix::bstr::BStr;
use parking_lot::Mutex;
use std::collections::HashMap;
use std::env;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use thread_local::ThreadLocal;

const DELTA_CACHE_BYTES: usize = 8 << 20;
/// Each check with `inputs` reads the same few trees.
const OBJECT_CACHE_BYTES: usize = 1 << 20;

/// Threads can share it, and a clone stands for the same open repository.
#[derive(Clone)]
pub struct Repo {
    shared: Arc<gix::ThreadSafeRepository>,
    /// gix keeps its caches in a handle that only one thread may use.
    handles: Arc<ThreadLocal<gix::Repository>>,
    pub(super) root: Option<PathBuf>,
    pub(super) git_dir: PathBuf,
    pub(super) common_dir: PathBuf,
    /// Objects of uncommitted files. They stay out of the user's own object store.
    pub(super) snapshots: gix::odb::loose::Store,
    /// Objects of a push that the server has not accepted yet.
    pub(super) quarantine: Option<Arc<Mutex<gix::odb::Handle>>>,
    /// Trees that were computed and have not been written anywhere.
    pub(super) unwritten: Arc<Mutex<HashMap<ObjectId, Vec<u8>>>>,
    /// The objects that this process has added to the repository's own store, until they are asked for.
    pub(super) created: Arc<Mutex<Vec<ObjectId>>>,
    pub(super) doubts: Arc<Doubts>,
    /// The config as git lists it, once a setting in doubt has been needed.
    pub(super) listed_config: Arc<OnceLock<Option<gix::config::File>>>,
    /// Where the last fingerprint saw that env files may be, which saves a second search.
    pub env_file_places: Arc<Mutex<Option<Vec<gix::bstr::BString>>>>,
    pub(super) opened_by: OpenedBy,
    pub(super) wrapper: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum OpenedBy {
    /// Git's variables in our own environment refer to this repository.
    Discovery,
    /// It is inside the discovered one, whose `git -c` settings apply to it too.
    Parent,
    /// Those variables may refer to another one.
    Path,
}

impl Repo {
    /// The repository that `git` itself would use in `directory`.
    pub fn discover(directory: &Path) -> Result<Self> {
        // gix has a use of its own for some of these, such as `core.sharedRepository`.
        let mut core_settings = command_line_settings().unwrap_or_default();
        core_settings.retain(|setting| setting.starts_with("core."));
        let options = open_options().cli_overrides(core_settings);
        // Git ignores a ceiling that is not above the current folder.
        let search = gix::discover::upwards::Options {
            match_ceiling_dir_or_error: false,
            ..Default::default()
        };
        let gix = gix::discover_with_environment_overrides_opts(directory, search, options)
            .map_err(|cause| not_opened(directory, &describe(&cause)).caused_by(cause))?;

        let mut repo = Self::from_gix(gix, OpenedBy::Discovery)?;
        repo.require_safe(directory)?;
        installation::remember(repo.root.as_deref());
        if let Some(path) = env::var_os("GIT_QUARANTINE_PATH") {
            let objects =
                gix::odb::at(path, repo.gix().object_hash()).during("open the pushed objects")?;
            repo.quarantine = Some(Arc::new(Mutex::new(objects)));
        }
        Ok(repo)
    }

    /// The repository at exactly `path`, whatever the environment says.
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_as(path, OpenedBy::Path)
    }

    fn open_as(path: &Path, opened_by: OpenedBy) -> Result<Self> {
        let gix = gix::open_opts(path, open_options()).map_err(failed("open a repository"))?;
        let mut repo = Self::from_gix(gix, opened_by)?;
        if repo.root.is_some() {
            repo.root = Some(path.canonicalize().during("resolve the working tree")?);
        }
        Ok(repo)
    }

    fn from_gix(gix: gix::Repository, opened_by: OpenedBy) -> Result<Self> {
        let resolve = |path: &Path| {
            path.canonicalize()
                .during(format_args!("resolve {}", path.display()))
        };
        let common_dir = resolve(gix.common_dir())?;
        let command_line = match opened_by {
            OpenedBy::Discovery | OpenedBy::Parent => command_line_settings(),
            OpenedBy::Path => Some(Vec::new()),
        };
        let doubts = Doubts::find(gix.config_snapshot().plumbing(), command_line.as_deref());
        if let Some(setting) = gix.config_snapshot().string("core.sharedRepository") {
            shared_access::note_repository(&common_dir, &setting.to_string());
        }
        Ok(Self {
            root: gix.workdir().map(resolve).transpose()?,
            git_dir: resolve(gix.git_dir())?,
            snapshots: gix::odb::loose::Store::at(
                common_dir.join("receipts/evidence/objects"),
                gix.object_hash(),
            ),
            common_dir,
            shared: Arc::new(gix.into_sync()),
            handles: Arc::default(),
            quarantine: None,
            unwritten: Arc::default(),
            created: Arc::default(),
            doubts: Arc::new(doubts),
            listed_config: Arc::default(),
            env_file_places: Arc::default(),
            opened_by,
            wrapper: Vec::new(),
        })
    }

    /// The handle of the calling thread.
    pub(super) fn gix(&self) -> &gix::Repository {
        self.handles.get_or(|| {
            let mut gix = self.shared.to_thread_local();
            // Anyone who can push can add a replace ref, and so show a proven commit in place of a
            // broken one.
            gix.objects.ignore_replacements = true;
            gix.object_cache_size_if_unset(OBJECT_CACHE_BYTES);
            // Packed notes are long chains of deltas, and each would be rebuilt from its root.
            gix.objects.set_pack_cache(|| {
                Box::new(gix::odb::pack::cache::lru::MemoryCappedHashmap::new(
                    DELTA_CACHE_BYTES,
                ))
            });
            gix
        })
    }

    /// A submodule or other repository whose root is `path` in the working tree.
    pub fn nested(&self, path: &BStr) -> Option<Self> {
        let root = self.path_of(path).ok()?;
        if root.join(".git").symlink_metadata().is_err() {
            return None;
        }
        let opened_by = match self.opened_by {
            OpenedBy::Discovery | OpenedBy::Parent => OpenedBy::Parent,
            OpenedBy::Path => OpenedBy::Path,
        };
        let repo = Self::open_as(&root, opened_by)
            .or_log(format_args!("open the repository in {path}"))?;
        Some(repo.wrapped_in(&self.wrapper))
    }

    /// From now on `git` runs under `wrapper`: a replayed command can edit this repository's
    /// config.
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
        Ok(self.root()?.join(platform::path_from(path)))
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

/// gix has one type for all its errors, so only its words tell these two apart.
fn not_opened(directory: &Path, cause: &str) -> Error {
    if cause.contains("ould not find a git repository")
        || cause.contains("not appear to be a git repository")
    {
        let message = format!("{} is not in a git repository", directory.display());
        Error::new(
            ErrorCode::NotARepository,
            message,
            "change into your project, or run `git init` first",
        )
        .of_kind(FailureKind::OutsideRepository)
    } else {
        let message = format!(
            "could not open the repository at {}: {cause}",
            directory.display()
        );
        Error::new(
            ErrorCode::NotARepository,
            message,
            "see what `git status` says here",
        )
    }
}

fn open_options() -> gix::open::Options {
    // Whose repository may be used is decided in `require_safe`.
    let options = gix::open::Options::default().with_enforced_trust(gix::sec::Trust::Full);
    match installation::built_in_config() {
        Some(path) if env::var_os("GIT_CONFIG_SYSTEM").is_none() => {
            options.system_config_path(path)
        }
        _ => options,
    }
}
