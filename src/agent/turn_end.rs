//! Ends a turn. The files are measured before the gate runs its checks, and the session receipt is
//! signed after them, so that it holds the gate's decision.

use crate::agent::claims::verify::CheckedClaim;
use crate::agent::protocols::StopRequest;
use crate::agent::session::{Stopped, TurnEnd};
use crate::agent::stop_gate::{self, Stop};
use crate::model::error::{OrLog, Result};
use crate::model::policy::AgentRules;
use crate::model::receipt::{Actor, ClaimReason, JudgedClaim, SessionStatus};
use crate::model::verdict::Reason;
use crate::ops::context::Context;
use crate::ops::record::Recorder;
use crate::storage::ledger::Decision;
use crate::trust::config;

/// The defaults if the policy cannot be read: the agent may have broken it, and that turn must
/// still be recorded.
pub fn rules(context: &Context) -> AgentRules {
    config::definitions(&context.repo, None)
        .or_log("read the rules for agents")
        .flatten()
        .unwrap_or_default()
        .agent
}

/// The receipt is signed even if the gate fails, and the gate decides even if signing fails.
pub fn stop_and_sign(context: &Context, actor: &Actor, request: &StopRequest) -> Result<Stop> {
    let rules = rules(context);
    let stopped = Stopped::measure(context, actor, &rules);
    let earlier_trees = match &stopped {
        Ok(stopped) => stopped.earlier_trees(),
        Err(_) => Vec::new(),
    };
    let decided = stop_gate::decide(context, actor, request, earlier_trees);

    let mut ending = match &decided {
        Ok(stop) => TurnEnd {
            claims: stop.findings.claims.iter().map(judged).collect(),
            continues: stop.decision == Decision::Block,
            ran_checks: !stop.findings.fresh.is_empty(),
            reported: None,
        },
        Err(_) => TurnEnd {
            reported: Some(SessionStatus::Partial),
            ..TurnEnd::default()
        },
    };
    if request.gave_up {
        ending.reported = Some(SessionStatus::Failed);
    }
    let session =
        stopped.and_then(|stopped| stopped.sign(&Recorder::new(context)?, &rules, ending));

    Ok(Stop {
        session: Some(session),
        ..decided?
    })
}

/// For an agent that went away in the middle of a turn, with no stop.
pub fn sign_remainder(context: &Context, actor: &Actor, status: SessionStatus) -> Result<()> {
    if !Stopped::is_due(context, actor)? {
        return Ok(());
    }

    let rules = rules(context);
    let ending = TurnEnd {
        reported: Some(status),
        ..TurnEnd::default()
    };
    let stopped = Stopped::measure(context, actor, &rules)?;
    stopped.sign(&Recorder::new(context)?, &rules, ending)?;
    Ok(())
}

fn judged(claim: &CheckedClaim) -> JudgedClaim {
    let reason = |Reason { code, detail }: &Reason| ClaimReason {
        code: code.name().to_owned(),
        refutes: code.refutes(),
        detail: detail.clone(),
    };
    JudgedClaim {
        kind: claim.kind.to_owned(),
        text: claim.text.clone(),
        verdict: claim.verdict().name().to_owned(),
        reasons: claim.reasons().iter().map(reason).collect(),
        receipts: claim.runs.iter().map(|run| run.id).collect(),
    }
}
