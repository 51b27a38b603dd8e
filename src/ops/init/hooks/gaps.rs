//! What goes wrong with some pushes, even where the hook of this checkout works.

use super::install::cure;
use super::route::is_active;
use super::script::{gate_call, hook_name};
use crate::model::error::OrLog;
use crate::sys::git::Repo;
use std::path::PathBuf;

pub struct Gap {
    /// The name of its row in `doctor`.
    pub part: &'static str,
    pub problem: String,
    pub cure: String,
}

pub fn gaps(repo: &Repo) -> Vec<Gap> {
    let mut gaps = worktrees_without_gate(repo);
    gaps.extend(gates_in_config(repo));
    gaps.extend(jujutsu(repo));
    gaps
}

/// Where a hook manager or a relative `core.hooksPath` is in use, each checkout has its own hooks.
fn worktrees_without_gate(repo: &Repo) -> Vec<Gap> {
    // Without a gate here, its cure comes first, and may serve them all.
    if repo.is_bare() || !is_active(repo) {
        return Vec::new();
    }
    let roots = repo.worktree_roots().or_log("list the worktrees");
    let gap = |root: &PathBuf| {
        let other = Repo::discover(root).or_log("open a worktree")?;
        (!other.is_bare() && !is_active(&other)).then(|| Gap {
            part: "worktree",
            problem: format!("a push from {} is not checked", root.display()),
            cure: format!("there, run: {}", cure(&other)),
        })
    };
    roots.iter().flatten().filter_map(gap).collect()
}

fn gates_in_config(repo: &Repo) -> Vec<Gap> {
    let call = gate_call(repo);
    let hooks = repo.configured_hooks(hook_name(repo)).into_iter();
    hooks
        .filter(|hook| hook.command.contains(&call))
        .map(|hook| {
            let section = format!("hook.{}", hook.name);
            Gap {
                part: "config",
                problem: format!(
                    "git config {section} fails every push where PATH lacks git-receipt, \
                     and an older git ignores it"
                ),
                cure: shell_words::join(["git", "config", &format!("{section}.enabled"), "false"]),
            }
        })
        .collect()
}

fn jujutsu(repo: &Repo) -> Option<Gap> {
    repo.root().ok()?.join(".jj").is_dir().then(|| Gap {
        part: "jj",
        problem: "`jj git push` runs no hook, so it is not checked and sends no receipts"
            .to_owned(),
        cure:
            "push with `git push`, or first run `git receipt check BOOKMARK && git receipt push`; \
               only a hook on the server gates every push"
                .to_owned(),
    })
}
