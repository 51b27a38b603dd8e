//! Works out which file a message means.

use super::observed::Observed;
use super::work::{Work, ends_with};
use crate::ecosystem::sources;
use crate::model::error::Result;
use crate::model::receipt::contained;
use crate::model::text::path_name;
use crate::sys::git::{BString, ByteSlice};
use std::path::{Path, PathBuf};

/// A file as a message names it: by its path from the root, or by the end of that.
pub struct NamedFile {
    pub path: String,
    /// Whether exactly this path exists, in which case no longer one is meant for sure.
    pub exact: bool,
}

impl NamedFile {
    pub fn matches(&self, path: &[u8]) -> bool {
        ends_with(path, &self.path)
    }

    /// The files on disk that may be meant, ignored ones only if there is no other.
    pub fn on_disk(&self, work: &Work) -> Result<Vec<BString>> {
        let mut found = self.matches_among(work.files()?);
        if self.exact {
            found.retain(|path| *path != self.path);
            found.insert(0, self.path.as_str().into());
        } else if found.is_empty() {
            found = self.ignored_matches(work)?;
        }
        Ok(found)
    }

    /// The ignored files that may be meant.
    pub fn ignored_matches(&self, work: &Work) -> Result<Vec<BString>> {
        Ok(self.matches_among(work.ignored_files()?))
    }

    fn matches_among(&self, paths: &[BString]) -> Vec<BString> {
        paths
            .iter()
            .filter(|path| self.matches(path))
            .cloned()
            .collect()
    }
}

/// Has `judge` look at the file that `written` names. The claim is left unchecked if the file lies
/// outside the repository, or if it would be refuted while the name may mean something else.
pub fn check_file(
    work: &Work,
    written: &str,
    judge: impl FnOnce(&Work, &NamedFile) -> Result<Observed>,
) -> Result<Observed> {
    let root = work.repo.root()?;
    let Some(path) = path_from_root(root, &work.context.directory, written) else {
        return Ok(Observed::unchecked(format!(
            "{written} is not inside the repository"
        )));
    };
    let file = NamedFile {
        exact: root.join(&path).symlink_metadata().is_ok(),
        path,
    };

    let observed = judge(work, &file)?;
    if observed.judgement.refuted()
        && let Some(doubt) = other_meaning(work, root, &file)?
    {
        return Ok(Observed::unchecked(format!("{written} {doubt}")));
    }
    Ok(observed)
}

/// What else the name may mean, as the rest of a sentence that starts with it.
fn other_meaning(work: &Work, root: &Path, file: &NamedFile) -> Result<Option<String>> {
    for entry in work.files()? {
        if let Some(submodule) = entry.strip_suffix(b"/")
            && submodule_may_hold(work, root, &submodule.to_str_lossy(), file)
        {
            return Ok(Some(format!(
                "may be in the submodule {}",
                path_name(entry)
            )));
        }
    }
    if file.exact {
        return Ok(None);
    }

    // A function may be named by its package's folder, as in `internal/cache.evict`.
    if let Some((folder, _)) = file.path.rsplit_once('.')
        && !folder.is_empty()
    {
        let package = format!("{folder}/");
        let is_in_package = |path: &BString| {
            path.contains_str(&package) && sources::may_be_item_beside(&file.path, path)
        };
        if work.files()?.iter().any(is_in_package) {
            return Ok(Some(format!("may be a name in the package {package}")));
        }
    }

    // Agents also write a path from the folder above, starting with the project's own name.
    if let Some((first, rest)) = file.path.split_once('/')
        && root.file_name().is_some_and(|name| name == first)
        && root.join(rest).exists()
    {
        return Ok(Some(format!("does not exist, but may mean {rest}")));
    }
    Ok(None)
}

/// A submodule that has changed may hold any file.
fn submodule_may_hold(work: &Work, root: &Path, submodule: &str, file: &NamedFile) -> bool {
    let is_dirty = work.target.fingerprint.as_ref().is_some_and(|files| {
        files
            .dirty_submodules
            .iter()
            .any(|dirty| *dirty == *submodule)
    });
    is_dirty
        || file.path.starts_with(&format!("{submodule}/"))
        || root.join(submodule).join(&file.path).exists()
        || work
            .uncommitted
            .iter()
            .any(|change| change.path == *submodule)
}

/// Nothing if the path leads out of the repository, by a symlink too, or into `.git`.
fn path_from_root(root: &Path, here: &Path, written: &str) -> Option<String> {
    if written.starts_with('~') {
        return None;
    }
    let written = Path::new(written);
    let path = if written.is_absolute() {
        contained(with_real_folders(written)?.strip_prefix(root).ok()?)?
    } else if written.starts_with("..") {
        contained(here.strip_prefix(root).ok()?.join(written))?
    } else {
        contained(written)?
    };

    // The file may not exist, so the nearest ancestor that does is resolved.
    let real = root
        .join(&path)
        .ancestors()
        .find_map(|ancestor| ancestor.canonicalize().ok())?;
    if !real.starts_with(root) || path.is_empty() || path.starts_with(".git/") {
        return None;
    }
    Some(path)
}

/// Resolves the symlinks among those folders of `path` that exist.
fn with_real_folders(path: &Path) -> Option<PathBuf> {
    for folder in path.ancestors().skip(1) {
        if let Ok(real) = folder.canonicalize() {
            return Some(real.join(path.strip_prefix(folder).ok()?));
        }
    }
    None
}
