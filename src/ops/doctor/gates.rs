//! Examines whether every push is gated.

use super::part::PartStatus;
use crate::model::error::{Error, OrLog};
use crate::ops::context::Context;
use crate::ops::init::hooks::{gaps, trial};
use crate::ops::push_gate::idle_settings_here;
use crate::sys::git::Repo;
use crate::trust::config;

/// The hook, and one more part for each thing that leaves the gate open in spite of it.
pub fn examine_gates(context: &Context) -> Vec<PartStatus> {
    let mut parts = vec![PartStatus::of("hook", trial::try_hook(context))];
    for gap in gaps(&context.repo) {
        parts.push(PartStatus::of(
            gap.part,
            Err(Error::usage(gap.problem, gap.cure)),
        ));
    }
    parts.extend(
        outdated_default_branch(&context.repo)
            .map(|error| PartStatus::of("default branch", Err(error))),
    );
    for idle in idle_settings_here(context) {
        parts.push(PartStatus::of(
            "protect",
            Err(Error::usage(idle.problem, idle.fix)),
        ));
    }
    parts
}

/// The branch that is protected, and that has the policy, is the one that this clone last heard of.
fn outdated_default_branch(repo: &Repo) -> Option<Error> {
    let remote = config::default_remote(repo)?;
    let (known, _) = config::default_branch(repo, &remote)?;
    let actual = repo
        .ask_default_branch(&remote)
        .or_log("ask for the default branch")??;
    (actual != known).then(|| {
        Error::usage(
            format!("that of {remote} is {actual}, and this clone still goes by {known}"),
            "git receipt fetch",
        )
    })
}
