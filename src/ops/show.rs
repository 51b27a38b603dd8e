//! `show`: one receipt, the output that it recorded, or what it changed.

use crate::model::error::{Error, ErrorCode, Result};
use crate::model::receipt::{Digest, Signed};
use crate::ops::check::{Judge, JudgedReceipt};
use crate::ops::context::Context;
use crate::ops::find_receipts::find_receipt;
use crate::ops::sync::find_evidence;
use crate::ops::verify::against::JudgedChange;
use crate::storage::evidence::{History, LOG};

pub struct Details {
    pub judged: JudgedReceipt,
    /// What was done in a session, if its evidence is at hand.
    pub history: Option<History>,
    /// This clone's rollbacks of it.
    pub rollbacks: Vec<Digest>,
    /// What `verify --against` found for its files.
    pub change: Option<JudgedChange>,
}

/// Bytes that belong to a receipt.
pub struct Attachment {
    pub receipt: Digest,
    pub bytes: Vec<u8>,
}

pub fn details(context: &Context, name: Option<&str>) -> Result<Details> {
    let signed = find(context, name)?;
    let judge = Judge::new(context)?;
    let ruling = judge.authority.current()?;
    let history = match &signed.receipt.session {
        Some(_) if signed.receipt.evidence.is_none() => Some(History::default()),
        Some(_) => {
            find_evidence(&context.repo, &signed.receipt).map(|bundle| History::in_bundle(&bundle))
        }
        None => None,
    };
    let rollbacks = History::rollbacks(&context.repo, &signed);
    let change = match (
        JudgedChange::in_receipt(&signed),
        &ruling,
        signed.receipt.project_tree().get(),
    ) {
        (None, Ok(trust), Some(tree)) => JudgedChange::find(&judge.store, trust, tree, None)?,
        // Such a receipt says it all itself.
        _ => None,
    };
    Ok(Details {
        change,
        judged: judge.judge_receipt(signed, &ruling)?,
        history,
        rollbacks,
    })
}

/// The stored log, which is fetched if it was shared.
pub fn output(context: &Context, name: Option<&str>) -> Result<Attachment> {
    let signed = find(context, name)?;
    let id = signed.id().short();
    if signed.receipt.session.is_some() {
        return Err(Error::usage(
            format!("receipt {id} is of a session, which has no output"),
            "--diff prints what it changed; `git receipt log` lists the runs",
        ));
    }
    let log = find_evidence(&context.repo, &signed.receipt)
        .and_then(|mut bundle| bundle.parts.remove(LOG));
    let bytes = log.ok_or_else(|| {
        Error::new(
            ErrorCode::EvidenceMissing,
            format!("the log of receipt {id} is not here, and was not shared"),
            "logs stay in the clone that made them; there, `git receipt push --evidence` \
             shares them",
        )
    })?;
    Ok(Attachment {
        receipt: signed.id(),
        bytes,
    })
}

/// What the session or the run changed, as a patch.
pub fn diff(context: &Context, name: Option<&str>) -> Result<Attachment> {
    let signed = find(context, name)?;
    Ok(Attachment {
        receipt: signed.id(),
        bytes: History::patch(&context.repo, &signed)?,
    })
}

fn find(context: &Context, name: Option<&str>) -> Result<Signed> {
    let found = find_receipt(context, name);
    // A gap in the store may be why the receipt was not found.
    context.warn_of_store_gaps();
    found
}
