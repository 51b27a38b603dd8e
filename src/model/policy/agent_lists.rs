//! The lists of `[agent]`: which tools may claim a change, and which paths a person wants to hear about.

use super::{AgentRules, FILE_NAME};
use glob::{MatchOptions, Pattern};
use std::sync::LazyLock;

const TOOLS: &[&str] = &[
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

const SENSITIVE: &[&str] = &[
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
    ".husky",
    ".git",
];

/// As in `.gitignore`: a pattern with no slash but at its end matches at any depth.
pub(super) fn path_pattern(text: String) -> Result<Pattern, String> {
    let pattern = text.trim_end_matches('/');
    let depth = if pattern.contains('/') { "" } else { "**/" };
    Pattern::new(&format!(
        "{depth}{}",
        pattern.trim_start_matches("./").trim_start_matches('/')
    ))
    .map_err(|cause| format!("`{text}` is not a glob: {}", cause.msg))
}

pub(super) fn name_pattern(text: String) -> Result<Pattern, String> {
    Pattern::new(&text).map_err(|cause| format!("`{text}` is not a glob: {}", cause.msg))
}

impl AgentRules {
    pub fn tool_names(&self) -> Vec<&str> {
        self.tools.as_ref().map_or_else(
            || TOOLS.to_vec(),
            |tools| tools.iter().map(Pattern::as_str).collect(),
        )
    }

    pub fn allows_tool(&self, name: &str) -> bool {
        self.tools.as_ref().map_or(TOOLS.contains(&name), |tools| {
            tools.iter().any(|tool| tool.matches(name))
        })
    }

    /// The policy file always is, so that an edit to this list cannot hide itself.
    pub fn is_sensitive(&self, path: &str) -> bool {
        static DEFAULT: LazyLock<Vec<Pattern>> = LazyLock::new(|| {
            SENSITIVE
                .iter()
                .filter_map(|text| path_pattern((*text).to_owned()).ok())
                .collect()
        });
        let patterns = self.sensitive.as_ref().unwrap_or_else(|| &DEFAULT);
        let options = MatchOptions {
            require_literal_separator: true,
            ..MatchOptions::new()
        };
        let mut with_folders = path
            .match_indices('/')
            .map(|(end, _)| &path[..end])
            .chain([path]);
        path == FILE_NAME
            || with_folders.any(|path| {
                patterns
                    .iter()
                    .any(|pattern| pattern.matches_with(path, options))
            })
    }
}
