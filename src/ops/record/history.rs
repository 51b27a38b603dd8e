//! Chooses the history that a fresh checkout gets: what git would have told the original run.

use crate::model::error::Result;
use crate::model::history::{DefaultBranch, Histories, History};
use crate::model::ids::ObjectId;
use crate::model::receipt::Receipt;
use crate::model::repo_path::RepoPath;
use crate::model::text;
use crate::ops::context::Context;
use crate::sys::git::{BString, Place, Repo};
use crate::trust::config;
use crate::worktree::checkout::{Blueprint, Contents};

/// The name by which checks speak of the remote, whatever one clone calls it.
const USUAL_REMOTE: &str = "origin";

/// For a checkout of `blueprint` that is to repeat `run`. A partial clone may lack some of it.
pub fn history_at_hand(repo: &Repo, blueprint: &Blueprint, run: &Receipt) -> Result<Histories> {
    let contents = Contents::of(repo, blueprint.tree, blueprint.commit)?;
    let commit = contents.project().commit;
    let mut submodules = Vec::new();
    for part in contents.submodules() {
        submodules.push(part.source_or(repo).history_of(part.commit, Vec::new())?);
    }
    Ok(Histories {
        project: project_history(repo, commit)?,
        submodules,
        index: index_tree(repo, blueprint.tree, commit, run)?,
    })
}

/// The same, after downloading whatever of it a partial clone lacks.
pub fn whole_history(context: &Context, blueprint: &Blueprint, run: &Receipt) -> Result<Histories> {
    let repo = &context.repo;
    let histories = history_at_hand(repo, blueprint, run)?;
    let announce = |objects: usize| {
        let objects = text::count(objects, "object");
        context
            .sink
            .progress(&format!("downloading {objects} of history"));
    };
    for part in Contents::of(repo, blueprint.tree, blueprint.commit)?.parts {
        if let Some(history) = histories.of(part.commit) {
            part.source_or(repo).download_history(history, announce)?;
        }
    }
    Ok(histories)
}

pub(super) fn project_history(repo: &Repo, commit: Option<ObjectId>) -> Result<History> {
    repo.history_of(commit, default_branches(repo))
}

/// That of the default remote and that of `origin`. Without an `origin`, the first goes by both
/// names.
fn default_branches(repo: &Repo) -> Vec<DefaultBranch> {
    let branch_of = |remote: String| {
        let (name, tip) = config::default_branch(repo, &remote)?;
        Some(DefaultBranch { remote, name, tip })
    };
    let main = config::default_remote(repo).and_then(branch_of);
    let usual = branch_of(USUAL_REMOTE.to_owned()).or_else(|| {
        Some(DefaultBranch {
            remote: USUAL_REMOTE.to_owned(),
            ..main.clone()?
        })
    });
    let mut branches: Vec<DefaultBranch> = main.into_iter().chain(usual).collect();
    branches.dedup();
    branches
}

/// `tree` less the files that `run` had untracked, unless `commit` has taken them in since.
fn index_tree(
    repo: &Repo,
    tree: ObjectId,
    commit: Option<ObjectId>,
    run: &Receipt,
) -> Result<ObjectId> {
    let Some(tracked) = run.workspace_tracked else {
        return Ok(tree);
    };
    let changes = repo.diff(repo.tree_of(commit)?, tree)?.into_iter();
    let mut new_files: Vec<BString> = changes
        .filter(|change| change.before.is_none())
        .map(|change| change.path)
        .collect();
    let without =
        |paths: &[BString]| repo.edit_tree(tree, paths.iter().map(|path| (path.as_ref(), None)));

    // A receipt names only its first untracked files, but usually every new file was one.
    if without(&new_files)? != tracked {
        new_files.retain(|path| run.untracked.contains(&RepoPath::new(path)));
    }
    let index = without(&new_files)?;
    repo.write_tree(index, Place::Snapshots)?;
    Ok(index)
}
