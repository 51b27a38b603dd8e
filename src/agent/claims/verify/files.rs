//! Claims that a file was created, changed or deleted.

use super::named_file::NamedFile;
use super::observed::Observed;
use super::work::Work;
use crate::model::error::{OrLog, Result};
use crate::model::text::path_name;
use crate::model::verdict::Code;
use crate::sys::git::Change;

/// Looks for a change of the wanted sort: among the uncommitted files first, then in what may be
/// the agent's commits.
fn find_change(
    work: &Work,
    file: &NamedFile,
    verb: &str,
    wanted: fn(&Change) -> bool,
) -> Result<Option<Observed>> {
    let among = |changes: &[Change]| {
        changes
            .iter()
            .find(|change| file.matches(&change.path) && wanted(change))
            .map(|change| path_name(&change.path))
    };
    if let Some(path) = among(&work.uncommitted) {
        return Ok(Some(Observed::holds(format!(
            "{path} was {verb}, and that is not committed yet"
        ))));
    }
    let recent = work.recent_changes()?;
    let mut uncertain = None;
    if let Some((commit, path)) = recent
        .commits
        .iter()
        .find_map(|commit| Some((commit, among(&commit.changes)?)))
    {
        let seen = format!("{path} was {verb} in commit {}", commit.id.short());
        if commit.certain {
            return Ok(Some(Observed::holds(seen)));
        }
        let detail = format!("{seen}, which may be earlier work");
        uncertain = Some(Observed::because(Code::BaseUnknown, detail));
    }

    if let Some(path) = among(&recent.since_start) {
        let seen = format!("{path} was {verb} since the work began");
        return Ok(Some(Observed::holds(seen)));
    }
    Ok(uncertain)
}

pub fn created(work: &Work, file: &NamedFile) -> Result<Observed> {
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

fn is_scratch(file: &NamedFile) -> bool {
    let mut words = file.path.split(|c: char| !c.is_ascii_alphabetic());
    words.any(|word| matches!(word, "tmp" | "temp" | "scratch" | "repro" | "debug"))
}

pub fn changed(work: &Work, file: &NamedFile) -> Result<Observed> {
    if let Some(observed) = find_change(work, file, "changed", |_| true)? {
        return Ok(observed);
    }
    let found = file.on_disk(work)?;
    let Some(path) = found.first() else {
        return Ok(missing(file));
    };
    let location = work.repo.path_of(path.as_ref())?;
    let is_link = location.canonicalize().or_log("resolve a file") != Some(location);
    let name = path_name(path);
    let may_be_ignored =
        !work.files()?.contains(path) || (!file.exact && !file.ignored_matches(work)?.is_empty());

    Ok(if may_be_ignored {
        Observed::unchecked(format!(
            "{} is ignored, so git knows no earlier state of it",
            file.path
        ))
    } else if is_link {
        Observed::unchecked(format!(
            "{name} is a symlink, so the change would be in another file"
        ))
    } else if work.recent_changes()?.incomplete {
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
    })
}

/// The file may have been created or changed.
pub fn written(work: &Work, file: &NamedFile) -> Result<Observed> {
    let observed = changed(work, file)?;
    if observed.judgement.has(Code::FileMissing) {
        created(work, file)
    } else {
        Ok(observed)
    }
}

pub fn deleted(work: &Work, file: &NamedFile) -> Result<Observed> {
    let remaining = work.files()?.iter().find(|path| file.matches(path));
    let found = find_change(work, file, "deleted", |change| change.after.is_none())?;
    Ok(match (remaining, found) {
        (Some(path), Some(_)) if *path == file.path => Observed::unchecked(format!(
            "{} exists, and a file of that name was deleted",
            file.path
        )),
        (_, Some(observed)) => observed,
        // An untracked file leaves no trace when it goes, so one of the same name elsewhere shows
        // little.
        (Some(_), None)
            if !file.exact
                && work
                    .files()?
                    .iter()
                    .filter(|path| file.matches(path))
                    .count()
                    > 1 =>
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

pub fn missing(file: &NamedFile) -> Observed {
    Observed::because(
        Code::FileMissing,
        format!("there is no {} in the repository", file.path),
    )
}
