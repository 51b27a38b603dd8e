//! The entry point: the built-in patterns and a project's own, and the claims that they find.

use super::claim::Claim;
use super::grammar::Grammar;
use super::language::Language;
use super::pattern_file::GrammarBuilder;
use super::step_order;
use crate::model::error::OrLog;
use std::sync::OnceLock;

/// A pattern file that cannot be used.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("claim patterns in {file}: {cause}")]
pub struct PatternError {
    pub file: String,
    pub cause: String,
}

/// The built-in patterns and a project's own. Built-in files are parsed on first use.
#[derive(Debug, Default)]
pub struct Patterns {
    /// The name and the text of each of the project's files.
    project: Vec<(String, String)>,
    /// One for each language. `None` if its files did not load.
    grammars: [OnceLock<Option<Grammar>>; Language::COUNT],
}

impl Patterns {
    #[cfg(test)]
    pub fn builtin() -> Self {
        Self::default()
    }

    /// The built-in patterns plus a project's files, each given as its name and its text.
    pub fn with_files(
        files: impl IntoIterator<Item = (String, String)>,
    ) -> Result<Self, PatternError> {
        let mut patterns = Self {
            project: files.into_iter().collect(),
            ..Self::default()
        };
        if !patterns.project.is_empty() {
            // Other languages add no class or part, so what loads with English loads with them.
            let english = patterns.compile(Language::English)?;
            patterns.grammars[Language::English as usize] = OnceLock::from(Some(english));
        }
        Ok(patterns)
    }

    /// The distinct claims in a message, in the order of their lines.
    pub fn extract(&self, message: &str) -> Vec<Claim> {
        match self.grammar(Language::of(message)) {
            Some(grammar) => step_order::read(grammar, message),
            None => Vec::new(),
        }
    }

    fn grammar(&self, language: Language) -> Option<&Grammar> {
        self.grammars[language as usize]
            .get_or_init(|| self.compile(language).or_log("load the claim patterns"))
            .as_ref()
    }

    fn compile(&self, language: Language) -> Result<Grammar, PatternError> {
        let builtin = language.builtin_files().iter().copied();
        let project = self
            .project
            .iter()
            .map(|(name, text)| (name.as_str(), text.as_str()));

        let mut builder = GrammarBuilder::new();
        for (name, text) in builtin.chain(project) {
            builder.add_file(text).map_err(|cause| PatternError {
                file: name.to_owned(),
                cause,
            })?;
        }
        Ok(builder.finish())
    }
}
