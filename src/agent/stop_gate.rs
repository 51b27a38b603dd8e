//! Decides whether an agent may stop, and notes the decision in the ledger.

use crate::agent::claims::verify::{CheckedClaim, Findings, MessageToCheck, examine, unclear};
use crate::agent::protocols::StopRequest;
use crate::agent::session;
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::receipt::Action;
use crate::model::receipt::{Actor, Signed};
use crate::ops::context::Context;
use crate::storage::ledger::{self, ClaimNote, Decision, Event, Ledger};
use crate::storage::receipts::Writer;
use crate::sys::git::Repo;
use crate::trust::config;
use crate::worktree::location::worktree_name;
use std::path::{Path, PathBuf};
use std::time::Instant;

pub struct Stop {
    pub decision: Decision,
    pub findings: Findings,
    /// How many stops in a row were sent back before this one.
    pub bounces: usize,
    pub max_bounces: usize,
    /// The session receipts, once there has been a try at signing them.
    pub receipts: Vec<Result<Signed>>,
    /// The roots of the worktrees that were checked, unless that was just the one that the event gave.
    pub checked_in: Vec<PathBuf>,
    /// The client did not give the agent's last message.
    pub lacks_message: bool,
    pub is_of_subagent: bool,
}

/// A worktree that the message may be about.
pub struct Subject<'c> {
    pub context: &'c Context<'c>,
    pub earlier_trees: Vec<ObjectId>,
    /// Those of the turn.
    pub actions: &'c [Action],
    /// Another agent changed files after this one's last action.
    pub is_overtaken: bool,
}

/// There is at least one subject. `removed` is a worktree that had the work, and has gone.
pub fn decide(
    context: &Context,
    actor: &Actor,
    stop: &StopRequest,
    subjects: &[Subject],
    removed: Option<&Path>,
) -> Result<Stop> {
    let repo = &subjects[0].context.repo;
    let max_bounces = config::definitions(repo, None)?
        .unwrap_or_default()
        .agent
        .bounces;
    let bounced = last_bounce(repo, actor);
    let sent_back = bounced
        .as_ref()
        .map(|stop| stop.claims.as_slice())
        .unwrap_or_default();

    let began = Instant::now();
    let mut in_each = Vec::new();
    for subject in subjects {
        let policy = config::definitions(&subject.context.repo, None)?.unwrap_or_default();
        let request = MessageToCheck {
            message: stop.message.as_deref().unwrap_or_default(),
            actor: actor.clone(),
            since: None,
            started: stop.started,
            earlier_trees: subject.earlier_trees.clone(),
            strict: policy.agent.strict,
            sent_back,
            actions: subject.actions,
            time_used: began.elapsed(),
        };
        let mut findings = examine(subject.context, &policy, &request)?;
        if subject.is_overtaken {
            findings = unclear::after_edits_of_others(findings);
        }
        in_each.push((subject.context.repo.root()?, findings));
    }
    let mut checked_in: Vec<PathBuf> = in_each.iter().map(|(root, _)| root.to_path_buf()).collect();
    if checked_in == [context.repo.root()?] {
        checked_in.clear();
    }
    let mut findings = unclear::across_worktrees(in_each);
    if let Some(root) = removed {
        findings = unclear::about_removed_worktree(findings, root);
    }

    let refuted = findings
        .claims
        .iter()
        .any(|claim| claim.refuted() && !claim.is_earlier)
        && !context.cancellation.is_requested();
    let bounces = if refuted {
        bounces_in_a_row(repo, actor)
    } else {
        0
    };
    let decision = if !refuted {
        Decision::Allow
    } else if bounces < max_bounces {
        Decision::Block
    } else {
        Decision::Release
    };

    // With no claim there is nothing to decide, unless this stop ends a run of bounces.
    if !findings.claims.is_empty()
        || stop.answers_bounce
        || bounced.is_some()
        || !findings.fresh.is_empty()
    {
        // A block that was not noted could not be counted, so an error here lets the agent go.
        Writer::lock(repo)?.note(Event::Stop(ledger::Stop {
            actor: actor.clone(),
            decision,
            tree: findings.tree,
            worktree: worktree_name(repo),
            claims: findings.claims.iter().map(note).collect(),
            receipts: findings.fresh.clone(),
        }))?;
    }
    Ok(Stop {
        decision,
        findings,
        bounces,
        max_bounces,
        receipts: Vec::new(),
        checked_in,
        lacks_message: stop.message.is_none(),
        is_of_subagent: actor.subagent.is_some(),
    })
}

/// The stop before this one, if that was sent back. Most stops are spared the search of the ledger.
fn last_bounce(repo: &Repo, actor: &Actor) -> Option<ledger::Stop> {
    if !session::was_sent_back(repo, actor) {
        return None;
    }
    let last = Ledger::of(repo)
        .recent_stops()
        .find(|stop| stop.actor.is_same_agent(actor));
    last.filter(|stop| stop.decision == Decision::Block)
}

/// How many stops of this agent were sent back since the last one that was allowed.
fn bounces_in_a_row(repo: &Repo, actor: &Actor) -> usize {
    Ledger::of(repo)
        .recent_stops()
        .filter(|stop| stop.actor.is_same_agent(actor))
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
