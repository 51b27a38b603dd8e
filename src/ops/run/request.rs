//! What the user asked `run` to do, and the checks and jobs that follow from that.

use super::run_or_reuse::Order;
use super::schedule::Schedule;
use crate::model::error::{Error, Result};
use crate::model::ids::ObjectId;
use crate::model::policy::{Check, Policy};
use crate::model::receipt::{Actor, Definition, Expectation, Job, validate_glob};
use crate::ops::context::Context;
use std::path::Path;
use std::time::Duration;

pub struct RunRequest {
    /// Checks of the policy. None means the required ones.
    pub names: Vec<String>,
    /// Runs in place of the policy's checks.
    pub ad_hoc: Option<AdHoc>,
    pub claim: Option<String>,
    pub limitations: Vec<String>,
    pub task: Option<String>,
    pub actor: Actor,
    pub timeout: Option<Duration>,
    pub inherit_stdin: bool,
    /// Run in a fresh checkout.
    pub clean: bool,
    /// The commit, or the range of them, to check out in place of the working tree.
    pub revision: Option<String>,
    /// The revision whose policy file defines the checks.
    pub definitions_from: Option<String>,
    /// Skip what is PROVEN already.
    pub reuse: bool,
    pub schedule: Schedule,
    /// It is a step of `git bisect run`.
    pub bisect: bool,
}

/// A command that the user typed, which runs where they stand.
pub struct AdHoc {
    pub command: Vec<String>,
    pub expect: Vec<String>,
    pub junit: Option<String>,
}

impl RunRequest {
    pub fn is_range(&self) -> bool {
        self.revision
            .as_ref()
            .is_some_and(|revision| revision.contains(".."))
    }

    pub(super) fn checks(&self, context: &Context, policy: &Policy) -> Result<Vec<Check>> {
        let Some(ad_hoc) = &self.ad_hoc else {
            return Ok(policy.select(&self.names)?.into_iter().cloned().collect());
        };
        let definition = ad_hoc.definition(context)?;
        let rules = policy
            .check_defined_as(&definition)
            .map(|check| check.rules.clone())
            .unwrap_or_default();
        Ok(vec![Check {
            definition,
            rules,
            ..Check::default()
        }])
    }

    pub(super) fn order(
        &self,
        policy: &Policy,
        check: &Check,
        revision: Option<ObjectId>,
    ) -> Order {
        let mut check = check.clone();
        check.rules.clean |= self.clean;
        check.timeout = self.timeout.or(check.timeout);
        let job = check.job();
        let job = Job {
            claim: self.claim.clone().or(job.claim),
            limitations: [job.limitations, self.limitations.clone()].concat(),
            task: self.task.clone(),
            actor: self.actor.clone(),
            inherit_stdin: self.inherit_stdin,
            is_typed: policy.check_defined_as(&check.definition).is_none(),
            ..job
        };
        Order {
            in_fresh_checkout: check.rules.clean,
            check,
            job,
            revision,
            reuse: self.reuse || self.bisect || self.is_range(),
            start: None,
            missing_inputs: None,
            just_failed: Vec::new(),
        }
    }
}

impl AdHoc {
    fn definition(&self, context: &Context) -> Result<Definition> {
        let directory = context
            .directory
            .strip_prefix(context.repo.root()?)
            .unwrap_or(Path::new(""));
        let directory = directory.to_str().ok_or_else(|| {
            Error::usage(
                "the name of this folder is not UTF-8",
                "run the command from another folder",
            )
        })?;

        let invalid = |cause| Error::usage(cause, "see `git receipt run -h`");
        for expectation in &self.expect {
            Expectation::validate(expectation, directory).map_err(invalid)?;
        }
        if let Some(pattern) = &self.junit {
            validate_glob(pattern, directory).map_err(invalid)?;
        }
        Ok(Definition {
            command: self.command.clone(),
            directory: directory.to_owned(),
            expect: self.expect.clone(),
            junit: self.junit.clone(),
            ..Definition::default()
        })
    }
}
