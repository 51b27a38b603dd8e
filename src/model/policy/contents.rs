//! What a policy says once it is read: its checks, protected refs, signers and agent rules.

use super::FILE_NAME;
use super::agent::AgentRules;
use super::check::Check;
use super::signer::Signer;
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::receipt::{Definition, Receipt};
use crate::model::text;

#[derive(Clone, Debug, Default)]
pub struct Policy {
    /// In the order of the file.
    pub checks: Vec<Check>,
    /// Branch names or globs; none means the remote's default branch.
    pub protect: Option<Vec<glob::Pattern>>,
    /// Tag names or globs.
    pub protect_tags: Vec<glob::Pattern>,
    pub signers: Vec<Signer>,
    pub agent: AgentRules,
}

impl Policy {
    pub fn check(&self, name: &str) -> Option<&Check> {
        self.checks.iter().find(|check| check.name == name)
    }

    pub fn check_defined_as(&self, definition: &Definition) -> Option<&Check> {
        self.checks
            .iter()
            .find(|check| check.definition == *definition)
    }

    /// The check whose rules apply to a run. Two checks may share a definition, so the name comes
    /// first.
    pub fn check_of(&self, run: &Receipt) -> Option<&Check> {
        let definition = run.executed()?;
        match self.check_named_by(run) {
            Some(named) if named.definition == *definition => Some(named),
            _ => self.check_defined_as(definition),
        }
    }

    /// The check whose name `receipt` bears, however that is defined.
    pub fn check_named_by(&self, receipt: &Receipt) -> Option<&Check> {
        self.check(receipt.check.as_deref()?)
    }

    /// The checks with these names, or the required ones if none is named.
    pub fn select(&self, names: &[String]) -> Result<Vec<&Check>> {
        if names.is_empty() {
            return Ok(self.checks.iter().filter(|check| check.required).collect());
        }
        names
            .iter()
            .map(|name| self.check(name).ok_or_else(|| self.unknown_check(name)))
            .collect()
    }

    fn unknown_check(&self, name: &str) -> Error {
        let known: Vec<&str> = self
            .checks
            .iter()
            .map(|check| check.name.as_str())
            .collect();
        let hint = match text::closest(name, known.iter().copied()) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None if known.is_empty() => {
                format!(
                    "define it in {FILE_NAME}, or run a command with `git receipt run -- COMMAND`"
                )
            }
            None => {
                format!(
                    "the checks are {}; run any other command with `git receipt run -- COMMAND`",
                    known.join(", ")
                )
            }
        };
        Error::new(
            ErrorCode::UnknownCheck,
            format!("there is no check named `{name}`"),
            hint,
        )
    }

    pub fn protects(&self, branch: &str, default_branch: Option<&str>) -> bool {
        match (&self.protect, default_branch) {
            (Some(patterns), _) => patterns.iter().any(|pattern| pattern.matches(branch)),
            (None, Some(default)) => branch == default,
            (None, None) => matches!(branch, "main" | "master"),
        }
    }

    pub fn protects_tag(&self, tag: &str) -> bool {
        self.protect_tags.iter().any(|pattern| pattern.matches(tag))
    }

    /// The checks that this policy requires, and that `earlier` lacks or does not require.
    pub fn required_since(&self, earlier: &Self) -> Vec<&Check> {
        let was_required = |name| earlier.check(name).is_some_and(|check| check.required);
        self.checks
            .iter()
            .filter(|check| check.required && !was_required(&check.name))
            .collect()
    }
}
