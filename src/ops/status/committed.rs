//! Committed: a commit holds exactly these files.

use super::rung::RungResult;
use crate::model::error::Result;
use crate::model::text;
use crate::model::verdict::Code;
use crate::sys::git::Repo;
use crate::worktree::Target;

const NAME: &str = "committed";

pub fn committed(repo: &Repo, target: &Target) -> Result<RungResult> {
    if let Some(commit) = target.commit {
        return Ok(RungResult::reached(
            NAME,
            format!("commit {}", commit.short()),
        ));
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
    Ok(RungResult::missed(NAME, Code::Uncommitted.because(detail)))
}
