//! Lets the hooks and `git receipt` find this program where it is not on PATH, as in a virtualenv
//! that is not active or in `node_modules`.

use super::{Outcome, hooks};
use crate::ecosystem::isolation::is_environment;
use crate::model::error::{OrLog, Result};
use crate::ops::context::Context;
use crate::sys::files;
use crate::sys::git::Repo;
use std::env;
use std::path::{Path, PathBuf};

const PATH_SETTING: &str = "receipt.path";
const ALIAS_SETTING: &str = "alias.receipt";

/// Git uses it only if there is no git-receipt on PATH.
const ALIAS: &str = r#"!sh "$(git rev-parse --git-common-dir)/receipts/alias""#;

pub fn remember(context: &Context, outcome: &mut Outcome) -> Result<()> {
    let repo = &context.repo;
    let Some(program) = lasting_location(context) else {
        return Ok(());
    };
    if repo.path_setting(PATH_SETTING).as_ref() != Some(&program) {
        forget_path(repo);
        repo.add_setting(PATH_SETTING, &program.to_string_lossy())?;
    }

    if is_always_on_path(context) {
        return Ok(());
    }
    files::replace(&script_path(repo), hooks::alias_script().as_bytes())?;
    if repo.setting(ALIAS_SETTING).is_none() {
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
    files::remove_file(&script_path(repo));
}

fn script_path(repo: &Repo) -> PathBuf {
    repo.common_dir().join("receipts/alias")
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
/// launcher needs Node, which a desktop client may not have on its PATH, so it is taken only where the
/// program itself lies in such a folder, as under pnpm.
fn lasting_location(context: &Context) -> Option<PathBuf> {
    let running = env::current_exe().or_log("find this program");
    let is_under =
        |program: &Path, folder: &str| program.ancestors().any(|it| it.ends_with(folder));
    if running
        .as_ref()
        .is_some_and(|it| is_under(it, "node_modules") && !is_under(it, ".pnpm"))
    {
        return running;
    }
    on_path(context).or(running)
}

fn forget_path(repo: &Repo) {
    for path in repo.settings(PATH_SETTING) {
        repo.remove_setting(PATH_SETTING, &path);
    }
}
