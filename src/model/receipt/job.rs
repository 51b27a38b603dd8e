//! An order to run something, here or on another host.

use super::{Actor, Definition, Expectation, Kind, Receipt, Tests, shell_command};
use crate::model::secrets;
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
    /// Only for an experiment.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeats: Option<Repeats>,
    /// Only for an experiment: an earlier checkout on that machine has installed the same packages.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub packages_are_cached: bool,
    /// Only for an experiment: its checkout may have the path that an earlier one had, so that a compiler finds what it
    /// built there.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub shares_path: bool,
    #[serde(skip)]
    pub inherit_stdin: bool,
    /// The user has just typed the definition, so it may hold a secret. Any other is from a policy
    /// or a receipt, and must stay equal to the one there.
    #[serde(skip)]
    pub is_typed: bool,
}

/// Asks for some tests to be run again by themselves, after the command and in the same checkout.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Repeats {
    /// None means those that fail.
    pub tests: Option<Vec<String>>,
    pub times: usize,
    /// With this, the command too is given a filter for `tests`, if its runner has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chosen_from: Option<WholeRun>,
}

/// A run of the whole check that had the tests in question.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct WholeRun {
    pub tests: Tests,
    pub duration_ms: u64,
}

impl Repeats {
    /// Nothing if that leaves nothing to do.
    pub fn of(tests: Vec<String>, times: usize) -> Option<Self> {
        (times > 0 && !tests.is_empty()).then_some(Self {
            tests: Some(tests),
            times,
            chosen_from: None,
        })
    }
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

    /// The secrets that were typed into the command or its expectations.
    pub fn typed_secrets(&self) -> Vec<String> {
        if !self.is_typed {
            return Vec::new();
        }
        let mut found = secrets::secrets_in_arguments(&self.definition.command);
        for expectation in self.definition.expectations() {
            found.extend(match expectation {
                Expectation::Probe(script) => secrets::secrets_in_arguments(&shell_command(script)),
                Expectation::Output(pattern) => secrets::secrets_in_pattern(pattern),
                _ => continue,
            });
        }
        found
    }

    /// A receipt with what is known before the run, all text passed through `mask`.
    pub fn draft(&self, mask: impl Fn(&str) -> String) -> Receipt {
        let definition = if self.is_typed {
            without_secrets(&self.definition, &mask)
        } else {
            self.definition.clone()
        };
        // The ledger gets these before the run, so they cannot wait for `mask_receipt`.
        let sentence = |text: &str| secrets::mask_sentence(&mask(text));
        Receipt {
            check: self.check.clone(),
            claim: self.claim.as_deref().map(sentence),
            limitations: self.limitations.iter().map(|text| sentence(text)).collect(),
            task: self.task.as_deref().map(sentence),
            actor: Actor {
                agent: self.actor.agent.as_deref().map(sentence),
                ..self.actor.clone()
            },
            redacted: definition != self.definition,
            definition: Some(definition),
            ..Receipt::new(Kind::Run)
        }
    }
}

fn without_secrets(definition: &Definition, mask: impl Fn(&str) -> String) -> Definition {
    let arguments = secrets::mask_arguments(&definition.command);
    // What stands before the colon is kept, or the expectation could not be read.
    let mask_expectation = |text: &String| match text.split_once(':') {
        Some(("probe", script)) => format!("probe:{}", mask(&secrets::mask_script(script))),
        Some(("output", pattern)) => format!("output:{}", mask(&secrets::mask_pattern(pattern))),
        Some((kind, rest)) => format!("{kind}:{}", mask(rest)),
        None => text.clone(),
    };
    Definition {
        command: arguments.iter().map(|argument| mask(argument)).collect(),
        directory: mask(&definition.directory),
        expect: definition.expect.iter().map(mask_expectation).collect(),
        junit: definition.junit.as_deref().map(&mask),
        ..definition.clone()
    }
}
