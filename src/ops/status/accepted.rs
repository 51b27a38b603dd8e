//! Accepted: a signer with the `human` role has accepted exactly these files.

use super::rung::{RungResult, cite};
use crate::model::error::Result;
use crate::model::receipt::{Body, Signed, needs_newer_version};
use crate::model::verdict::{Code, Situation, Standing, cure};
use crate::storage::receipts::Store;
use crate::trust::{Ruling, Trust};
use crate::worktree::Target;

const NAME: &str = "accepted";

pub fn accepted(store: &Store, ruling: &Ruling, target: &Target) -> Result<RungResult> {
    let trust = match ruling {
        Ok(trust) => trust,
        Err(reason) => return Ok(RungResult::missed(NAME, reason.clone())),
    };

    let mut rung = RungResult::new(NAME, Vec::new(), Vec::new());
    let mut first_objection = None;
    for signed in store.covering(target.tree)?.iter() {
        if !matches!(signed.receipt.body(), Body::Acceptance) {
            continue;
        }
        match human_signer(trust, signed) {
            Ok(name) => add_acceptance(&mut rung, &name, signed),
            Err(why) if first_objection.is_none() => {
                let id = signed.id().short();
                first_objection = Some(format!("receipt {id} does not count: {why}"));
            }
            Err(_) => {}
        }
    }

    if rung.receipts.is_empty() {
        let is_in_use = first_objection.is_some() || trust.policy.signers.iter().any(|it| it.human);
        return Ok(RungResult {
            unused_until: (!is_in_use).then_some("a signer has the `human` role"),
            ..not_accepted(target, first_objection)
        });
    }
    Ok(rung)
}

/// The name of the person who signed, or why the acceptance does not count.
fn human_signer(trust: &Trust, signed: &Signed) -> Result<String, String> {
    match (trust.standing(signed), signed.unknown_format()) {
        (Standing::Refused(reason), _) => Err(reason.detail),
        (_, Some(what)) => Err(needs_newer_version("it", &what)),
        (Standing::Listed { name, human: true }, None) => Ok(name),
        _ => Err("its key does not have the `human` role".to_owned()),
    }
}

fn add_acceptance(rung: &mut RungResult, signer: &str, signed: &Signed) {
    let receipt = &signed.receipt;
    rung.evidence.push(match &receipt.claim {
        Some(claim) => format!("by {signer}: {claim} · {}", cite(signed)),
        None => format!("by {signer} · {}", cite(signed)),
    });
    rung.receipts.push(signed.id());
    rung.limitations.extend_from_slice(&receipt.limitations);
}

fn not_accepted(target: &Target, objection: Option<String>) -> RungResult {
    let detail = objection.unwrap_or_else(|| "no human signer has accepted these files".to_owned());
    let situation = Situation {
        revision: target.named_commit().map(|commit| commit.short()),
        ..Situation::default()
    };

    let mut rung = RungResult::missed(NAME, Code::NotAccepted.because(detail));
    rung.cure = cure(rung.reasons(), &situation);
    rung
}
