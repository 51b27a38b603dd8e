//! `init`: the key, the policy file, the hook and the git config, and the way to undo them.

mod check_table;
mod ci;
pub mod hooks;
mod outcome;
mod per_package;
mod policy;
mod program;
mod sharing;

pub use ci::write_workflow;
pub use outcome::Outcome;
pub use policy::Checks;
pub use program::is_always_on_path;
pub use sharing::misdirected_refspecs;

use crate::model::error::{Error, Result};
use crate::model::policy::FILE_NAME;
use crate::ops::context::Context;
use crate::ops::push_gate::idle_settings_here;
use crate::trust::require_default_branch;

/// What to do where `core.hooksPath` names a folder that others use too.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SharedHooks {
    Leave,
    Install,
}

pub fn init(context: &Context, checks: Checks, shared_hooks: SharedHooks) -> Result<Outcome> {
    let repo = &context.repo;
    let mut outcome = Outcome::default();
    if !repo.is_bare() {
        policy::set_up_policy(context, checks, &mut outcome)?;
    } else if checks == Checks::PerPackage {
        return Err(Error::usage(
            "a bare repository has no packages to look at",
            "run `git receipt init --per-package` in a clone",
        ));
    }
    if hooks::has_no_folder(repo) {
        outcome.advice.push(format!(
            "no hook was installed, since core.hooksPath names no folder: {}",
            hooks::cure(repo)
        ));
    } else if shared_hooks == SharedHooks::Leave
        && hooks::is_shared(repo)
        && !hooks::is_active(repo)
    {
        outcome.advice.push(format!(
            "no hook was installed, since core.hooksPath shares {}; \
             `{}` adds it there",
            repo.hooks_dir().display(),
            hooks::cure(repo)
        ));
    } else {
        outcome.done.extend(hooks::install(repo)?);
        if !hooks::is_active(repo) {
            outcome.advice.push(format!(
                "git does not call the hook yet: {}",
                hooks::cure(repo)
            ));
        }
    }
    program::remember(context, &mut outcome)?;
    if !repo.is_bare() {
        sharing::set_up_sharing(context, &mut outcome)?;
    }
    outcome.advice.extend(open_gates(context));
    Ok(outcome)
}

/// What leaves pushes unchecked although the hook is there.
fn open_gates(context: &Context) -> Vec<String> {
    let idle = idle_settings_here(context).into_iter();
    let mut advice: Vec<String> = idle
        .map(|idle| format!("{}: {}", idle.problem, idle.fix))
        .collect();
    for gap in hooks::gaps(&context.repo) {
        advice.push(format!("{}: {}", gap.problem, gap.cure));
    }
    if let Err(cause) = require_default_branch(&context.repo) {
        advice.push(format!("{}: {}", cause.message, cause.hint));
    }
    advice
}

/// Removes what `init` set up in this clone. Receipts, the ledger, the key and the policy file
/// stay.
pub fn undo(context: &Context) -> Result<Outcome> {
    let mut outcome = Outcome::default();
    program::forget(&context.repo);
    outcome.done.extend(hooks::remove(&context.repo)?);
    sharing::undo_sharing(&context.repo, &mut outcome);
    outcome
        .advice
        .push(format!("every receipt, your key and {FILE_NAME} are kept"));
    Ok(outcome)
}
