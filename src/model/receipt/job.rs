//! An order to run something, here or on another host.

use super::{Actor, Definition, Kind, Receipt};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Job {
    /// None for an ad hoc command.
    pub check: Option<String>,
    pub definition: Definition,
    pub claim: Option<String>,
    pub limitations: Vec<String>,
    pub task: Option<String>,
    pub actor: Actor,
    /// Commands whose first line of output is recorded.
    pub tools: Vec<String>,
    pub timeout_ms: Option<u64>,
    /// The check's globs of tests. If only those fail, the expectations are still checked.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub quarantine: Vec<String>,
    #[serde(skip)]
    pub inherit_stdin: bool,
}

impl Job {
    /// The job that `receipt` records, to do it again.
    pub fn repeating(receipt: &Receipt, definition: &Definition) -> Self {
        Self {
            check: receipt.check.clone(),
            definition: definition.clone(),
            claim: receipt.claim.clone(),
            task: receipt.task.clone(),
            tools: receipt.environment.tools.keys().cloned().collect(),
            ..Self::default()
        }
    }

    /// A receipt with what is known before the run, all text passed through `mask`.
    pub fn draft(&self, mask: impl Fn(&str) -> String) -> Receipt {
        let mask_all = |texts: &[String]| texts.iter().map(|text| mask(text)).collect();
        let mut definition = self.definition.clone();
        // A named check comes from a committed file, so it holds no secret. It must also stay equal
        // to its definition in the policy.
        if self.check.is_none() {
            definition.command = mask_all(&definition.command);
            definition.expect = mask_all(&definition.expect);
        }
        Receipt {
            check: self.check.clone(),
            claim: self.claim.as_deref().map(&mask),
            limitations: mask_all(&self.limitations),
            task: self.task.as_deref().map(&mask),
            actor: Actor {
                agent: self.actor.agent.as_deref().map(&mask),
                ..self.actor.clone()
            },
            redacted: definition != self.definition,
            definition: Some(definition),
            ..Receipt::new(Kind::Run)
        }
    }
}
