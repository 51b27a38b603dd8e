//! One of the things that "done" can mean, with its verdict and its evidence.

use crate::model::receipt::Digest;
use crate::model::receipt::Signed;
use crate::model::verdict::{Advice, Overall, Reason, Situation, Verdict, cure};
use serde::Serialize;
#[derive(Debug, Serialize)]
pub struct RungResult {
    pub name: &'static str,
    #[serde(flatten)]
    pub overall: Overall,
    /// What was seen, in words.
    pub evidence: Vec<String>,
    pub limitations: Vec<String>,
    pub receipts: Vec<Digest>,
    pub cure: Option<Advice>,
    /// Set if the project has not taken this rung up, with what would. Scripts still get the verdict.
    #[serde(skip)]
    pub unused_until: Option<&'static str>,
}

impl RungResult {
    pub fn verdict(&self) -> Verdict {
        self.overall.verdict()
    }

    pub fn reasons(&self) -> &[Reason] {
        self.overall.reasons()
    }

    pub(super) fn new(name: &'static str, evidence: Vec<String>, reasons: Vec<Reason>) -> Self {
        let cure = cure(&reasons, &Situation::default());
        Self {
            name,
            overall: Overall::because(reasons),
            evidence,
            limitations: Vec::new(),
            receipts: Vec::new(),
            cure,
            unused_until: None,
        }
    }

    pub(super) fn reached(name: &'static str, evidence: String) -> Self {
        Self::new(name, vec![evidence], Vec::new())
    }

    pub(super) fn missed(name: &'static str, reason: Reason) -> Self {
        Self::new(name, Vec::new(), vec![reason])
    }

    pub(super) fn with_cure(self, cure: Advice) -> Self {
        Self {
            cure: Some(cure),
            ..self
        }
    }
}

/// A receipt's short id and date, for a line of evidence.
pub(super) fn cite(signed: &Signed) -> String {
    let id = signed.id().short();
    match signed.receipt.finished_at {
        Some(at) => format!("receipt {id} · {}", at.brief()),
        None => format!("receipt {id}"),
    }
}
