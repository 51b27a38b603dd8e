//! Decides whether an agent may stop, and notes the decision in the ledger.

use crate::agent::claims::verify::{CheckedClaim, Findings, MessageToCheck, examine};
use crate::agent::protocols::StopRequest;
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::receipt::{Actor, Signed};
use crate::ops::context::Context;
use crate::storage::ledger::{self, ClaimNote, Decision, Event, Ledger};
use crate::storage::receipts::Writer;
use crate::sys::git::Repo;
use crate::trust::config;

pub struct Stop {
    pub decision: Decision,
    pub findings: Findings,
    /// How many stops in a row were sent back before this one.
    pub bounces: usize,
    pub max_bounces: usize,
    /// The session receipt, once there has been a try at signing it.
    pub session: Option<Result<Signed>>,
}

pub fn decide(
    context: &Context,
    actor: &Actor,
    stop: &StopRequest,
    earlier_trees: Vec<ObjectId>,
) -> Result<Stop> {
    let repo = &context.repo;
    let policy = config::definitions(repo, None)?.unwrap_or_default();
    let request = MessageToCheck {
        message: &stop.message,
        actor: actor.clone(),
        since: None,
        started: stop.started,
        earlier_trees,
        strict: policy.agent.strict,
    };
    let findings = examine(context, &policy, &request)?;

    let refuted =
        findings.claims.iter().any(CheckedClaim::refuted) && !context.cancellation.is_requested();
    let bounces = if refuted {
        bounces_in_a_row(repo, actor)
    } else {
        0
    };
    let decision = if !refuted {
        Decision::Allow
    } else if bounces < policy.agent.bounces {
        Decision::Block
    } else {
        Decision::Release
    };

    // With no claim there is nothing to decide, unless this stop ends a run of bounces.
    if !findings.claims.is_empty() || stop.answers_bounce {
        // A block that was not noted could not be counted, so an error here lets the agent go.
        Writer::lock(repo)?.note(Event::Stop(ledger::Stop {
            actor: actor.clone(),
            decision,
            tree: findings.tree,
            claims: findings.claims.iter().map(note).collect(),
            receipts: findings.fresh.clone(),
        }))?;
    }
    Ok(Stop {
        decision,
        findings,
        bounces,
        max_bounces: policy.agent.bounces,
        session: None,
    })
}

/// How many stops of this session were sent back since the last one that was allowed.
fn bounces_in_a_row(repo: &Repo, actor: &Actor) -> usize {
    Ledger::of(repo)
        .recent_stops()
        .filter(|stop| stop.actor.session == actor.session)
        .take_while(|stop| stop.decision != Decision::Allow)
        .filter(|stop| stop.decision == Decision::Block)
        .count()
}

fn note(claim: &CheckedClaim) -> ClaimNote {
    ClaimNote {
        kind: claim.kind.to_owned(),
        text: claim.text.clone(),
        verdict: claim.verdict().name().to_owned(),
        reasons: claim
            .reasons()
            .iter()
            .map(|reason| reason.code.name().to_owned())
            .collect(),
    }
}
