//! Lets the hooks and `git receipt` find this program where it is not on PATH, as in a virtualenv
//! that is not active or in `node_modules`.

use super::Outcome;
use crate::ecosystem::isolation::is_environment;
use crate::model::error::{OrLog, Result};
use crate::ops::context::Context;
use crate::sys::git::Repo;
use std::env;
use std::path::{Path, PathBuf};

const PATH_SETTING: &str = "receipt.path";
const ALIAS_SETTING: &str = "alias.receipt";

/// Git uses it only if there is no git-receipt on PATH. It starts an alias at the top of the working
/// tree, and in a linked worktree with a GIT_DIR that would make any other folder the top.
const ALIAS: &str = r#"![ -z "$GIT_PREFIX" ] || { unset GIT_DIR; cd "./$GIT_PREFIX"; } && exec "$(git config --type=path receipt.path)""#;

pub fn remember(context: &Context, outcome: &mut Outcome) -> Result<()> {
    let repo = &context.repo;
    let Some(program) = lasting_location(context) else {
        return Ok(());
    };
    if repo.path_setting(PATH_SETTING).as_ref() != Some(&program) {
        forget_path(repo);
        repo.add_setting(PATH_SETTING, &program.to_string_lossy())?;
    }

    if !is_always_on_path(context) && repo.setting(ALIAS_SETTING).is_none() {
        repo.add_setting(ALIAS_SETTING, ALIAS)?;
        outcome.done.push(
            "`git receipt` works in this clone even where git-receipt is not on PATH".to_owned(),
        );
    }
    Ok(())
}

pub fn forget(repo: &Repo) {
    forget_path(repo);
    repo.remove_setting(ALIAS_SETTING, ALIAS);
}

/// False where `npx`, `uv run` or an active virtualenv has put it there for now.
pub fn is_always_on_path(context: &Context) -> bool {
    let is_temporary = |folder: &Path| folder.ends_with("node_modules") || is_environment(folder);
    on_path(context).is_some_and(|program| !program.ancestors().any(is_temporary))
}

fn on_path(context: &Context) -> Option<PathBuf> {
    context.launch_in(&context.directory).locate("git-receipt")
}

/// The name on PATH outlasts an upgrade, where it is a link to a folder for each version. But npm's
/// launcher needs Node, which a desktop client may not have on its PATH.
fn lasting_location(context: &Context) -> Option<PathBuf> {
    let running = env::current_exe().or_log("find this program");
    let is_from_npm =
        |program: &PathBuf| program.ancestors().any(|it| it.ends_with("node_modules"));
    if running.as_ref().is_some_and(is_from_npm) {
        return running;
    }
    on_path(context).or(running)
}

fn forget_path(repo: &Repo) {
    for path in repo.settings(PATH_SETTING) {
        repo.remove_setting(PATH_SETTING, &path);
    }
}
