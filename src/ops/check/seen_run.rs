//! Holds the runs that the agent gate makes itself against the other runs on the same files.

use super::unknown_runs::doubt_beside_unknown_runs;
use super::waivers::rules_with_waivers;
use crate::model::error::{OrLog, Result};
use crate::model::policy::Check;
use crate::model::receipt::Signed;
use crate::model::verdict::Reason;
use crate::model::verdict::{EvidenceKey, Judgement, Rules, SeveralRuns, judge_run};
use crate::ops::context::Context;
use crate::trust::Trust;
use std::sync::Arc;

/// The verdict on `run` under the rules of `check`.
pub fn judge_seen_run(context: &Context, run: &Signed, check: &Check) -> Result<Judgement> {
    let Some(key) = EvidenceKey::of(&run.receipt) else {
        return Ok(judge_run(run, &check.rules, context.now()));
    };
    let mut judgement = with_runs(context, key, check, |runs, rules, doubt| {
        let mut judgement = judge_run(run, rules, context.now());
        runs.add_doubts(run, &mut judgement);
        judgement.reasons.extend(doubt);
        judgement
    })?;
    let trust = trust_or_own_key(context);
    doubt_beside_unknown_runs(&mut judgement, &*context.store()?, &trust, key, &check.name)?;
    Ok(judgement)
}

/// Whether no run of `check` on the same files has failed since `pass` began.
pub fn has_no_failure_since(context: &Context, pass: &Signed, check: &Check) -> Result<bool> {
    let Some(key) = EvidenceKey::of(&pass.receipt) else {
        return Ok(false);
    };
    with_runs(context, key, check, |runs, _, doubt| {
        doubt.is_none() && runs.follows_every_failure(pass)
    })
}

fn with_runs<T>(
    context: &Context,
    key: EvidenceKey,
    check: &Check,
    ask: impl FnOnce(&SeveralRuns, &Rules, Option<Reason>) -> T,
) -> Result<T> {
    let store = context.store()?;
    let trust = trust_or_own_key(context);
    let mut rules = rules_with_waivers(&store, &trust, key.whole.into(), check)?;
    // An agent signs with the key that it works under, and must not clear its own failures.
    rules.only_humans_retract = true;
    let matches = store.runs_and_retractions(key)?;
    let receipts: Vec<&Signed> = matches.iter().collect();
    let standing = |signed: &Signed| trust.standing(signed);
    Ok(ask(
        &SeveralRuns::new(&receipts, &rules, context.now(), &standing),
        &rules,
        matches.doubt(),
    ))
}

/// The gate must work where there is no policy to judge by. Then only our own runs count.
fn trust_or_own_key(context: &Context) -> Arc<Trust> {
    let ruling = context
        .authority()
        .and_then(|authority| authority.current());
    match ruling.or_log("read the policy") {
        Some(Ok(trust)) => trust,
        _ => Arc::new(Trust::in_own_key_only(context.own_public_key())),
    }
}
