//! Implemented and committed: the files differ from the base, and a commit holds them.

use super::rung::Rung;
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::text;
use crate::model::verdict::{Advice, Code};
use crate::sys::git::Repo;
use crate::trust::config;
use crate::worktree::Target;
/// Where the work left the default branch. For a commit of that branch itself, the commit before.
pub fn base_of(repo: &Repo, target: &Target) -> Option<ObjectId> {
    let local = || {
        ["main", "master"]
            .into_iter()
            .find_map(|name| Some((name.to_owned(), repo.tip(&format!("refs/heads/{name}"))?)))
    };
    let default = config::default_remote(repo)
        .and_then(|remote| config::default_branch(repo, &remote))
        .or_else(local);
    let Some((fork, branch)) =
        default.and_then(|(branch, tip)| Some((repo.merge_base(target.base()?, tip)?, branch)))
    else {
        return target.parent(repo);
    };
    // A new branch with no commit of its own must not take the credit for the one that it starts from.
    let is_on_other_branch =
        target.base() == repo.tip("HEAD") && repo.head().branch.is_some_and(|here| here != branch);
    if Some(fork) == target.commit && !is_on_other_branch {
        target.parent(repo)
    } else {
        Some(fork)
    }
}

pub fn implemented(repo: &Repo, target: &Target, base: Option<ObjectId>) -> Result<Rung> {
    const NAME: &str = "implemented";
    let against = base.map_or_else(|| "an empty repository".to_owned(), |base| base.short());
    if base.is_some_and(|base| !repo.has(base)) {
        let reason =
            Code::NotFetched.because(format!("the base, {against}, is not in this shallow clone"));
        return Ok(Rung::missed(NAME, reason).with_cure(Advice::FetchWholeHistory));
    }
    let paths: Vec<String> = repo
        .diff(repo.tree_of(base)?, target.tree)?
        .iter()
        .map(|change| text::path_name(&change.path))
        .collect();
    Ok(match paths.len() {
        0 => Rung::missed(
            NAME,
            Code::NoChange.because(format!("no file differs from {against}")),
        ),
        files => Rung::reached(
            NAME,
            format!(
                "{} changed since {against}: {}",
                text::count(files, "file"),
                text::list(&paths)
            ),
        ),
    })
}

pub fn committed(repo: &Repo, target: &Target) -> Result<Rung> {
    const NAME: &str = "committed";
    if let Some(commit) = target.commit {
        return Ok(Rung::reached(NAME, format!("commit {}", commit.short())));
    }
    let changes = repo.diff(repo.tree_of(target.base())?, target.tree)?;
    let paths: Vec<String> = changes
        .iter()
        .map(|change| text::path_name(&change.path))
        .collect();
    let detail = if paths.is_empty() {
        "there is no commit yet".to_owned()
    } else {
        format!("not in any commit: {}", text::list(&paths))
    };
    Ok(Rung::missed(NAME, Code::Uncommitted.because(detail)))
}
