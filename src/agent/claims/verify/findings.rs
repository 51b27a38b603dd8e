//! The verdicts on a message's claims.

use super::observed::{CheckRun, Observed};
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::receipt::Digest;
use crate::model::verdict::{Advice, Code, Judgement, Overall, Reason, Situation, Verdict, cure};
use serde::Serialize;
#[derive(Serialize)]
pub struct Findings {
    #[serde(flatten)]
    pub overall: Overall,
    /// Null if nothing was claimed, since the files are then not looked at.
    pub tree: Option<ObjectId>,
    pub claims: Vec<CheckedClaim>,
    /// The receipts of the runs that were made just now.
    #[serde(skip)]
    pub fresh: Vec<Digest>,
}

/// One claim, and the verdict on it.
#[derive(Serialize)]
pub struct CheckedClaim {
    pub kind: &'static str,
    /// With secrets masked.
    pub text: String,
    #[serde(flatten)]
    pub judgement: Judgement,
    /// What was observed, where no command was run.
    pub seen: Option<String>,
    pub runs: Vec<CheckRun>,
    pub cure: Option<Advice>,
    /// It is from a message that was sent back, and still false. It does not block again.
    #[serde(skip)]
    pub is_earlier: bool,
}

impl CheckedClaim {
    pub fn verdict(&self) -> Verdict {
        self.judgement.verdict()
    }

    pub fn reasons(&self) -> &[Reason] {
        &self.judgement.reasons
    }

    pub fn refuted(&self) -> bool {
        self.judgement.refuted()
    }

    /// Trouble with one claim is no evidence against it, and does not keep the others from being
    /// checked.
    pub(super) fn new(kind: &'static str, text: String, observed: Result<Observed>) -> Self {
        let Observed {
            judgement,
            seen,
            runs,
            cure: own_cure,
        } = observed.unwrap_or_else(|cause| Observed {
            cure: Some(Advice::Hint(cause.hint)),
            ..Observed::unchecked(cause.message)
        });
        let cure = own_cure.or_else(|| usual_cure(&judgement));

        Self {
            kind,
            text,
            judgement,
            seen,
            runs,
            cure,
            is_earlier: false,
        }
    }
}

fn usual_cure(judgement: &Judgement) -> Option<Advice> {
    if judgement.has(Code::FileMissing) || judgement.has(Code::NoByteChange) {
        Some(Advice::MakeClaimedChange)
    } else {
        cure(&judgement.reasons, &Situation::default())
    }
}

impl Findings {
    /// For after a claim's judgement was changed.
    pub(super) fn summed_up_again(self) -> Self {
        Self::of(self.claims, self.tree, self.fresh)
    }

    pub(super) fn of(
        claims: Vec<CheckedClaim>,
        tree: Option<ObjectId>,
        fresh: Vec<Digest>,
    ) -> Self {
        let overall = match claims.as_slice() {
            [] => Code::NoClaims
                .because("the message makes no claim that can be checked")
                .into(),
            claims => Overall::of(claims.iter().map(|claim| Overall::from(&claim.judgement))),
        };
        Self {
            overall,
            tree,
            claims,
            fresh,
        }
    }
}
