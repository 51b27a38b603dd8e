//! `rollback`: puts files back as they were before an agent's actions, or before a run.

mod apply;
mod disk;
mod plan;

pub use plan::{Plan, Scope};

use super::{session, turn_end};
use crate::agent::session::{Stopped, TurnEnd};
use crate::model::error::{Error, Result};
use crate::model::receipt::{SessionStatus, Signed};
use crate::model::verdict::Standing;
use crate::ops::context::Context;
use crate::ops::lookup::{Named, find_named};
use crate::ops::record::Recorder;
use crate::trust::signing::{self, Signature};

pub struct Request {
    pub subject: Subject,
    pub scope: Scope,
    /// Only say what would be done.
    pub dry_run: bool,
}

/// What to undo.
pub enum Subject {
    /// The name of a receipt.
    Receipt(String),
    /// The unsigned turn of the session whose id starts so.
    OpenTurn(String),
}

pub struct RolledBack<'a> {
    pub plan: Plan<'a>,
    /// The rollback's own receipt, if it was carried out.
    pub receipt: Option<Signed>,
}

pub fn rollback<'a>(context: &'a Context, request: &Request) -> Result<RolledBack<'a>> {
    let signed = match &request.subject {
        Subject::Receipt(name) => receipt_named(context, name)?,
        Subject::OpenTurn(session) => sign_open_turn(context, session, request.dry_run)?,
    };
    ensure_trusted(context, &signed)?;
    let mut plan = Plan::make(context, &signed, request.scope)?;
    if request.dry_run || !plan.refusals.is_empty() || plan.steps.is_empty() {
        return Ok(RolledBack {
            plan,
            receipt: None,
        });
    }
    let receipt = plan.apply(&Recorder::new(context)?)?;
    Ok(RolledBack {
        plan,
        receipt: Some(receipt),
    })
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

fn sign_open_turn(context: &Context, session: &str, dry_run: bool) -> Result<Signed> {
    let actor = session::open_turn(&context.repo, session)?;
    let rules = turn_end::rules(context);
    let ending = TurnEnd {
        reported: Some(SessionStatus::Partial),
        continues: dry_run,
        ..TurnEnd::default()
    };
    let recorder = Recorder::new(context)?;
    Stopped::measure(context, &actor, &rules)?.sign(&recorder, &rules, ending)
}

/// A receipt says which bytes to write where, so not just anyone's will do.
fn ensure_trusted(context: &Context, signed: &Signed) -> Result<()> {
    let is_own = context
        .own_public_key()
        .is_some_and(|key| key == signed.line.key);
    let doubt = match signed.unknown_format() {
        Some(unknown) => format!("it has {unknown}, which needs a newer git-receipt"),
        // One's own receipts need no policy: breaking that file may be the very thing to undo.
        None if is_own && signing::verify(signed) == Signature::Good => return Ok(()),
        None => match context
            .authority()?
            .current()?
            .map(|trust| trust.standing(signed))
        {
            Ok(Standing::Refused(reason)) | Err(reason) => reason.detail,
            Ok(_) => return Ok(()),
        },
    };
    Err(Error::usage(
        format!(
            "receipt {} cannot be relied on: {doubt}",
            signed.id().short()
        ),
        "roll it back where it was made, or trust its key with `git receipt key trust`",
    ))
}
