//! Finds by experiment what a run depends on that a fresh checkout lacks: git's history, variables
//! or ignored files. No experiment leaves a receipt.

mod copy;
mod missing_inputs;
mod search;
mod suspects;
mod trials;

use super::plan::Replay;
use crate::model::error::Error;
use crate::model::verdict::{Explanation, ReplayResult, judge_run};
use crate::ops::context::Context;
use search::Search;

/// Explains the replays that went wrong after an original that passed, and the failure of a check
/// that may lack an input.
pub fn add_explanation(context: &Context, replay: &Replay, results: &mut [ReplayResult]) {
    if let Some(whole) = replay.inputs_of
        && judge_run(&replay.original, &replay.rules, context.now()).refuted()
    {
        let explanation = missing_inputs::find(context, replay, whole.tree).unwrap_or_else(stopped);
        for result in results
            .iter_mut()
            .filter(|result| result.judgement.refuted())
        {
            result.diagnosis.get_or_insert_default().explanation = Some(explanation.clone());
        }
        return;
    }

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
    let explanation = found.unwrap_or_else(stopped);
    for diagnosis in puzzling.iter_mut().flat_map(|result| &mut result.diagnosis) {
        diagnosis.explanation = Some(explanation.clone());
    }
}

fn stopped(cause: Error) -> Explanation {
    Explanation::NoCause(format!("the experiments stopped: {cause}"))
}
