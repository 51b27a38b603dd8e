//! Where the user's `git` keeps its system-wide files. That is fixed when git is built: conda,
//! Homebrew and a build from source each use a folder of their own.
//!
//! Asking takes longer than a whole `check`, so the answer is remembered until the program changes.

use super::ByteSlice;
use super::command::{Git, RepositoryVariables};
use crate::model::error::OrLog;
use crate::model::receipt::Digest;
use crate::sys::files;
use crate::sys::platform::{self, OnDisk};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

/// These hide or replace the paths that git was built with.
const OVERRIDES: [&str; 4] = [
    "GIT_ATTR_NOSYSTEM",
    "GIT_CONFIG_NOSYSTEM",
    "GIT_CONFIG_SYSTEM",
    "GIT_EXEC_PATH",
];
const USUAL_CONFIG: &str = "/etc/gitconfig";

#[derive(Serialize, Deserialize)]
enum Installation {
    Known {
        config: PathBuf,
    },
    /// `git` is a version manager's shim or another wrapper, which may start a different git each
    /// time.
    Wrapper,
}

#[derive(Serialize, Deserialize)]
struct Record {
    /// Changes when the program is replaced.
    stamp: String,
    installation: Installation,
}

struct Found {
    record: Record,
    /// Where to remember the record, if it is new.
    unsaved: Option<PathBuf>,
}

static FOUND: LazyLock<Option<Found>> = LazyLock::new(find);
static ATTRIBUTES: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let is_off = env::var_os("GIT_ATTR_NOSYSTEM")
        .and_then(|value| gix::config::Boolean::try_from(value).ok())
        .is_some_and(|value| value.0);
    if is_off {
        return None;
    }
    let config = built_in_config().map(Path::to_owned);
    Some(
        config
            .or_else(ask_for_config)?
            .with_file_name("gitattributes"),
    )
});

/// The system's config file, unless the environment names another. Nothing if only a call of `git`
/// can tell.
pub fn built_in_config() -> Option<&'static Path> {
    match &FOUND.as_ref()?.record.installation {
        Installation::Known { config } => Some(config),
        Installation::Wrapper => None,
    }
}

pub fn system_attributes() -> Option<PathBuf> {
    ATTRIBUTES.clone()
}

/// Saves what was learned, but never inside `working_tree`, whose fingerprint that would change.
pub fn remember(working_tree: Option<&Path>) {
    if let Some(found) = &*FOUND
        && let Some(file) = &found.unsaved
        && !working_tree.is_some_and(|root| is_inside(file, root))
        && let Some(bytes) = serde_json::to_vec(&found.record).or_log("describe git")
    {
        files::replace(file, &bytes).or_log("remember where git is installed");
    }
}

fn is_inside(file: &Path, root: &Path) -> bool {
    let existing = file.ancestors().find_map(|path| path.canonicalize().ok());
    existing.is_some_and(|path| path.starts_with(root))
}

fn find() -> Option<Found> {
    let program = env::split_paths(&env::var_os("PATH")?)
        .map(|folder| folder.join("git"))
        .find(|path| platform::is_executable(path))?
        .canonicalize()
        .or_log("find git")?;
    let on_disk = OnDisk::at(&program).or_log("look at git")??;
    let stamp = format!("{:?}", on_disk.stat);

    let file = record_file(&program);
    let remembered = file
        .as_deref()
        .and_then(read_record)
        .filter(|record| record.stamp == stamp);
    if let Some(record) = remembered {
        return Some(Found {
            record,
            unsaved: None,
        });
    }

    let installation = if is_git_itself(on_disk.size)? {
        let config = ask_for_config()?;
        Installation::Known { config }
    } else {
        Installation::Wrapper
    };
    Some(Found {
        record: Record {
            stamp,
            installation,
        },
        unsaved: file,
    })
}

/// It decides which config is read, so it stays out of `~/.cache`, where sandboxes often let a
/// command write.
fn record_file(program: &Path) -> Option<PathBuf> {
    let name = Digest::of(program.as_os_str().as_encoded_bytes()).short();
    let folder = platform::user_dir("XDG_STATE_HOME", ".local/state")?;
    Some(folder.join("gits").join(name))
}

fn read_record(file: &Path) -> Option<Record> {
    let bytes = fs::read(file).or_log("read where git is installed")?;
    serde_json::from_slice(&bytes).or_log("read where git is installed")
}

/// Git keeps a link to itself, or a copy, among its own programs.
fn is_git_itself(size: u64) -> Option<bool> {
    let programs = path_printed_by(plain_git("--exec-path"))?;
    let real = programs.join("git").metadata();
    Some(real.is_ok_and(|real| real.len() == size))
}

fn ask_for_config() -> Option<PathBuf> {
    path_printed_by(plain_git("var GIT_CONFIG_SYSTEM")).or_else(ask_old_git_for_config)
}

/// Before 2.42, git tells the path only to the editor, and with its symlinks resolved.
fn ask_old_git_for_config() -> Option<PathBuf> {
    let git = plain_git("config --system --edit").env("GIT_EDITOR", r"printf '%s\n'");
    let resolved = path_printed_by(git)?;
    if fs::canonicalize(USUAL_CONFIG).is_ok_and(|usual| usual == resolved) {
        return Some(USUAL_CONFIG.into());
    }
    Some(resolved)
}

/// Git with no repository and none of the user's settings.
fn plain_git(verb: &str) -> Git {
    let git = Git::new(&[], verb, RepositoryVariables::Remove)
        .env("GIT_DIR", "/dev/null")
        .env("GIT_CONFIG_GLOBAL", "/dev/null");
    OVERRIDES.into_iter().fold(git, Git::env_remove)
}

fn path_printed_by(git: Git) -> Option<PathBuf> {
    let line = git.run().or_log("ask git where it is installed")?;
    let path = platform::path_from(line.trim_end_with(|end| end == '\n'));
    path.is_absolute().then(|| path.to_owned())
}
