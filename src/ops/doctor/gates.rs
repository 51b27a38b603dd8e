//! Examines whether every push is gated.

use super::part::PartStatus;
use crate::model::error::Error;
use crate::ops::context::Context;
use crate::ops::init::hooks::{gaps, trial};
use crate::ops::push_gate::{idle_settings_here, outdated_default_branch};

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
