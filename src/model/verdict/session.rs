//! The verdict on a session receipt: that of the claims that it holds.

use super::reason::Verdict;
use super::{Code, Reason};
use crate::model::receipt::{JudgedClaim, Session, SessionStatus};

pub fn reasons(session: &Session) -> Vec<Reason> {
    if session.rollback_of.is_some() {
        if session.status == SessionStatus::RolledBack {
            return Vec::new();
        }
        let detail = "it was signed before any file changed; a later receipt tells the end";
        return vec![Code::PlanOnly.because(detail)];
    }
    if session.claims.is_empty() {
        return vec![Code::NoClaims.because("the agent claimed nothing that can be checked")];
    }

    let stored = session.claims.iter().flat_map(|claim| &claim.reasons);
    stored.map(Reason::from_stored).collect()
}

impl Verdict {
    /// What the gate found for `claim`. Nothing for a verdict that this release does not know.
    pub fn recorded_for(claim: &JudgedClaim) -> Option<Self> {
        [
            Self::Proven,
            Self::Partial,
            Self::Unproven,
            Self::Unavailable,
        ]
        .into_iter()
        .find(|verdict| verdict.name() == claim.verdict)
    }
}
