//! Examines whether every push is gated.

use super::part::PartStatus;
use crate::model::error::Error;
use crate::ops::context::Context;
use crate::ops::init::hooks::{jujutsu_gap, trial};
use crate::ops::push_gate::idle_settings_here;

/// The hook, and one more part for each thing that leaves the gate open in spite of it.
pub fn examine_gates(context: &Context) -> Vec<PartStatus> {
    let hook = trial::try_hook(context).map(|()| "`git push` is checked".to_owned());
    let mut parts = vec![PartStatus::of("hook", hook)];
    if let Some((problem, cure)) = jujutsu_gap(&context.repo) {
        parts.push(PartStatus::of("jj", Err(Error::usage(problem, cure))));
    }
    for idle in idle_settings_here(context) {
        parts.push(PartStatus::of(
            "protect",
            Err(Error::usage(idle.problem, idle.fix)),
        ));
    }
    parts
}
