//! Holds one tool's claim to have changed a file against the bytes.

use crate::agent::session::state::SessionState;
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::ids::ObjectId;
use crate::model::policy::AgentRules;
use crate::model::text;
use crate::model::verdict::{Code, Judgement};
use crate::ops::context::Context;
use crate::ops::lookup::{Named, find_named};
use crate::sys::git::{ByteSlice, Mode, Repo};
use crate::worktree::location::{is_plain, is_under, within};
use crate::worktree::{Exact, Fingerprint};
use serde::{Deserialize, Serialize};
use std::path::Path;

#[derive(Serialize)]
pub struct Guarded {
    #[serde(flatten)]
    pub judgement: Judgement,
    pub name: String,
    /// From the root; none if it leads outside.
    pub path: Option<String>,
    /// What the bytes were compared with.
    pub since: String,
}

/// What a tool says it did.
#[derive(Deserialize)]
pub struct ToolClaim {
    pub name: String,
    pub path: String,
}

/// `since` names the receipt or the commit that the bytes must differ from.
pub fn guard(context: &Context, claim: &ToolClaim, since: Option<&str>) -> Result<Guarded> {
    let since = since.map(|name| tree_named(context, name)).transpose()?;
    let trust = context.authority()?.current()?.map_err(|reason| {
        Error::new(
            ErrorCode::BadConfig,
            reason.detail,
            "see `git receipt doctor`",
        )
    })?;
    let path = context.directory.join(&claim.path);
    compare(
        &context.repo,
        &trust.policy.agent,
        &claim.name,
        &path,
        since,
    )
}

/// The files of a commit, or those that a receipt ended with, and what to call them.
fn tree_named(context: &Context, name: &str) -> Result<(ObjectId, String)> {
    let repo = &context.repo;
    let signed = match find_named(context, name)? {
        Named::Commit(commit) => return Ok((repo.commit(commit)?.tree, name.to_owned())),
        Named::Receipt(signed) => signed,
    };
    let name = format!("receipt {}", signed.id().short());
    match signed.receipt.workspace_after.get() {
        Some(tree) if repo.entries(tree).is_ok() => Ok((tree, name)),
        _ => Err(Error::new(
            ErrorCode::EvidenceMissing,
            format!("the files of {name} are not here"),
            "name a commit instead",
        )),
    }
}

/// `path` is absolute. `since` is a tree and its name.
fn compare(
    repo: &Repo,
    rules: &AgentRules,
    name: &str,
    path: &Path,
    since: Option<(ObjectId, String)>,
) -> Result<Guarded> {
    // After a checkout or a pull, files differ from the recorded state through no tool's doing.
    let is_current = |state: &SessionState| state.revision == repo.tip("HEAD");
    let recorded = since
        .is_none()
        .then(|| SessionState::read(repo))
        .filter(is_current)
        .and_then(|state| state.last);
    let recorded_tree = recorded.as_ref().map(|last| last.tree);
    let recorded_tree = recorded_tree.filter(|tree| repo.entries(*tree).is_ok());
    let recorded = recorded.filter(|_| recorded_tree.is_some());
    let (tree, since) = match (since, recorded_tree) {
        (Some(since), _) => since,
        (None, Some(tree)) => (tree, "the agent's last recorded state".to_owned()),
        (None, None) => (repo.tree_of(repo.tip("HEAD"))?, "HEAD".to_owned()),
    };
    let mut reasons = Vec::new();
    if !rules.allows_tool(name) {
        let detail = format!(
            "`{name}` is not among the [agent] tools: {}",
            text::list(&rules.tool_names())
        );
        reasons.push(Code::NameNotAllowlisted.because(detail));
    }
    let root = repo.root()?;
    let [link, file] =
        [false, true].map(|follow| within(root, path, follow).filter(|path| is_plain(path)));
    match &file {
        None => {
            let detail = format!(
                "{} does not lead to a file in the working tree",
                path.display()
            );
            reasons.push(Code::PathEscapesRoot.because(detail));
        }
        Some(file) if reasons.is_empty() => {
            let (now, shown) = (Fingerprint::take(repo)?, text::path_name(file));
            let id = |tree: ObjectId, path: &[u8]| {
                repo.item_at(tree, path)
                    .map(|item| item.map(|item| item.id))
            };
            let (exact, _) = Exact::keep(repo, &now)?;
            // A change of the ignore rules moves a file into a tree or out of it, and changes no byte.
            let is_seen = |path: &[u8]| {
                exact.covers(repo, path) && !recorded.iter().any(|last| last.ignores(path))
            };
            let (mut differs, mut was_hidden) = (false, false);
            // File by file, since a folder's id also changes with a mode.
            for change in repo.diff(tree, now.tree)? {
                let name = text::path_name(&change.path);
                let is_named = link
                    .iter()
                    .chain([file])
                    .any(|path| is_under(&name, &text::path_name(path)));
                if is_named
                    && is_seen(&change.path)
                    && change.before.map(|it| it.id) != change.after.map(|it| it.id)
                {
                    let only_appeared = change.before.is_none()
                        && recorded.is_none()
                        && came_into_sight(repo, [tree, now.tree], &change.path);
                    (differs, was_hidden) =
                        (differs || !only_appeared, was_hidden || only_appeared);
                }
            }
            // Other line endings are other bytes, even where git stores the same.
            let edits = recorded
                .as_ref()
                .filter(|_| !differs)
                .and_then(|last| last.edits_until(repo, &exact, &now).ok());
            differs |= edits
                .into_iter()
                .flatten()
                .filter(|edit| edit.path == shown)
                .any(|edit| {
                    edit.before
                        .zip(edit.after)
                        .is_some_and(|(before, after)| before.bytes != after.bytes)
                });
            if !differs && (was_hidden || !is_seen(file)) {
                let detail = format!(
                    "{shown} is or was ignored or in a submodule, so its bytes cannot be compared"
                );
                reasons.push(Code::NotObserved.because(detail));
            } else if !differs {
                let state = if id(tree, file)?.is_some() {
                    "has the same bytes as in"
                } else {
                    "does not exist, as in"
                };
                reasons.push(Code::NoByteChange.because(format!("{shown} {state} {since}")));
            } else if let Some((code, detail)) = contradiction(name, path) {
                reasons.push(code.because(format!("{shown} {detail}")));
            }
        }
        Some(_) => {}
    }
    let judgement = Judgement {
        reasons,
        limitations: Vec::new(),
    };
    Ok(Guarded {
        judgement,
        name: name.to_owned(),
        path: file.map(|path| text::path_name(&path)),
        since,
    })
}

