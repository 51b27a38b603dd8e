//! Reads the hooks to see how git would get to the gate. It is quick, and runs none of them.

use super::script::{
    code_contains, contains, gate_call, hook_name, husky_script, is_ours, is_pre_commit, our_path,
};
use crate::sys::git::Repo;
use crate::sys::{files, platform};
use std::path::{Path, PathBuf};

const LEFTHOOK_FILES: &[&str] = &[
    "lefthook.yml",
    ".lefthook.yml",
    "lefthook.yaml",
    "lefthook-local.yml",
    "lefthook.toml",
    "lefthook.json",
];
const LEFTHOOK_SCRIPT_FOLDERS: [&str; 2] = [".lefthook/pre-push", ".lefthook-local/pre-push"];

pub enum Route {
    /// The script that `init` wrote.
    Ours(PathBuf),
    /// A script of the user's, or the one that husky runs.
    Script(PathBuf),
    /// The file name of a script job.
    LefthookScript(String),
    LefthookCommand,
    PreCommitHook,
}

impl Route {
    /// Which pushes do not get to the gate this way.
    pub fn gap(&self) -> Option<&'static str> {
        match self {
            Self::LefthookCommand => Some(
                "lefthook skips the gate's `run` job when HEAD has no new or changed file, \
                 so some pushes are not checked",
            ),
            Self::PreCommitHook => Some(
                "pre-commit tells the gate of one ref at most, and of none without new commits, \
                 so some pushes are not checked",
            ),
            _ => None,
        }
    }

    /// The file in the working tree that this way depends on. Another branch may lack it.
    pub fn checked_out_file(&self, repo: &Repo) -> Option<PathBuf> {
        match self {
            Self::LefthookScript(script) => Some(script.into()),
            Self::Ours(path) | Self::Script(path) if !path.starts_with(repo.common_dir()) => {
                Some(path.strip_prefix(repo.root().ok()?).ok()?.to_owned())
            }
            _ => None,
        }
    }
}

/// Whether, by the look of its hooks, git would call the gate for every push.
pub fn is_active(repo: &Repo) -> bool {
    find_route(repo).is_some_and(|route| route.gap().is_none())
}

/// A hook in git config is no route, since an older git on the same machine ignores it.
pub fn find_route(repo: &Repo) -> Option<Route> {
    let hook = repo.hooks_dir().join(hook_name(repo));
    if !platform::is_executable(&hook) {
        return None;
    }
    let call = gate_call(repo);
    let script = our_path(repo);
    if platform::is_executable(&script) && code_contains(&script, &call) {
        return Some(if is_ours(&script) {
            Route::Ours(script)
        } else {
            Route::Script(script)
        });
    }

    let root = repo.root().ok()?;
    if is_pre_commit(&hook) {
        let config = root.join(".pre-commit-config.yaml");
        return (code_contains(&config, "git-receipt") || code_contains(&config, &call))
            .then_some(Route::PreCommitHook);
    }
    if let Some(script) = husky_script(repo) {
        return code_contains(&script, &call).then_some(Route::Script(script));
    }
    if contains(&hook, "lefthook") {
        return through_lefthook(root, &call);
    }
    None
}

fn through_lefthook(root: &Path, call: &str) -> Option<Route> {
    let config_has = |wanted: &str| {
        LEFTHOOK_FILES
            .iter()
            .any(|name| code_contains(&root.join(name), wanted))
    };
    // The script may look the program up, so its name need not stand right before the command.
    let calls_gate =
        |script: &Path| code_contains(script, "receipt") && code_contains(script, " hook pre-push");
    LEFTHOOK_SCRIPT_FOLDERS
        .iter()
        .flat_map(|folder| files::entries(&root.join(folder)))
        .filter(|script| calls_gate(&script.path()))
        .filter_map(|script| script.file_name().into_string().ok())
        .find(|name| config_has(name))
        .map(Route::LefthookScript)
        .or_else(|| config_has(call).then_some(Route::LefthookCommand))
}
