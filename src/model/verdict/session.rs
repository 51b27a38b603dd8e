//! The verdict on a session receipt: that of the claims that it holds.

use super::{Code, Reason};
use crate::model::receipt::{ClaimReason, Session, SessionStatus};

pub fn reasons(session: &Session) -> Vec<Reason> {
    let known =
        |reason: &ClaimReason| match Code::ALL.iter().find(|code| code.name() == reason.code) {
            Some(code) => code.because(&reason.detail),
            None => Code::UnknownFormat.because(format!(
                "the reason `{}` needs a newer git-receipt",
                reason.code
            )),
        };
    match session.rollback_of {
        Some(_) if session.status == SessionStatus::RolledBack => Vec::new(),
        Some(_) => vec![
            Code::PlanOnly
                .because("it was signed before any file changed; a later receipt tells the end"),
        ],
        None if session.claims.is_empty() => {
            vec![Code::NoClaims.because("the agent claimed nothing that can be checked")]
        }
        None => session
            .claims
            .iter()
            .flat_map(|claim| &claim.reasons)
            .map(known)
            .collect(),
    }
}
