//! The git hooks: how git gets to the gate, installing them, and trying them.

mod install;
mod route;
mod script;
pub mod trial;

pub use install::{cure, install, is_shared, remember_program, remove};
pub use route::is_active;

use crate::ops::context::Context;
use crate::sys::git::Repo;
use route::find_route;

/// Tells a user who ran `init` once if the hook no longer runs.
pub fn warn_if_switched_off(context: &Context) {
    let repo = &context.repo;
    if repo.is_bare() || repo.setting("receipt.remote").is_none() {
        return;
    }
    let problem = match find_route(repo) {
        Some(route) => route.gap(),
        None => Some(
            "the pre-push hook is switched off, so pushes are not checked and send no receipts",
        ),
    };
    if let Some(problem) = problem {
        context.sink.warn(&format!("{problem}: {}", cure(repo)));
    }
}

/// What to tell the user of a colocated Jujutsu repository, and what they can do.
pub fn jujutsu_gap(repo: &Repo) -> Option<(&'static str, &'static str)> {
    repo.root()
        .is_ok_and(|root| root.join(".jj").is_dir())
        .then_some((
            "`jj git push` runs no hook, so it is not checked and sends no receipts",
            "push with `git push`, or first run `git receipt check BOOKMARK && git receipt push`; \
         only a hook on the server gates every push",
        ))
}
