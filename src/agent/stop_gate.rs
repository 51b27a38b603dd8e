//! Decides whether an agent may stop, and notes the decision in the ledger.

use crate::agent::claims::verify::{Checked, Findings, Request, examine};
use crate::agent::protocols::Input;
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::receipt::Signed;
use crate::ops::context::Context;
use crate::storage::ledger::{self, ClaimNote, Decision, Event, Ledger};
use crate::storage::receipts::Writer;
use crate::trust::config;
use std::cell::LazyCell;

pub struct Stop {
    pub decision: Decision,
    pub findings: Findings,
    /// How many stops in a row were sent back before this one.
    pub bounces: usize,
    pub max_bounces: usize,
    /// The session receipt, once there has been a try at signing it.
    pub session: Option<Result<Signed>>,
}

pub fn stop(context: &Context, input: &Input, earlier_trees: Vec<ObjectId>) -> Result<Stop> {
    let repo = &context.repo;
    let (policy, actor) = (
        config::definitions(repo, None)?.unwrap_or_default(),
        input.actor(),
    );
    let request = Request {
        message: input.last_assistant_message.as_deref().unwrap_or_default(),
        actor: actor.clone(),
        since: None,
        started: input.started(),
        earlier_trees,
        strict: policy.agent.strict,
    };
    let findings = examine(context, &policy, &request)?;

    let bounces = LazyCell::new(|| {
        let own = Ledger::of(repo)
            .recent_stops()
            .filter(|stop| stop.actor.session == actor.session);
        own.take_while(|stop| stop.decision != Decision::Allow)
            .filter(|stop| stop.decision == Decision::Block)
            .count()
    });
    let refuted =
        findings.claims.iter().any(Checked::refuted) && !context.cancellation.is_requested();
    let decision = match refuted {
        false => Decision::Allow,
        true if *bounces < policy.agent.bounces => Decision::Block,
        true => Decision::Release,
    };
    let bounces = if refuted { *bounces } else { 0 };
    // With no claim there is nothing to decide, unless this stop ends a run of bounces.
    if !findings.claims.is_empty() || input.stop_hook_active == Some(true) {
        // A block that was not noted could not be counted, so an error here lets the agent go.
        Writer::lock(repo)?.note(Event::Stop(ledger::Stop {
            actor,
            decision,
            tree: findings.tree.clone(),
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

fn note(claim: &Checked) -> ClaimNote {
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
