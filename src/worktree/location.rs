//! Locates paths: in the repository, on disk, and in which of its working trees.

use crate::model::error::{OrLog, Result};
use crate::model::repo_path::RepoPath;
use crate::sys::git::Repo;
use crate::sys::platform::OnDisk;
use std::path::{Component, Path, PathBuf};

/// After this many symlinks a path is taken to be a loop, as Linux does.
const MAX_LINKS: usize = 40;

/// Where a path leads. A field is `None` if that place is outside the repository.
pub struct Destination {
    /// The path itself, even if it is a symlink.
    pub link: Option<RepoPath>,
    /// The same, unless it is a symlink: then what that leads to.
    pub target: Option<RepoPath>,
}

impl Destination {
    /// `path` is absolute, and need not exist.
    pub fn of(root: &Path, path: &Path) -> Self {
        Self {
            link: resolve_from(root, path, LastLink::Keep),
            target: resolve_from(root, path, LastLink::Follow),
        }
    }
}

/// What to do if the last part of a path is a symlink.
#[derive(Clone, Copy, PartialEq)]
enum LastLink {
    Keep,
    Follow,
}

fn resolve_from(root: &Path, path: &Path, last_link: LastLink) -> Option<RepoPath> {
    let mut links_left = MAX_LINKS;
    let resolved = resolve(path, last_link, &mut links_left)?;
    let relative = resolved.strip_prefix(root).ok()?;
    Some(RepoPath::new(relative.as_os_str().as_encoded_bytes()))
}

/// Resolves `..` and symlinks as the kernel would, also where the end of the path does not exist.
/// Gives nothing for a loop of links.
fn resolve(path: &Path, last_link: LastLink, links_left: &mut usize) -> Option<PathBuf> {
    let mut resolved = PathBuf::new();
    let mut components = path.components().peekable();
    while let Some(component) = components.next() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => {
                resolved.pop();
            }
            other => resolved.push(other),
        }

        let follows = last_link == LastLink::Follow || components.peek().is_some();
        if follows && let Ok(target) = resolved.read_link() {
            *links_left = links_left.checked_sub(1)?;
            let target = resolved.parent()?.join(target);
            resolved = resolve(&target, LastLink::Follow, links_left)?;
        }
    }
    Some(resolved)
}

/// Where `path` is on disk. It fails only if the repository has no working tree.
pub fn absolute(repo: &Repo, path: &RepoPath) -> Result<PathBuf> {
    repo.path_of(path.as_bytes().into())
}

/// What is at `location`, with no symlink followed. Nothing if that cannot be found out.
pub fn inspect(location: &Path) -> Option<OnDisk> {
    OnDisk::at(location).or_log(format_args!("inspect {}", location.display()))?
}

/// The name of this linked worktree. `None` for the main one.
pub fn worktree_name(repo: &Repo) -> Option<String> {
    if repo.git_dir() == repo.common_dir() {
        return None;
    }
    Some(repo.git_dir().file_name()?.to_string_lossy().into_owned())
}
