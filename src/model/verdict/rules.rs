//! What a policy asks of a check, and which gaps it excuses.

use super::judgement::Judgement;
use super::reason::Reason;
use crate::model::verdict::Code;
use std::time::Duration;

/// What a policy asks of a check beyond its definition.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    pub min_tests: Option<u64>,
    pub max_skipped: Option<u64>,
    pub max_age: Option<Duration>,
    /// Only a run in a fresh checkout will do.
    pub clean: bool,
    pub replicas: usize,
    pub reproducible: bool,
    /// Gaps that are printed as limitations, each with who allowed that.
    pub excused: Vec<(Code, String)>,
}

impl Rules {
    /// These rules, with more gaps excused.
    pub fn excusing(&self, more: Vec<(Code, String)>) -> Self {
        let mut rules = self.clone();
        rules.excused.extend(more);
        rules
    }

    pub fn excuse_for(&self, code: Code) -> Option<&str> {
        self.excused
            .iter()
            .find(|(excused, _)| *excused == code)
            .map(|(_, why)| why.as_str())
    }

    /// Adds `reason` to `judgement`, as a limitation if it is excused.
    pub fn add(&self, judgement: &mut Judgement, reason: Reason) {
        match self.excuse_for(reason.code) {
            Some(why) => judgement.limitations.push(format!(
                "{} ({why}): {}",
                reason.code.name(),
                reason.detail
            )),
            None => judgement.reasons.push(reason),
        }
    }
}