/// How the change at `path` is the opposite of what the tool's name says.
fn contradiction(tool: &str, path: &Path) -> Option<(Code, &'static str)> {
    let tool = tool.rsplit("__").next().unwrap_or(tool).to_lowercase();
    let says = |words: &[&str]| words.iter().any(|word| tool.contains(word));
    let deletes = says(&["delete", "remove", "unlink"]) || tool == "rm";
    match path.symlink_metadata().is_ok() {
        true if deletes && !path.is_dir() => {
            Some((Code::FileRemains, "was changed, and still exists"))
        }
        false if !deletes && !says(&["patch", "move", "rename"]) => {
            Some((Code::FileMissing, "was deleted, not written"))
        }
        _ => None,
    }
}

/// Whether `path`, which the first of `trees` lacks, may have been ignored or in a submodule at that time.
fn came_into_sight(repo: &Repo, trees: [ObjectId; 2], path: &[u8]) -> bool {
    let item = |tree: ObjectId, path: &[u8]| repo.item_at(tree, path).ok().flatten();
    let was_submodule =
        |folder: &[u8]| item(trees[0], folder).is_some_and(|item| item.mode == Mode::Submodule);
    let lost_rule = |start: usize| {
        let (folder, below) = path.split_at(start);
        let [old, new] = trees.map(|tree| {
            let rules = item(tree, &[folder, b".gitignore"].concat())
                .and_then(|item| repo.blob(item.id).ok());
            String::from_utf8_lossy(&rules.unwrap_or_default()).into_owned()
        });
        let lacks = |rules: &str, rule: &str| rules.lines().all(|other| other != rule);
        let removed = old
            .lines()
            .filter(|rule| !rule.starts_with(['!', '#']) && lacks(&new, rule));
        let exceptions = new
            .lines()
            .filter_map(|rule| rule.strip_prefix('!').filter(|_| lacks(&old, rule)));
        // Wider than git's own matching, since a doubt must not end in PROVEN.
        let matches = |rule: &str| {
            let pattern = glob::Pattern::new(&format!(
                "**/{}",
                rule.trim().trim_matches('/').replace('\\', "")
            ));
            let mut lineage = text::folders_of(below).chain([below]);
            lineage.any(|path| {
                pattern
                    .as_ref()
                    .ok()
                    .is_none_or(|pattern| pattern.matches(&path.to_str_lossy()))
            })
        };
        removed
            .chain(exceptions)
            .filter(|rule| !rule.trim().is_empty())
            .any(matches)
    };
    text::folders_of(path).any(was_submodule)
        || text::folders_of(path)
            .map(|folder| folder.len() + 1)
            .chain([0])
            .any(lost_rule)
}
