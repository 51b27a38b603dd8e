//! Claims that a file was created, changed or deleted.

use super::observed::Observed;
use super::work::{Work, ends_with};
use crate::ecosystem::{dependencies, sources};
use crate::model::error::Result;
use crate::model::receipt::contained;
use crate::model::text::path_name;
use crate::model::verdict::Code;
use crate::sys::git::{BString, ByteSlice, Change};
use std::collections::VecDeque;
use std::path::Path;

/// How many entries of ignored folders are searched for a name, nearest first.
const MAX_IGNORED: usize = 20_000;

/// A file as a message names it: by its path from the root, or by the end of that.
pub struct Named {
    pub path: String,
    /// Whether exactly this path exists, in which case no longer one is meant for sure.
    exact: bool,
}

impl Named {
    fn is(&self, path: &[u8]) -> bool {
        ends_with(path, &self.path)
    }

    /// The files on disk that may be meant, ignored ones only if there is no other.
    pub fn on_disk(&self, work: &Work) -> Result<Vec<BString>> {
        let mut found: Vec<BString> = work
            .files()?
            .iter()
            .filter(|path| self.is(path))
            .cloned()
            .collect();
        if self.exact {
            found.retain(|path| *path != self.path);
            found.insert(0, self.path.as_str().into());
        } else if found.is_empty() {
            found = ignored_namesakes(work, self)?;
        }
        Ok(found)
    }
}

/// Has `judge` look at the file that `written` names, unless it lies where the gate does not look.
pub fn check(
    work: &Work,
    written: &str,
    judge: impl FnOnce(&Work, &Named) -> Result<Observed>,
) -> Result<Observed> {
    let root = work.repo.root()?;
    let Some(path) = within(root, &work.context.directory, written) else {
        return Ok(Observed::unchecked(format!(
            "{written} is not inside the repository"
        )));
    };
    let named = Named {
        exact: root.join(&path).symlink_metadata().is_ok(),
        path,
    };
    let observed = judge(work, &named)?;
    if !observed.judgement.refuted() {
        return Ok(observed);
    }
    let may_hold = |folder: &&BString| {
        let name = folder
            .strip_suffix(b"/")
            .map(|folder| folder.to_str_lossy());
        name.is_some_and(|name| {
            named.path.starts_with(&format!("{name}/"))
                || root.join(&*name).join(&named.path).exists()
                || work.uncommitted.iter().any(|change| change.path == *name)
                || work
                    .target
                    .fingerprint
                    .iter()
                    .any(|files| files.dirty_submodules.iter().any(|dirty| *dirty == *name))
        })
    };
    if let Some(submodule) = work.files()?.iter().find(may_hold) {
        return Ok(Observed::unchecked(format!(
            "{written} may be in the submodule {}",
            path_name(submodule)
        )));
    }
    // A function may be named by its package's folder, as in `internal/cache.evict`.
    let package = named
        .path
        .rsplit_once('.')
        .map(|(folder, _)| format!("{folder}/"))
        .unwrap_or_default();
    let is_in_package = |path: &BString| {
        path.contains_str(&package) && sources::may_be_item_beside(&named.path, path)
    };
    if !named.exact && package.len() > 1 && work.files()?.iter().any(is_in_package) {
        return Ok(Observed::unchecked(format!(
            "{written} may be a name in the package {package}"
        )));
    }
    // Agents also write a path from the folder above, starting with the project's own name.
    let own_name = root
        .file_name()
        .and_then(|name| name.to_str())
        .unwrap_or_default();
    match named
        .path
        .split_once('/')
        .filter(|(first, _)| *first == own_name && !named.exact)
    {
        Some((_, rest)) if root.join(rest).exists() => Ok(Observed::unchecked(format!(
            "{written} does not exist, but may mean {rest}"
        ))),
        _ => Ok(observed),
    }
}

/// The path from the root, unless it leads out of the repository, by a symlink too, or into `.git`.
fn within(root: &Path, here: &Path, written: &str) -> Option<String> {
    let path = match Path::new(written) {
        _ if written.starts_with('~') => return None,
        path if path.is_absolute() => {
            let (folder, real) = path
                .ancestors()
                .skip(1)
                .find_map(|folder| Some((folder, folder.canonicalize().ok()?)))?;
            contained(
                real.join(path.strip_prefix(folder).ok()?)
                    .strip_prefix(root)
                    .ok()?,
            )?
        }
        path if path.starts_with("..") => contained(here.strip_prefix(root).ok()?.join(path))?,
        path => contained(path)?,
    };
    let real = root
        .join(&path)
        .ancestors()
        .find_map(|folder| folder.canonicalize().ok())?;
    (real.starts_with(root) && !path.is_empty() && !path.starts_with(".git/")).then_some(path)
}

/// Such a folder has files of every common name.
fn holds_others_files(folder: &[u8]) -> bool {
    folder.ends_with(b".git/") || dependencies::is_dependency_folder(folder)
}

fn ignored_files<'w>(work: &'w Work) -> Result<&'w [BString]> {
    let list = || {
        let (mut queue, mut files) = (VecDeque::from(work.repo.ignored()?), Vec::new());
        let mut room = 0..MAX_IGNORED;
        while let Some(path) = queue.pop_front() {
            if !path.ends_with(b"/") {
                files.push(path);
            } else if !holds_others_files(&path) && !room.is_empty() {
                let entries = std::fs::read_dir(work.repo.path_of(path.as_ref())?)
                    .into_iter()
                    .flatten()
                    .flatten();
                for (entry, _) in entries.zip(&mut room) {
                    let slash: &[u8] = if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                        b"/"
                    } else {
                        b""
                    };
                    queue.push_back(
                        [&path, entry.file_name().as_encoded_bytes(), slash]
                            .concat()
                            .into(),
                    );
                }
            }
        }
        Ok(files)
    };
    work.ignored
        .get_or_init(list)
        .as_deref()
        .map_err(Clone::clone)
}

