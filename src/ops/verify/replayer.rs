//! All the replays in one place, here or on one host, one after another.

use super::diagnose::{RunWithEvidence, diagnose};
use super::host::{Answer, Host};
use super::plan::{Planned, Replay};
use super::run_replay::{CountRegressed, count_regressed, perform};
use crate::model::error::Result;
use crate::model::protocol::ReplayRequest;
use crate::model::receipt::{Environment, Kind, Receipt};
use crate::model::verdict::{Code, Reason, ReplayOutcome, ReplayResult, THIS_MACHINE, compare};
use crate::ops::context::Context;
use crate::ops::record::{self, Isolation, Recorder};
use crate::ops::sync::find_evidence;
use crate::storage::evidence::Bundle;
use crate::storage::ledger::Event;
use crate::storage::receipts::Writer;
use crate::sys::platform;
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
        if let Some(Ok(host)) = self.host {
            host.close();
        }
        self.context.sink.progress("done");
        results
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
        result.is_local = matches!(self.location, Location::Local);
        let answer = match self.obtain(replay, &regressed)? {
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

    /// The replay's stored receipt, or why there is none.
    fn obtain(
        &mut self,
        replay: &Replay,
        regressed: CountRegressed,
    ) -> Result<Result<Answer, Reason>> {
        if self.context.cancellation.is_requested() {
            return Ok(Err(
                Code::Interrupted.because("it was interrupted before it began")
            ));
        }
        match self.location {
            Location::Local => match ensure_platform(replay, &record::this_machine()) {
                Ok(()) => self.replay_here(replay, regressed).map(Ok),
                Err(reason) => Ok(Err(reason)),
            },
            Location::Host(name) => self.replay_on_host(name, replay, regressed),
        }
    }

    fn replay_here(&self, replay: &Replay, regressed: CountRegressed) -> Result<Answer> {
        let recorder = Recorder::new(self.context)?;
        let request = self.begin(replay, recorder.key.public())?;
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
        replay: &Replay,
        regressed: CountRegressed,
    ) -> Result<Result<Answer, Reason>> {
        let context = self.context;
        context.sink.progress("connecting");
        let connected = self
            .host
            .take()
            .unwrap_or_else(|| Host::connect(context, name));
        let host = match connected {
            Ok(host) => host,
            Err(reason) => {
                self.host = Some(Err(reason.clone()));
                return Ok(Err(reason));
            }
        };

        let is_fit = ensure_platform(replay, &host.hello.environment)
            .and_then(|()| host.ensure_supports(&replay.job.definition));
        if let Err(reason) = is_fit {
            self.host = Some(Ok(host));
            return Ok(Err(reason));
        }

        let request = self.begin(replay, &host.hello.key)?;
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

    /// Notes the start in the ledger, and makes the request. `signer` is the key that will sign.
    fn begin(&self, replay: &Replay, signer: &str) -> Result<ReplayRequest> {
        let original = &replay.original;
        // The host makes up the same HEAD for the inputs as we would.
        let commit = replay
            .blueprint
            .commit
            .filter(|_| replay.inputs_of.is_none());
        let mut draft = Receipt {
            kind: Kind::Replay,
            replay_of: Some(original.id()),
            revision: commit,
            whole_tree: replay.inputs_of.map(|whole| whole.tree),
            workspace_before: original.receipt.workspace_before,
            ..replay.job.draft(str::to_owned)
        };
        let begun = record::begin(self.context, &mut draft, signer)?;
        let root = self.context.repo.root().ok();
        Ok(ReplayRequest {
            job: replay.job.clone(),
            tree: draft.workspace_before,
            commit,
            replay_of: original.id(),
            ledger: begun.ledger,
            after: draft.after,
            failures: begun.failures,
            original: root.map(|root| root.display().to_string()),
            keep: self.checkouts == Checkouts::Keep,
            history: replay.blueprint.history.clone(),
            filters: replay.blueprint.filters.clone(),
            inputs_of: replay.inputs_of,
        })
    }
}

fn ensure_platform(replay: &Replay, machine: &Environment) -> Result<(), Reason> {
    match replay.rules.wrong_platform(machine) {
        Some(why) => Err(Code::OtherPlatform.because(why)),
        None => Ok(()),
    }
}
