//! Puts the gate's decision inside the record of the session: measured before the checks, signed after them.

use crate::agent::Stop;
use crate::agent::claims::verify::Checked;
use crate::agent::protocols::Input;
use crate::agent::session::{Stopped, TurnEnd};
use crate::agent::stop_gate::stop;
use crate::model::error::{OrLog, Result};
use crate::model::policy::AgentRules;
use crate::model::receipt::{ClaimReason, JudgedClaim, SessionStatus};
use crate::model::verdict::Reason;
use crate::ops::context::Context;
use crate::ops::record::Recorder;
use crate::storage::ledger::Decision;
use crate::trust::config;

/// A policy that the agent broke must not cost the record of how it did so.
pub fn rules(context: &Context) -> AgentRules {
    config::definitions(&context.repo, None)
        .or_log("read the rules for agents")
        .flatten()
        .unwrap_or_default()
        .agent
}

/// Trouble with the gate never costs the receipt, nor the reverse.
pub fn stop_and_sign(context: &Context, input: &Input) -> Result<Stop> {
    let rules = rules(context);
    let stopped = Stopped::measure(context, &input.actor(), &rules);
    let decided = stop(
        context,
        input,
        stopped
            .as_ref()
            .map_or(Vec::new(), |stopped| stopped.earlier_trees()),
    );
    let reported = input.failed.then_some(SessionStatus::Failed);
    let ending = match &decided {
        Ok(stop) => TurnEnd {
            claims: stop.findings.claims.iter().map(judged).collect(),
            continues: stop.decision == Decision::Block,
            ran_checks: !stop.findings.fresh.is_empty(),
            reported,
        },
        Err(_) => TurnEnd {
            reported: reported.or(Some(SessionStatus::Partial)),
            ..TurnEnd::default()
        },
    };
    let session =
        stopped.and_then(|stopped| stopped.sign(&Recorder::new(context)?, &rules, ending));
    decided.map(|stop| Stop {
        session: Some(session),
        ..stop
    })
}

/// For an agent that went away in the middle of a turn, with no stop.
pub fn sign_remainder(context: &Context, input: &Input, status: SessionStatus) -> Result<()> {
    if Stopped::is_due(context, &input.actor())? {
        let (rules, ending) = (
            rules(context),
            TurnEnd {
                reported: Some(status),
                ..TurnEnd::default()
            },
        );
        let stopped = Stopped::measure(context, &input.actor(), &rules)?;
        stopped.sign(&Recorder::new(context)?, &rules, ending)?;
    }
    Ok(())
}

fn judged(claim: &Checked) -> JudgedClaim {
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
