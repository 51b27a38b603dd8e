//! The reasons and limitations that the evidence gives for one claim.

use super::reason::{Reason, Verdict};
use crate::model::verdict::Code;
use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};
/// What the evidence entitles one to say about one claim.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Judgement {
    pub reasons: Vec<Reason>,
    /// Printed with the verdict, and never lowering it.
    pub limitations: Vec<String>,
}

impl Judgement {
    pub fn verdict(&self) -> Verdict {
        Verdict::of(&self.reasons)
    }

    pub fn refuted(&self) -> bool {
        self.reasons.iter().any(|reason| reason.code.refutes())
    }

    /// Adds those of `limitations` that it does not have yet.
    pub fn add_limitations(&mut self, limitations: &[String]) {
        for limitation in limitations {
            if !self.limitations.contains(limitation) {
                self.limitations.push(limitation.clone());
            }
        }
    }

    pub fn has(&self, code: Code) -> bool {
        self.reasons.iter().any(|reason| reason.code == code)
    }

    /// Whether the command saw files other than the tree's. Then its failure is not the tree's.
    pub fn is_about_other_files(&self) -> bool {
        [
            Code::WorkspaceChanged,
            Code::FilesAbsent,
            Code::DirtySubmodule,
            Code::Foreign,
        ]
        .into_iter()
        .any(|code| self.has(code))
    }

    /// PROVEN, or short of it only by gaps.
    pub fn supported(&self) -> bool {
        self.verdict().is_supported()
    }
}

impl From<Reason> for Judgement {
    fn from(reason: Reason) -> Self {
        Self {
            reasons: vec![reason],
            limitations: Vec::new(),
        }
    }
}

impl Serialize for Judgement {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut judgement = serializer.serialize_struct("Judgement", 3)?;
        judgement.serialize_field("verdict", &self.verdict())?;
        judgement.serialize_field("reasons", &self.reasons)?;
        judgement.serialize_field("limitations", &self.limitations)?;
        judgement.end()
    }
}
