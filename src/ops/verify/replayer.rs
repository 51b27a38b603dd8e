//! All the replays in one place, here or on one host, one after another.

use super::diagnose::{RunWithEvidence, diagnose};
use super::host::{Answer, Host};
use super::plan::{Planned, Replay};
use super::run_replay::{CountRegressed, count_regressed, perform};
use crate::model::error::Result;
use crate::model::protocol::{InputsOf, ReplayRequest};
use crate::model::receipt::{Digest, Environment, Job, Kind, Receipt};
use crate::model::verdict::{
    Code, Reason, ReplayOutcome, ReplayResult, Rules, THIS_MACHINE, compare,
};
use crate::ops::context::Context;
use crate::ops::record::{self, Isolation, Recorder};
use crate::ops::sync::find_evidence;
use crate::storage::evidence::Bundle;
use crate::storage::ledger::Event;
use crate::storage::receipts::Writer;
use crate::sys::platform;
use crate::worktree::checkout::Blueprint;
use std::cell::LazyCell;

/// Where replays run.
pub enum Location {
    Local,
    Host(String),
}

impl Location {
    pub fn name(&self) -> &str {
        match self {
            Self::Local => THIS_MACHINE,
            Self::Host(name) => name,
        }
    }
}

/// What becomes of each checkout after its replay.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Checkouts {
    Keep,
    Remove,
}

/// A command to run in a fresh checkout.
pub struct Order<'a> {
    pub job: &'a Job,
    pub rules: &'a Rules,
    pub blueprint: &'a Blueprint,
    /// Present if the job is confined to its inputs.
    pub inputs_of: Option<InputsOf>,
    /// None for an experiment.
    pub replay_of: Option<Digest>,
}

pub struct Replayer<'a> {
    context: &'a Context<'a>,
    location: &'a Location,
    checkouts: Checkouts,
    /// Once a host has proved unreachable, it is not tried again.
    host: Option<Result<Host, Reason>>,
}

impl<'a> Replayer<'a> {
    pub fn new(context: &'a Context, location: &'a Location, checkouts: Checkouts) -> Self {
        Self {
            context,
            location,
            checkouts,
            host: None,
        }
    }

    /// One result for each of `planned`; none where nothing is to be run.
    pub fn replay_all(mut self, planned: &[Planned]) -> Result<Vec<Option<ReplayResult>>> {
        let results = planned
            .iter()
            .map(|planned| match &planned.replay {
                Ok(replay) => self.replay(replay).map(Some),
                Err(_) => Ok(None),
            })
            .collect();
        self.finish();
        results
    }

    pub fn finish(self) {
        if let Some(Ok(host)) = self.host {
            host.close();
        }
        self.context.sink.progress("done");
    }

    pub fn is_remote(&self) -> bool {
        matches!(self.location, Location::Host(_))
    }

    /// The machine that the commands run on.
    pub fn machine(&mut self) -> Result<Environment, Reason> {
        let Location::Host(name) = self.location else {
            return Ok(record::this_machine());
        };
        let host = self.take_host(name)?;
        let machine = host.hello.environment.clone();
        self.host = Some(Ok(host));
        Ok(machine)
    }

    fn replay(&mut self, replay: &Replay) -> Result<ReplayResult> {
        let repo = &self.context.repo;
        let original = &replay.original;
        // Fetched only if it turns out to be needed.
        let original_bundle = LazyCell::new(|| find_evidence(repo, &original.receipt));
        let regressed = |failing: &[String]| {
            let outcomes = original_bundle.as_ref().and_then(Bundle::outcomes);
            count_regressed(outcomes.as_ref(), failing)
        };

        let host = match self.location {
            Location::Local => platform::host_name(),
            Location::Host(name) => name.clone(),
        };
        let mut result = ReplayResult::new(host, ReplayOutcome::Unavailable, None);
        result.is_local = !self.is_remote();
        let order = Order {
            job: &replay.job,
            rules: &replay.rules,
            blueprint: &replay.blueprint,
            inputs_of: replay.inputs_of,
            replay_of: Some(original.id()),
        };
        let answer = match self.obtain(&order, &regressed)? {
            Ok(answer) => answer,
            Err(reason) => {
                result.judgement = reason.into();
                return Ok(result);
            }
        };

        let comparison = compare(original, &answer.signed, &replay.rules, self.context.now());
        if matches!(
            comparison.outcome,
            ReplayOutcome::Diverged | ReplayOutcome::Unavailable
        ) {
            let before = RunWithEvidence {
                receipt: &original.receipt,
                bundle: original_bundle.as_ref(),
            };
            let after = RunWithEvidence {
                receipt: &answer.signed.receipt,
                bundle: Some(&answer.bundle),
            };
            result.diagnosis = Some(diagnose(repo, before, after));
        }
        Ok(ReplayResult {
            outcome: comparison.outcome,
            compared: Some(comparison.level),
            judgement: comparison.judgement,
            receipt: Some(answer.signed.id()),
            kept: answer.kept_checkout,
            signed: Some(answer.signed),
            ..result
        })
    }

