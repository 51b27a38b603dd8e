//! Where a path that an agent names really leads.

use crate::sys::git::Repo;
use std::path::{Component, Path, PathBuf};

const MAX_LINKS: usize = 40;

/// Resolves `..` and symlinks as the kernel would, also where the end of the path does not exist.
/// Nothing for a loop of links.
fn resolve(path: &Path, follow_last: bool, links: &mut usize) -> Option<PathBuf> {
    let mut resolved = PathBuf::new();
    let mut components = path.components().peekable();
    while let Some(component) = components.next() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(resolved.pop()),
            other => resolved.push(other),
        }
        if (follow_last || components.peek().is_some())
            && let Ok(target) = resolved.read_link()
        {
            *links = links.checked_sub(1)?;
            resolved = resolve(&resolved.parent()?.join(target), true, links)?;
        }
    }
    Some(resolved)
}

/// `path`, which is absolute, from `root`. Nothing if it leads outside.
pub fn within(root: &Path, path: &Path, follow_last: bool) -> Option<Vec<u8>> {
    let resolved = resolve(path, follow_last, &mut { MAX_LINKS })?;
    Some(
        resolved
            .strip_prefix(root)
            .ok()?
            .as_os_str()
            .as_encoded_bytes()
            .to_vec(),
    )
}

/// Whether `path` names a place in the working tree, as it stands: no `..`, and nothing of git's own.
pub fn is_plain(path: &[u8]) -> bool {
    let is_name =
        |name: &[u8]| !matches!(name, b"" | b"." | b"..") && !name.eq_ignore_ascii_case(b".git");
    !path.contains(&0) && path.split(|byte| *byte == b'/').all(is_name)
}

/// Whether `path` is `named`, or lies in it.
pub fn is_under(path: &str, named: &str) -> bool {
    path.strip_prefix(named)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// None for the main working tree.
pub fn worktree_name(repo: &Repo) -> Option<String> {
    let name = repo
        .git_dir()
        .file_name()
        .filter(|_| repo.git_dir() != repo.common_dir())?;
    Some(name.to_string_lossy().into_owned())
}

#[cfg(test)]
mod tests {
    use super::is_plain;

    #[test]
    fn a_recorded_path_cannot_leave_the_working_tree() {
        for path in [
            "",
            "/etc/x",
            "../x",
            "a/../../x",
            "a//b",
            "./a",
            ".git/config",
            "a/.GIT/hooks/x",
            "a\0b",
        ] {
            assert!(!is_plain(path.as_bytes()), "{path}");
        }
        for path in ["a", "a/b c", "..a/b..", ".gitignore", ".github/x"] {
            assert!(is_plain(path.as_bytes()), "{path}");
        }
    }
}
