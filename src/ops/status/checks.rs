//! Validated and deployed: the policy's checks of that rung are proven.

use super::rung::{RungResult, cite};
use crate::model::error::Result;
use crate::model::policy::Rung;
use crate::model::verdict::{Advice, CheckResult, Code, Overall};
use crate::ops::check::Judge;
use crate::trust::Ruling;
use crate::worktree::Target;

/// Validated takes the required checks. Deployed takes all of its checks.
pub fn judge_rung(
    judge: &Judge,
    ruling: &Ruling,
    target: &Target,
    rung: Rung,
) -> Result<RungResult> {
    let name = match rung {
        Rung::Validated => "validated",
        Rung::Deployed => "deployed",
    };
    let trust = match ruling {
        Ok(trust) => trust,
        Err(reason) => return Ok(RungResult::missed(name, reason.clone())),
    };

    let mut results = Vec::new();
    for check in &trust.policy.checks {
        if check.rung == rung && (check.required || rung == Rung::Deployed) {
            results.extend(judge.judge_check(target, trust, check)?);
        }
    }
    if results.is_empty() && rung == Rung::Deployed {
        let reason = Code::NoChecks.because("the policy has no check with rung = \"deployed\"");
        return Ok(RungResult {
            unused_until: Some("a check has rung = \"deployed\""),
            ..RungResult::missed(name, reason).with_cure(Advice::AddDeployedCheck)
        });
    }
    Ok(combine(name, &results))
}

fn combine(name: &'static str, results: &[CheckResult]) -> RungResult {
    let overall = Overall::of(results.iter().map(|result| result.overall.clone()));
    let evidence = results.iter().map(describe).collect();

    let mut rung = RungResult::new(name, evidence, overall.reasons().to_vec());
    rung.overall = overall;
    for result in results {
        rung.limitations.extend_from_slice(&result.limitations);
        rung.receipts.extend_from_slice(&result.receipts);
    }
    if let Some(cure) = results.iter().find_map(|result| result.cure.clone()) {
        rung.cure = Some(cure);
    }
    rung
}

fn describe(result: &CheckResult) -> String {
    let verdict = format!("{}: {}", result.label(), result.verdict().name());
    let Some(signed) = &result.decisive else {
        return verdict;
    };

    let outcome = match &signed.receipt.tests {
        Some(tests) => tests.counts(),
        None => signed.receipt.ending_in_words(),
    };
    let mut evidence = format!("{verdict} · {outcome} · {}", cite(signed));
    if let Some(carried) = &result.carried {
        evidence += &format!(" · carried from tree {}", carried.tree.short());
    }
    match &result.by {
        Some(by) => format!("{evidence} · {by}"),
        None => evidence,
    }
}
