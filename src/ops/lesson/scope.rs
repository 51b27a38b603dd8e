//! What a lesson depends on: files by their ids, and tools by their versions.

use crate::model::error::{Error, Result};
use crate::model::receipt::{Scope, contained};
use crate::ops::context::Context;
use crate::ops::record;
use crate::sys::git::{self, Repo};
use crate::trust::signing;
use crate::worktree::Target;
use std::collections::{BTreeMap, HashMap};

/// A path as the user typed it, as the repository names it.
pub fn from_root(context: &Context, path: &str) -> Result<String> {
    match context
        .directory
        .join(path)
        .strip_prefix(context.repo.root()?)
        .ok()
        .and_then(contained)
    {
        Some(path) if path.is_empty() => Ok(".".to_owned()),
        Some(path) => Ok(path),
        None => Err(Error::usage(
            format!("`{path}` is outside the repository"),
            "name a file or folder inside it",
        )),
    }
}

/// The id that each of `paths` has in `target`.
pub fn paths_in<'a>(
    repo: &Repo,
    target: &Target,
    paths: impl IntoIterator<Item = &'a String>,
) -> Result<BTreeMap<String, Option<String>>> {
    let id = |path: &str| match path {
        "." => Ok(Some(target.tree)),
        path => Ok(repo.item_at(target.tree, path)?.map(|item| item.id)),
    };
    paths
        .into_iter()
        .map(|path| Ok((path.clone(), id(path)?.map(|id| id.to_string()))))
        .collect()
}

/// Asks each tool for its version once.
#[derive(Default)]
pub struct Tools(HashMap<String, String>);

impl Tools {
    pub fn versions<'a>(
        &mut self,
        context: &Context,
        tools: impl Iterator<Item = &'a String>,
    ) -> Result<BTreeMap<String, String>> {
        let tools: Vec<&String> = tools.collect();
        let new: Vec<String> = tools
            .iter()
            .copied()
            .filter(|tool| !self.0.contains_key(*tool))
            .cloned()
            .collect();
        if !new.is_empty() {
            let mut launch = context.launch_in(context.repo.root()?);
            launch.variables.retain(|name, _| {
                !git::is_repository_variable(name) && !signing::is_withheld_variable(name)
            });
            let masker = record::Masker::new(&context.repo);
            self.0.extend(record::tool_versions(&new, &launch, &|text| {
                masker.name(text)
            }));
        }
        Ok(tools
            .into_iter()
            .filter_map(|tool| Some((tool.clone(), self.0.get(tool)?.clone())))
            .collect())
    }

    /// The paths and tools of `scope`, as they are now.
    pub fn measure(&mut self, context: &Context, target: &Target, scope: &Scope) -> Result<Scope> {
        Ok(Scope {
            paths: paths_in(&context.repo, target, scope.paths.keys())?,
            tools: self.versions(context, scope.tools.keys())?,
        })
    }
}
