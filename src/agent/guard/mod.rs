//! `guard`: checks one tool's claim to have changed a file against the file's bytes.

mod compare;
mod earlier;
mod ignore_rules;

use crate::model::error::{Error, ErrorCode, Result};
use crate::model::repo_path::RepoPath;
use crate::model::text;
use crate::model::verdict::{Code, Judgement, Reason};
use crate::ops::context::Context;
use crate::sys::git::Repo;
use crate::worktree::location::Destination;
use compare::{Difference, compare};
use earlier::EarlierFiles;
use serde::{Deserialize, Serialize};
use std::path::Path;

/// A tool with one of these words in its name is expected to leave no file.
const DELETING_WORDS: &[&str] = &["delete", "remove", "unlink"];
/// A tool with one of these may write the file or take it away.
const MOVING_WORDS: &[&str] = &["patch", "move", "rename"];

/// What a tool says it did.
#[derive(Deserialize)]
pub struct ToolClaim {
    pub name: String,
    pub path: String,
}

#[derive(Serialize)]
pub struct Guarded {
    #[serde(flatten)]
    pub judgement: Judgement,
    pub name: String,
    /// `None` if the claimed path leads outside the working tree.
    pub path: Option<RepoPath>,
    /// What the bytes were compared with.
    pub since: String,
}

/// `since` names the receipt or the commit that the bytes must differ from.
pub fn guard(context: &Context, claim: &ToolClaim, since: Option<&str>) -> Result<Guarded> {
    let repo = &context.repo;
    let earlier = match since {
        Some(name) => EarlierFiles::named(context, name)?,
        None => EarlierFiles::latest(repo)?,
    };

    let mut reasons = Vec::new();
    if let Some(reason) = refuse_tool(context, &claim.name)? {
        reasons.push(reason);
    }

    let location = context.directory.join(&claim.path);
    let destination = Destination::of(repo.root()?, &location);
    let link = destination.link.filter(RepoPath::is_plain);
    let file = destination.target.filter(RepoPath::is_plain);
    match &file {
        None => {
            let location = location.display();
            let detail = format!("{location} does not lead to a file in the working tree");
            reasons.push(Code::PathEscapesRoot.because(detail));
        }
        Some(file) if reasons.is_empty() => {
            let reason = match compare(repo, &earlier, file, link.as_ref())? {
                Difference::Found => contradiction(&claim.name, file, &location),
                Difference::Absent => Some(no_byte_change(repo, &earlier, file)?),
                Difference::Unknown => Some(not_observed(file)),
            };
            reasons.extend(reason);
        }
        Some(_) => {}
    }

    Ok(Guarded {
        judgement: Judgement {
            reasons,
            limitations: Vec::new(),
        },
        name: claim.name.clone(),
        path: file,
        since: earlier.name,
    })
}

/// Nothing if the policy allows `tool`.
fn refuse_tool(context: &Context, tool: &str) -> Result<Option<Reason>> {
    let trust = context.authority()?.current()?.map_err(|reason| {
        Error::new(
            ErrorCode::BadConfig,
            reason.detail,
            "see `git receipt doctor`",
        )
    })?;
    let rules = &trust.policy.agent;
    if rules.allows_tool(tool) {
        return Ok(None);
    }

    let allowed = text::list(&rules.tool_names());
    let detail = format!("`{tool}` is not among the [agent] tools: {allowed}");
    Ok(Some(Code::NameNotAllowlisted.because(detail)))
}

fn no_byte_change(repo: &Repo, earlier: &EarlierFiles, file: &RepoPath) -> Result<Reason> {
    let state = match repo.item_at(earlier.tree, file.as_bytes())? {
        Some(_) => "has the same bytes as in",
        None => "does not exist, as in",
    };
    Ok(Code::NoByteChange.because(format!("{file} {state} {}", earlier.name)))
}

fn not_observed(file: &RepoPath) -> Reason {
    Code::NotObserved.because(format!(
        "{file} is or was ignored or in a submodule, so its bytes cannot be compared"
    ))
}

/// How the change to `file`, which is at `location`, is the opposite of what the tool's name says.
fn contradiction(tool: &str, file: &RepoPath, location: &Path) -> Option<Reason> {
    // An MCP tool is named `mcp__server__tool`, and the server's name says nothing about it.
    let tool = tool.rsplit("__").next().unwrap_or(tool).to_lowercase();
    let has_any = |words: &[&str]| words.iter().any(|word| tool.contains(word));
    let deletes = has_any(DELETING_WORDS) || tool == "rm";
    let exists = location.symlink_metadata().is_ok();

    if exists && deletes && !location.is_dir() {
        Some(Code::FileRemains.because(format!("{file} was changed, and still exists")))
    } else if !exists && !deletes && !has_any(MOVING_WORDS) {
        Some(Code::FileMissing.because(format!("{file} was deleted, not written")))
    } else {
        None
    }
}
