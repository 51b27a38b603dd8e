//! Holds one tool's claim to have changed a file against the bytes.

use super::board::Board;
use super::location::{is_plain, within};
use crate::error::Result;
use crate::git::{Oid, Repo};
use crate::policy::AgentRules;
use crate::text;
use crate::verdict::{Code, Judgement};
use crate::workspace::{Exact, Fingerprint};
use serde::Serialize;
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

/// `path` is absolute. `since` is a tree and its name.
pub fn guard(
    repo: &Repo,
    rules: &AgentRules,
    name: &str,
    path: &Path,
    since: Option<(Oid, String)>,
) -> Result<Guarded> {
    let recorded = since.is_none().then(|| Board::read(repo).last).flatten();
    let recorded_tree = recorded.as_ref().and_then(|last| repo.format().parse(&last.tree));
    let (tree, since) = match (since, recorded_tree.filter(|tree| repo.entries(*tree).is_ok())) {
        (Some(since), _) => since,
        (None, Some(tree)) => (tree, "the agent's last recorded state".to_owned()),
        (None, None) => (repo.tree_of(repo.tip("HEAD"))?, "HEAD".to_owned()),
    };
    let mut reasons = Vec::new();
    if !rules.allows_tool(name) {
        let detail = format!("`{name}` is not among the [agent] tools: {}", text::list(&rules.tool_names()));
        reasons.push(Code::NameNotAllowlisted.because(detail));
    }
    let root = repo.root()?;
    let [link, file] = [false, true].map(|follow| within(root, path, follow).filter(|path| is_plain(path)));
    match &file {
        None => {
            let detail = format!("{} does not lead to a file in the working tree", path.display());
            reasons.push(Code::PathEscapesRoot.because(detail));
        }
        Some(file) if reasons.is_empty() => {
            let (now, shown) = (Fingerprint::take(repo)?, text::path_name(file));
            let id = |tree: Oid, path: &[u8]| repo.item_at(tree, path).map(|item| item.map(|item| item.id));
            let (exact, _) = Exact::keep(repo, &now)?;
            // A change of the ignore rules moves a file into a tree or out of it, and changes no byte.
            let is_seen = |path: &[u8]| exact.covers(repo, path) && !recorded.iter().any(|last| last.ignores(path));
            let mut differs = false;
            for path in link.iter().chain([file]).filter(|path| is_seen(path)) {
                differs |= id(tree, path)? != id(now.tree, path)?;
            }
            // Other line endings are other bytes, even where git stores the same.
            let edits =
                recorded.as_ref().filter(|_| !differs).and_then(|last| last.edits_until(repo, &exact, &now).ok());
            differs |= edits
                .into_iter()
                .flatten()
                .filter(|edit| edit.path == shown)
                .any(|edit| edit.before.zip(edit.after).is_some_and(|(before, after)| before.bytes != after.bytes));
            if !differs && !is_seen(file) {
                let detail = format!("{shown} is or was ignored or in a submodule, so its bytes cannot be compared");
                reasons.push(Code::NotObserved.because(detail));
            } else if !differs {
                let state =
                    if id(tree, file)?.is_some() { "has the same bytes as in" } else { "does not exist, as in" };
                reasons.push(Code::NoByteChange.because(format!("{shown} {state} {since}")));
            }
        }
        Some(_) => {}
    }
    let judgement = Judgement { reasons, limitations: Vec::new() };
    Ok(Guarded { judgement, name: name.to_owned(), path: file.map(|path| text::path_name(&path)), since })
}
