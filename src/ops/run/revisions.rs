//! Which files `run` is about, and whose definitions it runs on them.

use super::request::RunRequest;
use crate::model::error::{Error, Result};
use crate::model::ids::ObjectId;
use crate::model::policy::{FILE_NAME, Policy};
use crate::model::text;
use crate::ops::context::Context;
use crate::sys::files;
use crate::sys::git::Repo;
use crate::trust::config;

pub struct Definitions {
    pub policy: Policy,
    /// Where they are from, for people.
    pub source: String,
    /// They are from the files that they run on, so each of their `inputs` should exist there.
    pub are_own: bool,
}

/// Oldest first. None stands for the working tree.
pub fn revisions(repo: &Repo, request: &RunRequest) -> Result<Vec<Option<ObjectId>>> {
    let Some(spec) = &request.revision else {
        // `git bisect start --no-checkout` leaves the working tree alone.
        return Ok(vec![if request.bisect {
            bisect_head(repo)?
        } else {
            None
        }]);
    };
    let commits = repo.resolve_range(spec)?;
    if commits.is_empty() {
        return Err(Error::usage(
            format!("`{spec}` holds no commit"),
            "name a range with commits in it, as BASE..HEAD",
        ));
    }
    Ok(commits.into_iter().rev().map(Some).collect())
}

pub fn definitions(
    context: &Context,
    request: &RunRequest,
    revision: Option<ObjectId>,
) -> Result<Definitions> {
    let repo = &context.repo;
    let borrowed = |from: &str| -> Result<Definitions> {
        Ok(Definitions {
            policy: config::definitions(repo, Some(from))?.unwrap_or_default(),
            source: from.to_owned(),
            are_own: false,
        })
    };
    if let Some(from) = &request.definitions_from {
        return borrowed(from);
    }
    // Every step of a search must ask the same question.
    if request.bisect
        && let Some(from) = context
            .authority()?
            .revision
            .clone()
            .or(bisect_start(repo)?)
    {
        return borrowed(&from);
    }

    let own = config::definitions(repo, revision.map(|commit| commit.to_string()).as_deref())?;
    if own.is_none() && request.is_range() {
        let policy = context.authority()?.revision.clone();
        return borrowed(policy.as_deref().unwrap_or("HEAD"));
    }
    let source = match &request.revision {
        Some(_) if request.is_range() => format!("each commit's {FILE_NAME}"),
        Some(revision) => revision.clone(),
        None => format!("the working tree's {FILE_NAME}"),
    };
    Ok(Definitions {
        policy: own.unwrap_or_default(),
        source,
        are_own: true,
    })
}

fn bisect_head(repo: &Repo) -> Result<Option<ObjectId>> {
    match read_git_file(repo, "BISECT_HEAD")? {
        Some(commit) => repo.resolve(&commit).map(Some),
        None => Ok(None),
    }
}

/// The branch or commit that was checked out when the search began.
fn bisect_start(repo: &Repo) -> Result<Option<String>> {
    read_git_file(repo, "BISECT_START")
}

fn read_git_file(repo: &Repo, name: &str) -> Result<Option<String>> {
    let content = files::read(&repo.git_dir().join(name))?;
    Ok(content.map(|bytes| text::decode_output(&bytes).trim().to_owned()))
}
