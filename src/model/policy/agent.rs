//! What the policy asks of a coding agent.

use super::sensitive::SensitivePaths;
use glob::Pattern;
use serde::Deserialize;
use std::time::Duration;

const DEFAULT_BOUNCES: usize = 3;
const DEFAULT_BUDGET: Duration = Duration::from_secs(300);

#[derive(Clone, Debug, PartialEq)]
pub struct AgentRules {
    /// How many times in a row a stop is sent back.
    pub bounces: usize,
    /// For all the checks of one stop together.
    pub budget: Duration,
    pub reuse: Reuse,
    /// Once files have changed, the required checks are run whatever the message says.
    pub strict: bool,
    /// A passing claim about tests also has the earlier tests run on the new code.
    pub against: bool,
    /// The project's own claim patterns, as paths from the root.
    pub patterns: Vec<String>,
    /// The tools that may claim a change. `None` means the default list.
    pub(super) tools: Option<Vec<Pattern>>,
    /// The paths that a person wants to hear about. `None` means the default list.
    pub(super) sensitive: Option<SensitivePaths>,
}

/// Whose passing receipt spares the gate a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Reuse {
    Own,
    Any,
}

impl Default for AgentRules {
    fn default() -> Self {
        Self {
            bounces: DEFAULT_BOUNCES,
            budget: DEFAULT_BUDGET,
            reuse: Reuse::Own,
            strict: false,
            against: false,
            patterns: Vec::new(),
            tools: None,
            sensitive: None,
        }
    }
}
