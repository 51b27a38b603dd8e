//! The `[agent]` table.

use super::agent_lists::{name_pattern, path_pattern};
use super::check::{Invalid, duration, each, optional};
use crate::model::receipt::contained;
use serde::Deserialize;
use std::time::Duration;
use toml::Spanned;

#[derive(Clone, Debug, PartialEq)]
pub struct AgentRules {
    /// How many times in a row a stop is sent back.
    pub bounces: usize,
    /// For all the checks of one stop together.
    pub budget: Duration,
    pub reuse: Reuse,
    /// Once files have changed, the required checks are run whatever the message says.
    pub strict: bool,
    /// The project's own claim patterns, as paths from the root.
    pub patterns: Vec<String>,
    /// None means the default list, for both.
    pub(super) tools: Option<Vec<glob::Pattern>>,
    pub(super) sensitive: Option<Vec<glob::Pattern>>,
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
            bounces: 3,
            budget: Duration::from_secs(300),
            reuse: Reuse::Own,
            strict: false,
            patterns: Vec::new(),
            tools: None,
            sensitive: None,
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(super) struct AgentTable {
    bounces: Option<usize>,
    budget: Option<Spanned<String>>,
    reuse: Option<Reuse>,
    strict: bool,
    patterns: Vec<Spanned<String>>,
    tools: Option<Vec<Spanned<String>>>,
    sensitive: Option<Vec<Spanned<String>>>,
}

impl AgentTable {
    pub(super) fn into_rules(self) -> Result<AgentRules, Invalid> {
        let default = AgentRules::default();
        let inside = |path: String| {
            contained(&path).ok_or(format!(
                "`{path}` must be a relative path inside the repository"
            ))
        };
        Ok(AgentRules {
            bounces: self.bounces.unwrap_or(default.bounces),
            budget: optional(self.budget, duration)?.unwrap_or(default.budget),
            reuse: self.reuse.unwrap_or(default.reuse),
            strict: self.strict,
            patterns: each(self.patterns, inside)?,
            tools: self
                .tools
                .map(|names| each(names, name_pattern))
                .transpose()?,
            sensitive: self
                .sensitive
                .map(|paths| each(paths, path_pattern))
                .transpose()?,
        })
    }
}
