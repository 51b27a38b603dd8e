//! Implemented: the files differ from the base.

use super::rung::RungResult;
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::text;
use crate::model::verdict::{Advice, Code};
use crate::sys::git::Repo;
use crate::trust::config;
use crate::worktree::Target;
const NAME: &str = "implemented";

/// Where the work left the default branch. For a commit of that branch itself, the commit before.
pub fn base_of(repo: &Repo, target: &Target) -> Option<ObjectId> {
    if let Some((branch, tip)) = config::base_branch(repo)
        && let Some(start) = target.base()
        && let Some(fork) = repo.merge_base(start, tip)
    {
        // A new branch with no commit of its own must not take the credit for the one that it
        // starts from.
        let is_on_other_branch = Some(start) == repo.tip("HEAD")
            && repo.head().branch.is_some_and(|here| here != branch);
        if Some(fork) != target.commit || is_on_other_branch {
            return Some(fork);
        }
    }
    target.parent(repo)
}

pub fn implemented(repo: &Repo, target: &Target, base: Option<ObjectId>) -> Result<RungResult> {
    let against = base.map_or_else(|| "an empty repository".to_owned(), |base| base.short());
    if base.is_some_and(|base| !repo.has(base)) {
        let reason =
            Code::NotFetched.because(format!("the base, {against}, is not in this shallow clone"));
        return Ok(RungResult::missed(NAME, reason).with_cure(Advice::FetchWholeHistory));
    }
    let paths: Vec<String> = repo
        .diff(repo.tree_of(base)?, target.tree)?
        .iter()
        .map(|change| text::path_name(&change.path))
        .collect();
    if paths.is_empty() {
        let reason = Code::NoChange.because(format!("no file differs from {against}"));
        return Ok(RungResult::missed(NAME, reason));
    }
    let files = text::count(paths.len(), "file");
    let evidence = format!("{files} changed since {against}: {}", text::list(&paths));
    Ok(RungResult::reached(NAME, evidence))
}
