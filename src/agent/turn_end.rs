//! Ends a turn. The files are measured before the gate runs its checks, and the session receipt is
//! signed after them, so that it holds the gate's decision.

use crate::agent::claims::verify::CheckedClaim;
use crate::agent::protocols::StopRequest;
use crate::agent::session::{self, Stopped, TurnEnd};
use crate::agent::stop_gate::{self, Stop, Subject};
use crate::agent::worktrees::{self, Places};
use crate::model::error::{OrLog, Result};
use crate::model::policy::AgentRules;
use crate::model::receipt::{Actor, JudgedClaim, SessionStatus, Signed};
use crate::model::verdict::Reason;
use crate::ops::context::Context;
use crate::ops::record::Recorder;
use crate::storage::ledger::Decision;
use crate::trust::config;

/// The defaults if the policy cannot be read: the agent may have broken it, and that turn must
/// still be recorded.
fn rules(context: &Context) -> AgentRules {
    config::definitions(&context.repo, None)
        .or_log("read the rules for agents")
        .flatten()
        .unwrap_or_default()
        .agent
}

/// A worktree as the agent left it.
struct Left<'c> {
    context: &'c Context<'c>,
    rules: AgentRules,
    stopped: Result<Stopped>,
}

impl<'c> Left<'c> {
    fn measure(context: &'c Context<'c>, actor: &Actor) -> Self {
        let rules = rules(context);
        let stopped = Stopped::measure(context, actor, &rules);
        Self {
            context,
            rules,
            stopped,
        }
    }

    fn subject(&self) -> Subject<'_> {
        let stopped = self.stopped.as_ref().ok();
        Subject {
            context: self.context,
            earlier_trees: stopped.map(Stopped::earlier_trees).unwrap_or_default(),
            actions: stopped.map(Stopped::actions).unwrap_or_default(),
            is_overtaken: stopped.is_some_and(|stopped| stopped.is_overtaken),
        }
    }

    fn sign(self, ending: TurnEnd) -> Result<Signed> {
        self.stopped?
            .sign(&Recorder::new(self.context)?, &self.rules, ending)
    }
}

/// The receipts are signed even if the gate fails, and the gate decides even if signing fails.
pub fn stop_and_sign(context: &Context, actor: &Actor, request: &StopRequest) -> Result<Stop> {
    let mut receipts = sign_silent_subagents(context, actor, request)?;
    let places = Places::at_stop(context, actor, request)?;
    let others = places
        .others
        .iter()
        .filter(|place| session::has_turn(&place.repo, actor));
    let others: Vec<Left> = others.map(|place| Left::measure(place, actor)).collect();
    let judged: Vec<Left> = places
        .judged
        .iter()
        .map(|place| Left::measure(place, actor))
        .collect();

    let subjects: Vec<Subject> = judged.iter().map(Left::subject).collect();
    let decided = stop_gate::decide(
        context,
        actor,
        request,
        &subjects,
        places.removed.as_deref(),
    );
    let ending = ending(&decided, request);

    // The claims say nothing of the other worktrees. Theirs come first, so that the newest has them.
    for left in others {
        receipts.push(left.sign(TurnEnd {
            claims: Vec::new(),
            ..ending.clone()
        }));
    }
    for left in judged {
        // A subagent that only read, and claims nothing, leaves nothing to sign.
        if actor.subagent.is_none()
            || !ending.claims.is_empty()
            || session::has_turn(&left.context.repo, actor)
        {
            receipts.push(left.sign(ending.clone()));
        }
    }
    if !ending.continues {
        places
            .end_turn(actor, request)
            .or_log("note the agent's worktrees");
    }
    Ok(Stop {
        receipts,
        ..decided?
    })
}

fn ending(decided: &Result<Stop>, request: &StopRequest) -> TurnEnd {
    let mut ending = match decided {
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
    ending
}

/// A subagent's own stop is not reported if it is cut short, or if the hook is not registered for it.
fn sign_silent_subagents(
    context: &Context,
    actor: &Actor,
    request: &StopRequest,
) -> Result<Vec<Result<Signed>>> {
    let mut receipts = Vec::new();
    if actor.subagent.is_some() {
        return Ok(receipts);
    }
    for place in worktrees::every_visited(context, actor)? {
        for (agent, is_in_call) in session::unsigned_agents(&place.repo, actor) {
            if request.is_finished_subagent(&agent) && !is_in_call {
                receipts.push(sign_open_turn(&place, &agent, SessionStatus::Partial));
            }
        }
    }
    Ok(receipts)
}

/// For an agent that went away in the middle of a turn, with no stop. Its subagents go with it.
pub fn sign_remainder(context: &Context, actor: &Actor, status: SessionStatus) -> Result<()> {
    for place in worktrees::every_visited(context, actor)? {
        if Stopped::is_due(&place, actor)? {
            sign_open_turn(&place, actor, status)?;
        }
        if actor.subagent.is_none() {
            for (subagent, _) in session::unsigned_agents(&place.repo, actor) {
                sign_open_turn(&place, &subagent, status)?;
            }
        }
    }
    Ok(())
}

/// A failure must not keep the next turn from being recorded.
pub fn sign_turns_long_left(context: &Context) {
    for actor in session::agents_long_gone(context) {
        if let Err(cause) = sign_open_turn(context, &actor, SessionStatus::Partial) {
            context
                .sink
                .warn(&format!("an old turn could not be signed: {cause}"));
        }
    }
}

pub fn sign_open_turn(context: &Context, actor: &Actor, status: SessionStatus) -> Result<Signed> {
    Left::measure(context, actor).sign(TurnEnd {
        reported: Some(status),
        ..TurnEnd::default()
    })
}

fn judged(claim: &CheckedClaim) -> JudgedClaim {
    JudgedClaim {
        kind: claim.kind.to_owned(),
        text: claim.text.clone(),
        verdict: claim.verdict().name().to_owned(),
        reasons: claim.reasons().iter().map(Reason::stored).collect(),
        receipts: claim.runs.iter().map(|run| run.id).collect(),
    }
}
