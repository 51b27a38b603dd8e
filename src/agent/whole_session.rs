//! All the turns of one session, as this clone's ledger has them.

use crate::model::error::{Error, ErrorCode, OrLog, Result};
use crate::model::receipt::{Actor, Signed};
use crate::model::text;
use crate::model::verdict::{Code, Overall};
use crate::ops::check::{Judge, JudgedReceipt};
use crate::ops::context::Context;
use crate::storage::evidence::History;
use crate::storage::ledger::{Event, Ledger};
use crate::sys::git::Repo;
use std::collections::BTreeSet;

pub struct WholeSession {
    pub id: String,
    pub agent: Option<String>,
    /// In the order of their last receipts.
    pub turns: Vec<SignedTurn>,
    /// The main agent began a turn, or some agent acted, after the last receipt.
    pub is_unfinished: bool,
}

pub struct SignedTurn {
    /// Its last receipt, which covers all of it.
    pub judged: JudgedReceipt,
    /// The receipts of its stops that were sent back, oldest first.
    pub bounces: Vec<Signed>,
    /// None if the evidence has gone.
    pub history: Option<History>,
}

/// What the ledger says of an agent: a session receipt, or that work began.
struct Trace {
    actor: Actor,
    receipt: Option<Signed>,
}

impl WholeSession {
    /// The session whose id is `wanted` or starts with it. If that is empty, the latest.
    pub fn find(context: &Context, wanted: &str) -> Result<Self> {
        let id = whole_id(&context.repo, wanted)?;
        let mut traces: Vec<Trace> = traces(&context.repo)
            .filter(|trace| name_of(&trace.actor) == id)
            .collect();
        traces.reverse();

        let judge = Judge::new(context)?;
        let ruling = judge.authority.current()?;
        let mut session = Self {
            id,
            agent: None,
            turns: Vec::new(),
            is_unfinished: false,
        };
        for Trace { actor, receipt } in traces {
            // Only the main agent's stop ends the work.
            session.is_unfinished = receipt.is_none() || actor.subagent.is_some();
            session.agent = actor.agent.or(session.agent);
            let Some(signed) = receipt else { continue };

            let mut bounces = Vec::new();
            if let Some(position) = session
                .turns
                .iter()
                .rposition(|turn| is_same_turn(&turn.judged.signed, &signed))
            {
                let earlier = session.turns.remove(position);
                bounces = earlier.bounces;
                bounces.push(earlier.judged.signed);
            }
            session.turns.push(SignedTurn {
                history: History::of(&context.repo, &signed.receipt),
                judged: judge.judge_receipt(signed, &ruling)?,
                bounces,
            });
        }
        Ok(session)
    }

    /// That of the main agent's last message.
    pub fn verdict(&self) -> Overall {
        match self.turns.last() {
            Some(turn) if !self.is_unfinished => Overall::from(&turn.judged.judgement),
            _ => Code::Interrupted
                .because(
                    "the session's last turn has no receipt: it is under way, or was cut short",
                )
                .into(),
        }
    }
}

/// An agent that gives no id has one session, under its own name.
fn name_of(actor: &Actor) -> &str {
    actor
        .session
        .as_deref()
        .or(actor.agent.as_deref())
        .unwrap_or_default()
}

/// Newest first.
fn traces(repo: &Repo) -> impl Iterator<Item = Trace> + use<> {
    Ledger::of(repo)
        .newest_first()
        .filter_map(|(_, entry)| match entry.event {
            Event::Turn { actor, .. } | Event::Action { actor, .. } => Some(Trace {
                actor,
                receipt: None,
            }),
            Event::Finish(finish) if !finish.received => {
                let signed = Signed::open(finish.line).or_log("read a receipt in the ledger")?;
                let session = signed.receipt.session.as_ref()?;
                session.rollback_of.is_none().then(|| Trace {
                    actor: signed.receipt.actor.clone(),
                    receipt: Some(signed.clone()),
                })
            }
            _ => None,
        })
}

fn whole_id(repo: &Repo, wanted: &str) -> Result<String> {
    let mut matching = BTreeSet::new();
    for trace in traces(repo) {
        let id = name_of(&trace.actor);
        if wanted.is_empty() || id == wanted {
            return Ok(id.to_owned());
        }
        if id.starts_with(wanted) {
            matching.insert(id.to_owned());
        }
    }

    match Vec::from_iter(matching).as_slice() {
        [id] => Ok(id.clone()),
        [] => Err(Error::new(
            ErrorCode::UnknownReceipt,
            format!(
                "this clone has recorded no agent session{}",
                if wanted.is_empty() {
                    String::new()
                } else {
                    format!(" `{wanted}`")
                }
            ),
            "`git receipt doctor` says whether the gate has fired, and `git receipt show` gives a receipt's session",
        )),
        several => Err(Error::new(
            ErrorCode::AmbiguousName,
            format!(
                "`{wanted}` is the start of several sessions: {}",
                text::list(several)
            ),
            "give more of the id",
        )),
    }
}

/// The receipts of one turn all follow the same receipt. So do two first turns, if the record of the
/// session was forgotten in between, but they start at different times.
fn is_same_turn(earlier: &Signed, later: &Signed) -> bool {
    let (Some(one), Some(other)) = (&earlier.receipt.session, &later.receipt.session) else {
        return false;
    };
    earlier.receipt.actor.subagent == later.receipt.actor.subagent
        && one.worktree == other.worktree
        && one.follows == other.follows
        && (one.actions == 0 || earlier.receipt.started_at == later.receipt.started_at)
}
