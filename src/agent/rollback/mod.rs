//! `rollback`: puts files back as they were before an agent's actions, or before a run.

mod apply;
mod backup;
mod copies;
mod disk;
mod only_copies;
mod plan;
mod side_effects;
mod step;
mod undone;

pub use apply::Applied;
pub use plan::{Plan, RollbackScope};

use super::whole_session::WholeSession;
use super::{session, turn_end};
use crate::model::error::{Error, Result};
use crate::model::receipt::{Actor, SessionStatus, Signed, needs_newer_version};
use crate::model::verdict::Standing;
use crate::ops::context::Context;
use crate::ops::find_receipts::{Named, find_named};
use crate::ops::record::Recorder;
use crate::trust::signing::{self, Signature};

pub struct RollbackRequest {
    pub subject: RollbackSubject,
    pub scope: RollbackScope,
    /// Only say what would be done.
    pub dry_run: bool,
}

/// What to undo.
pub enum RollbackSubject {
    /// The name of a receipt.
    Receipt(String),
    /// The unsigned turn of the session whose id starts so.
    OpenTurn(String),
    /// Every turn in this worktree of the session whose id starts so.
    Session(String),
}

pub struct RolledBack<'a> {
    pub plan: Plan<'a>,
    pub applied: Option<Applied>,
}

pub fn rollback<'a>(context: &'a Context, request: &RollbackRequest) -> Result<RolledBack<'a>> {
    let mut plan = make_plan(context, request)?;
    let mut applied = None;
    if !request.dry_run && plan.refusals.is_empty() && !plan.steps.is_empty() {
        applied = Some(plan.apply(&Recorder::new(context)?)?);
    }
    Ok(RolledBack { plan, applied })
}

fn make_plan<'a>(context: &'a Context, request: &RollbackRequest) -> Result<Plan<'a>> {
    let signed = match &request.subject {
        RollbackSubject::Receipt(name) => receipt_named(context, name)?,
        RollbackSubject::Session(id) => return plan_for_session(context, id, request),
        RollbackSubject::OpenTurn(id) => {
            let turn = session::open_turn(&context.repo, id)?;
            if request.dry_run {
                let history = session::preview_turn(context, &turn.actor)?;
                return Plan::for_open_turn(context, turn.session, history, request.scope);
            }
            turn_end::sign_open_turn(context, &turn.actor, SessionStatus::Partial)?
        }
    };
    ensure_trusted(context, &signed)?;
    Plan::for_receipt(context, &signed, request.scope)
}

fn plan_for_session<'a>(
    context: &'a Context,
    id: &str,
    request: &RollbackRequest,
) -> Result<Plan<'a>> {
    let mut whole = WholeSession::find(context, id)?;
    let main_agent = Actor {
        session: Some(whole.id.clone()),
        ..Actor::default()
    };
    let mut previews = Vec::new();
    for (agent, _) in session::unsigned_agents(&context.repo, &main_agent) {
        if request.dry_run {
            previews.push(session::preview_turn(context, &agent)?);
        } else {
            turn_end::sign_open_turn(context, &agent, SessionStatus::Partial)?;
            whole = WholeSession::find(context, &whole.id)?;
        }
    }
    for turn in &whole.turns {
        ensure_trusted(context, &turn.judged.signed)?;
    }
    Plan::for_session(context, whole, previews, request.scope)
}

fn receipt_named(context: &Context, name: &str) -> Result<Signed> {
    match find_named(context, name)? {
        Named::Receipt(signed) => Ok(*signed),
        Named::Commit(_) => Err(Error::usage(
            format!("`{name}` is a commit, and rollback takes a receipt"),
            "see `git receipt log`; `git revert` undoes a commit",
        )),
    }
}

/// A receipt says which bytes to write where, so it must be the user's own or a trusted signer's.
fn ensure_trusted(context: &Context, signed: &Signed) -> Result<()> {
    let Some(doubt) = doubt_about(context, signed)? else {
        return Ok(());
    };
    Err(Error::usage(
        format!(
            "receipt {} cannot be relied on: {doubt}",
            signed.id().short()
        ),
        "roll it back where it was made, or trust its key with `git receipt key trust`",
    ))
}

fn doubt_about(context: &Context, signed: &Signed) -> Result<Option<String>> {
    if let Some(unknown) = signed.unknown_format() {
        return Ok(Some(needs_newer_version("it", &unknown)));
    }

    // The user's own receipts need no policy, since breaking that file may be the thing to undo.
    let is_own = context
        .own_public_key()
        .is_some_and(|key| key == signed.line.key);
    if is_own && signing::verify(signed) == Signature::Good {
        return Ok(None);
    }

    let trust = match context.authority()?.current()? {
        Ok(trust) => trust,
        Err(reason) => return Ok(Some(reason.detail)),
    };
    match trust.standing(signed) {
        Standing::Refused(reason) => Ok(Some(reason.detail)),
        _ => Ok(None),
    }
}
