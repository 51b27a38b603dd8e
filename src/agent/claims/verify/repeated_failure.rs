//! Spares a third run on files that have failed twice, while nothing has happened that could help.

use super::work::Work;
use crate::model::policy::Check;
use crate::model::receipt::Signed;
use crate::model::verdict::judge_run;
use crate::storage::ledger::{Decision, Event, Ledger};
use crate::storage::receipts::Matches;

/// A second run tells a flaky failure from a steady one.
const RUNS_BEFORE_REUSE: usize = 2;
/// How many entries of the ledger are searched.
const MAX_ENTRIES: usize = 200;

/// The gate's last failure among `runs`, which are those of `check` on the present files. A command
/// or a prompt since then rules it out: either may have installed or started what was missing.
pub fn repeated_failure(work: &Work, check: &Check, runs: &Matches) -> Option<Signed> {
    let actor = &work.request.actor;
    let newest = runs
        .iter()
        .min_by(|one, other| Signed::newest_first(one, other));
    let mut failures: Vec<&Signed> = Vec::new();
    for (_, entry) in Ledger::of(work.repo).newest_first().take(MAX_ENTRIES) {
        match entry.event {
            Event::Turn { .. } | Event::Action { .. } if failures.is_empty() => break,
            Event::Stop(stop) if stop.actor.is_same_agent(actor) => {
                if stop.decision == Decision::Allow {
                    break;
                }
                let own = runs.iter().filter(|run| stop.receipts.contains(&run.id()));
                failures.extend(
                    own.filter(|run| judge_run(run, &check.rules, work.context.now()).refuted()),
                );
            }
            _ => {}
        }
    }

    let is_steady =
        failures.len() >= RUNS_BEFORE_REUSE && newest.map(Signed::id) == Some(failures[0].id());
    is_steady.then(|| failures[0].clone())
}
