//! Finds by experiment what a run depends on that a fresh checkout lacks: git's history, variables
//! or ignored files. No experiment leaves a receipt.

mod copy;
mod search;
mod suspects;
mod trials;

use super::plan::Replay;
use crate::model::verdict::{Explanation, ReplayResult, judge_run};
use crate::ops::context::Context;
use search::Search;

/// Explains the replays that went wrong after an original that passed.
pub fn add_explanation(context: &Context, replay: &Replay, results: &mut [ReplayResult]) {
    let mut puzzling: Vec<&mut ReplayResult> = results
        .iter_mut()
        .filter(|result| result.may_lack_something())
        .collect();
    if puzzling.is_empty() || !judge_run(&replay.original, &replay.rules, context.now()).supported()
    {
        return;
    }

    let search = Search::new(context, replay);
    let found = if puzzling.iter().any(|result| result.is_local) {
        search.after_failure_here()
    } else {
        search.after_failure_elsewhere()
    };
    let explanation = found
        .unwrap_or_else(|cause| Explanation::NoCause(format!("the experiments stopped: {cause}")));
    for diagnosis in puzzling.iter_mut().flat_map(|result| &mut result.diagnosis) {
        diagnosis.explanation = Some(explanation.clone());
    }
}
