//! A run that bears a check's name, under another definition than the policy's.

use crate::model::policy::Check;
use crate::model::receipt::Definition;
use crate::model::verdict::{Code, Reason, Rules};

pub struct Redefinition<'a> {
    pub ran_as: &'a Definition,
    /// How the tree's own policy file defines the check.
    pub own_definition: Option<&'a Definition>,
    pub check: &'a Check,
}

impl Redefinition<'_> {
    pub fn gap(&self) -> Reason {
        Code::CheckChanged.because(format!(
            "it ran as {}, and the policy says {}",
            self.ran_as.describe(),
            self.check.definition.describe()
        ))
    }

    /// Only the tree's own definition can be excused, since that is the one that was reviewed.
    pub fn narrow(&self, rules: &Rules) -> Rules {
        let mut rules = rules.clone();
        if self.own_definition != Some(self.ran_as) {
            rules
                .excused
                .retain(|(code, _)| *code != Code::CheckChanged);
        }
        rules
    }
}
