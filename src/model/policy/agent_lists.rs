//! The lists of `[agent]`: which tools may claim a change, and which paths a person wants to hear
//! about.

use super::FILE_NAME;
use super::agent::AgentRules;
use super::sensitive::{SensitivePaths, path_pattern};
use super::value::glob_pattern;
use glob::Pattern;
use std::sync::LazyLock;

const DEFAULT_TOOLS: &[&str] = &[
    "write_file",
    "edit_file",
    "create_file",
    "delete_file",
    "apply_patch",
    "Write",
    "Edit",
    "MultiEdit",
    "NotebookEdit",
];

const DEFAULT_SENSITIVE: &[&str] = &[
    ".github/workflows",
    ".github/actions",
    ".gitlab-ci.yml",
    ".circleci",
    ".buildkite",
    ".ci",
    ".travis.yml",
    "azure-pipelines.yml",
    "Jenkinsfile",
    ".env",
    ".env.*",
    "*.env",
    ".envrc",
    "CODEOWNERS",
    ".claude/settings*.json",
    ".codex",
    ".cursor/hooks.json",
    ".gemini/settings.json",
    ".github/hooks",
    ".husky",
    ".git",
];

pub(super) fn name_pattern(text: String) -> Result<Pattern, String> {
    glob_pattern(&text, &text)
}

fn default_sensitive() -> SensitivePaths {
    let mut patterns = Vec::new();
    for text in DEFAULT_SENSITIVE {
        match path_pattern((*text).to_owned()) {
            Ok(pattern) => patterns.push(pattern),
            Err(cause) => log::debug!("could not use a default sensitive path: {cause}"),
        }
    }
    SensitivePaths::new(patterns)
}

impl AgentRules {
    pub fn tool_names(&self) -> Vec<&str> {
        match &self.tools {
            Some(tools) => tools.iter().map(Pattern::as_str).collect(),
            None => DEFAULT_TOOLS.to_vec(),
        }
    }

    pub fn allows_tool(&self, name: &str) -> bool {
        match &self.tools {
            Some(tools) => tools.iter().any(|tool| tool.matches(name)),
            None => DEFAULT_TOOLS.contains(&name),
        }
    }

    /// Whether the path, or a folder that it is in, is on the list. The policy file is always
    /// sensitive, so that an edit to the list cannot hide itself.
    pub fn is_sensitive(&self, path: &str) -> bool {
        static DEFAULT: LazyLock<SensitivePaths> = LazyLock::new(default_sensitive);

        let list = self.sensitive.as_ref().unwrap_or_else(|| &DEFAULT);
        path == FILE_NAME || list.contains(path)
    }
}
