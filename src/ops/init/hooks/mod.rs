//! The git hooks: how git gets to the gate, installing them, and trying them.

mod gaps;
mod install;
mod route;
mod script;
pub mod trial;

pub use gaps::gaps;
pub use install::{cure, has_no_folder, install, is_shared, remove};
pub use route::is_active;
pub use script::alias_script;

use crate::ops::context::Context;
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
