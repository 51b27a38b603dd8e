//! Reads the `[agent]` table.

use super::agent::{AgentRules, Reuse};
use super::agent_lists::name_pattern;
use super::sensitive::{SensitivePaths, path_pattern};
use super::value::{
    InvalidValue, convert_each, convert_optional, convert_optional_list, duration,
    outside_repository,
};
use crate::model::receipt::contained;
use serde::Deserialize;
use toml::Spanned;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(super) struct AgentTable {
    bounces: Option<usize>,
    budget: Option<Spanned<String>>,
    reuse: Option<Reuse>,
    strict: bool,
    against: bool,
    patterns: Vec<Spanned<String>>,
    tools: Option<Vec<Spanned<String>>>,
    sensitive: Option<Vec<Spanned<String>>>,
}

impl AgentTable {
    pub(super) fn into_rules(self) -> Result<AgentRules, InvalidValue> {
        let default = AgentRules::default();
        Ok(AgentRules {
            bounces: self.bounces.unwrap_or(default.bounces),
            budget: convert_optional(self.budget, duration)?.unwrap_or(default.budget),
            reuse: self.reuse.unwrap_or(default.reuse),
            strict: self.strict,
            against: self.against,
            patterns: convert_each(self.patterns, path_in_repository)?,
            tools: convert_optional_list(self.tools, name_pattern)?,
            sensitive: convert_optional_list(self.sensitive, path_pattern)?
                .map(SensitivePaths::new),
        })
    }
}

fn path_in_repository(path: String) -> Result<String, String> {
    contained(&path).ok_or_else(|| outside_repository(&path))
}
