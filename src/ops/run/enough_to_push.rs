//! Whether the files that have just passed would get a push through.

use crate::model::error::Result;
use crate::ops::check::Judge;
use crate::ops::context::Context;
use crate::ops::push_gate::{PushDecision, judge_for_default_branch};
use crate::trust::config;
use crate::worktree::Target;

/// Nothing if the default branch would take `target`, or if there is nowhere to push.
pub fn refusal_of(context: &Context, target: &Target) -> Result<Option<PushDecision>> {
    if config::default_remote(&context.repo).is_none() {
        return Ok(None);
    }
    let decision = judge_for_default_branch(&Judge::new(context)?, target)?;
    Ok(if decision.refuses() {
        Some(decision)
    } else {
        None
    })
}
