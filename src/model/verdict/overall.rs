//! A verdict with its reasons, on one claim or on several together.

use super::judgement::Judgement;
use super::reason::{Reason, Verdict};
use crate::model::verdict::Code;
use serde::Serialize;

/// Its fields are private, so that a verdict can only follow from reasons and is never assigned.
#[derive(Clone, Debug, Serialize)]
pub struct Overall {
    verdict: Verdict,
    reasons: Vec<Reason>,
}

impl Overall {
    /// On one claim.
    pub fn because(reasons: Vec<Reason>) -> Self {
        Self {
            verdict: Verdict::of(&reasons),
            reasons,
        }
    }

    /// On several checks, commits, hosts or claims together, with the reasons of them all.
    pub fn of(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut verdicts = Vec::new();
        let mut reasons = Vec::new();
        for part in parts {
            verdicts.push(part.verdict);
            reasons.extend(part.reasons);
        }
        if verdicts.is_empty() {
            return Code::NoChecks
                .because("the policy has no required check")
                .into();
        }

        let all = |wanted| verdicts.iter().all(|verdict| *verdict == wanted);
        let verdict = if reasons.iter().any(|reason| reason.code.refutes()) {
            Verdict::Unproven
        } else if all(Verdict::Proven) {
            Verdict::Proven
        } else if verdicts.iter().any(|verdict| verdict.is_supported()) {
            Verdict::Partial
        } else if all(Verdict::Unavailable) {
            Verdict::Unavailable
        } else {
            Verdict::Unproven
        };
        Self { verdict, reasons }
    }

    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    pub fn reasons(&self) -> &[Reason] {
        &self.reasons
    }

    /// Whether there is evidence against the claim, and not just a lack of evidence for it.
    pub fn refuted(&self) -> bool {
        self.reasons.iter().any(|reason| reason.code.refutes())
    }
}

impl From<Reason> for Overall {
    fn from(reason: Reason) -> Self {
        Self::because(vec![reason])
    }
}

impl From<&Judgement> for Overall {
    fn from(judgement: &Judgement) -> Self {
        Self::because(judgement.reasons.clone())
    }
}