/// Looks for a change of the wanted sort: among the uncommitted files first, then in what may be the agent's commits.
fn find_change(
    work: &Work,
    file: &Named,
    verb: &str,
    wanted: fn(&Change) -> bool,
) -> Result<Option<Observed>> {
    let among = |changes: &[Change]| {
        changes
            .iter()
            .find(|change| file.is(&change.path) && wanted(change))
            .map(|change| path_name(&change.path))
    };
    if let Some(path) = among(&work.uncommitted) {
        return Ok(Some(Observed::holds(format!(
            "{path} was {verb}, and that is not committed yet"
        ))));
    }
    let history = work.history()?;
    let mut commits = history.commits.iter().filter_map(|commit| {
        let (path, id) = (among(&commit.changes)?, commit.id);
        Some((
            commit.certain,
            format!("{path} was {verb} in commit {}", id.short()),
        ))
    });
    Ok(match (commits.next(), among(&history.drift)) {
        (Some((true, seen)), _) => Some(Observed::holds(seen)),
        (_, Some(path)) => Some(Observed::holds(format!(
            "{path} was {verb} since the work began"
        ))),
        (Some((false, seen)), None) => Some(Observed::because(
            Code::BaseUnknown,
            format!("{seen}, which may be earlier work"),
        )),
        (None, None) => None,
    })
}

pub fn created(work: &Work, file: &Named) -> Result<Observed> {
    let found = find_change(work, file, "added", |change| change.before.is_none())?;
    Ok(match (file.on_disk(work)?.first(), found) {
        (Some(_), Some(observed)) => observed,
        (Some(path), None) => Observed::because(
            Code::BaseUnknown,
            format!(
                "{} exists, and nothing shows that it is new",
                path_name(path)
            ),
        ),
        (None, Some(_)) => Observed::unchecked(format!(
            "{} was added, and is not among these files",
            file.path
        )),
        (None, None) if is_scratch(file) => {
            Observed::unchecked(format!("{} is gone, as a scratch file would be", file.path))
        }
        (None, None) => missing(file),
    })
}

fn is_scratch(file: &Named) -> bool {
    let mut words = file.path.split(|c: char| !c.is_ascii_alphabetic());
    words.any(|word| matches!(word, "tmp" | "temp" | "scratch" | "repro" | "debug"))
}

pub fn changed(work: &Work, file: &Named) -> Result<Observed> {
    if let Some(observed) = find_change(work, file, "changed", |_| true)? {
        return Ok(observed);
    }
    let found = file.on_disk(work)?;
    let Some(path) = found.first() else {
        return Ok(missing(file));
    };
    let is_link = work.repo.path_of(path.as_ref())?.canonicalize().ok()
        != work.repo.path_of(path.as_ref()).ok();
    let name = path_name(path);
    Ok(
        if !work.files()?.contains(path)
            || (!file.exact && !ignored_namesakes(work, file)?.is_empty())
        {
            Observed::unchecked(format!(
                "{} is ignored, so git knows no earlier state of it",
                file.path
            ))
        } else if is_link {
            Observed::unchecked(format!(
                "{name} is a symlink, so the change would be in another file"
            ))
        } else if work.history()?.incomplete {
            Observed::unchecked(format!(
                "too many commits are recent to tell whether one changed {name}"
            ))
        } else if let Some(since) = work.request.since {
            Observed::because(
                Code::NoByteChange,
                format!("{name} is as it was in {}", since.short()),
            )
        } else {
            Observed::because(
                Code::NoByteChange,
                format!("{name} is as in HEAD, and no recent commit changed it"),
            )
        },
    )
}

pub fn written(work: &Work, file: &Named) -> Result<Observed> {
    let observed = changed(work, file)?;
    if observed.judgement.has(Code::FileMissing) {
        created(work, file)
    } else {
        Ok(observed)
    }
}

pub fn deleted(work: &Work, file: &Named) -> Result<Observed> {
    let remaining = work.files()?.iter().find(|path| file.is(path));
    let found = find_change(work, file, "deleted", |change| change.after.is_none())?;
    Ok(match (remaining, found) {
        (Some(path), Some(_)) if *path == file.path => Observed::unchecked(format!(
            "{} exists, and a file of that name was deleted",
            file.path
        )),
        (_, Some(observed)) => observed,
        // An untracked file leaves no trace when it goes, so one of the same name elsewhere shows little.
        (Some(_), None)
            if !file.exact && work.files()?.iter().filter(|path| file.is(path)).count() > 1 =>
        {
            Observed::unchecked(format!("several files are named {}", file.path))
        }
        (Some(path), None) => Observed::because(
            Code::FileRemains,
            format!("{} still exists", path_name(path)),
        ),
        (None, None) if file.exact => Observed::unchecked(format!(
            "{} is ignored, and may have been made again",
            file.path
        )),
        (None, None) => Observed::holds(format!("there is no {}", file.path)),
    })
}

pub fn missing(file: &Named) -> Observed {
    Observed::because(
        Code::FileMissing,
        format!("there is no {} in the repository", file.path),
    )
}

pub fn ignored_namesakes(work: &Work, file: &Named) -> Result<Vec<BString>> {
    Ok(ignored_files(work)?
        .iter()
        .filter(|path| file.is(path))
        .cloned()
        .collect())
}
