//! What a policy asks of a check, and which gaps it excuses.

use super::judgement::Judgement;
use super::platforms::Platform;
use super::reason::Reason;
use crate::model::receipt::Environment;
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
    /// Globs of the tests whose failures are only limitations.
    pub quarantine: Vec<String>,
    /// With none, every platform counts, and they count as one.
    pub platforms: Vec<Platform>,
    /// A retraction counts only from a signer with the `human` role.
    pub only_humans_retract: bool,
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

    /// Why a run on `machine` would not count, if it would not.
    pub fn wrong_platform(&self, machine: &Environment) -> Option<String> {
        if self.platforms.is_empty() || self.platforms.iter().any(|it| it.includes(machine)) {
            return None;
        }
        Some(format!(
            "the check is for {}, and {} is {}",
            Platform::list(&self.platforms),
            machine.host,
            machine.platform()
        ))
    }

    /// Whether a run on one machine can speak for a run on the other.
    pub fn is_one_platform(&self, one: &Environment, other: &Environment) -> bool {
        self.platforms
            .iter()
            .all(|platform| platform.includes(one) == platform.includes(other))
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