    /// The stored receipt, or why there is none.
    pub fn obtain(
        &mut self,
        order: &Order,
        regressed: CountRegressed,
    ) -> Result<Result<Answer, Reason>> {
        if self.context.cancellation.is_requested() {
            return Ok(Err(
                Code::Interrupted.because("it was interrupted before it began")
            ));
        }
        match self.location {
            Location::Local => match ensure_platform(order, &record::this_machine()) {
                Ok(()) => self.replay_here(order, regressed).map(Ok),
                Err(reason) => Ok(Err(reason)),
            },
            Location::Host(name) => self.replay_on_host(name, order, regressed),
        }
    }

    fn replay_here(&self, order: &Order, regressed: CountRegressed) -> Result<Answer> {
        let recorder = Recorder::new(self.context)?;
        let request = self.begin(order, recorder.key.public())?;
        let isolation = Isolation::from_workspace(&self.context.repo)?;
        let performed = perform(self.context, &request, &isolation, |failing| {
            Ok(regressed(&failing))
        })?;
        let signed = recorder.issue(performed.receipt, performed.bundle.clone())?;
        Ok(Answer {
            signed,
            bundle: performed.bundle,
            kept_checkout: performed.kept_checkout,
        })
    }

    fn replay_on_host(
        &mut self,
        name: &str,
        order: &Order,
        regressed: CountRegressed,
    ) -> Result<Result<Answer, Reason>> {
        let context = self.context;
        let host = match self.take_host(name) {
            Ok(host) => host,
            Err(reason) => return Ok(Err(reason)),
        };

        let is_fit = ensure_platform(order, &host.hello.environment)
            .and_then(|()| host.ensure_supports(&order.job.definition))
            .and_then(|()| match order.replay_of {
                Some(_) => Ok(()),
                None => host.ensure_runs_experiments(),
            });
        if let Err(reason) = is_fit {
            self.host = Some(Ok(host));
            return Ok(Err(reason));
        }

        let request = self.begin(order, &host.hello.key)?;
        match host.replay(&context.repo, &request, regressed, context.sink) {
            Ok(answer) => {
                self.host = Some(Ok(host));
                record::keep_evidence(context, &answer.bundle);
                Writer::lock(&context.repo)?.receive(&answer.signed, Some(request.ledger))?;
                Ok(Ok(answer))
            }
            Err(cause) => {
                let reason = host.fail(cause);
                Writer::lock(&context.repo)?.note(Event::Abandon {
                    start: request.ledger,
                    reason: reason.code.name().to_owned(),
                })?;
                Ok(Err(reason))
            }
        }
    }

    /// The caller puts it back, unless the connection has failed.
    fn take_host(&mut self, name: &str) -> Result<Host, Reason> {
        let connect = || {
            self.context.sink.progress("connecting");
            Host::connect(self.context, name)
        };
        let connected = self.host.take().unwrap_or_else(connect);
        if let Err(reason) = &connected {
            self.host = Some(Err(reason.clone()));
        }
        connected
    }

    /// Notes the start in the ledger, and makes the request. `signer` is the key that will sign.
    fn begin(&self, order: &Order, signer: &str) -> Result<ReplayRequest> {
        // The host makes up the same HEAD for the inputs as we would.
        let commit = order.blueprint.commit.filter(|_| order.inputs_of.is_none());
        let mut draft = Receipt {
            kind: Kind::Replay,
            replay_of: order.replay_of,
            revision: commit,
            whole_tree: order.inputs_of.map(|whole| whole.tree),
            workspace_before: order.blueprint.stated_tree().into(),
            ..order.job.draft(str::to_owned)
        };
        let mut begun = record::begin(self.context, &mut draft, signer)?;
        // An experiment follows no run, and answers none.
        if order.replay_of.is_none() {
            draft.after.clear();
            begun.failures.clear();
        }
        let root = self.context.repo.root().ok();
        Ok(ReplayRequest {
            job: order.job.clone(),
            tree: draft.workspace_before,
            commit,
            replay_of: order.replay_of,
            ledger: begun.ledger,
            after: draft.after,
            failures: begun.failures,
            original: root.map(|root| root.display().to_string()),
            keep: self.checkouts == Checkouts::Keep,
            history: order.blueprint.history.clone(),
            filters: order.blueprint.filters.clone(),
            inputs_of: order.inputs_of,
        })
    }
}

fn ensure_platform(order: &Order, machine: &Environment) -> Result<(), Reason> {
    match order.rules.wrong_platform(machine) {
        Some(why) => Err(Code::OtherPlatform.because(why)),
        None => Ok(()),
    }
}
