//! All the replays in one place, here or on one host, one after another.

use super::diagnose::diagnose;
use super::host::{Answer, Host};
use super::perform::{Regressed, count_regressed, perform};
use super::plan::Replay;
use crate::model::error::Result;
use crate::model::protocol::Request;
use crate::model::receipt::{Kind, Receipt, Timestamp};
use crate::model::verdict::{Code, Reason, ReplayOutcome, ReplayResult, compare};
use crate::ops::record::{self, Isolation, Recorder};
use crate::storage::evidence::{Bundle, Evidence};
use crate::storage::ledger::Event;
use crate::storage::receipts::Writer;
use crate::sys::git::Repo;
use crate::sys::process::{Sink, interrupt};
use crate::trust::signing::Key;
use std::cell::LazyCell;

pub const LOCAL: &str = "this machine";

pub enum Venue<'a> {
    Local(&'a Key),
    Host(String),
}

impl Venue<'_> {
    pub fn name(&self) -> &str {
        match self {
            Self::Local(_) => LOCAL,
            Self::Host(name) => name,
        }
    }
}

pub struct Replayer<'a> {
    pub repo: &'a Repo,
    pub venue: &'a Venue<'a>,
    pub sink: &'a dyn Sink,
    pub keep: bool,
    /// Once a host has proved unreachable, it is not tried again.
    pub connection: Option<Result<Host, Reason>>,
}

impl Replayer<'_> {
    pub fn replay(&mut self, replay: &Replay) -> Result<ReplayResult> {
        let original = &replay.original;
        // Fetched only if it turns out to be needed.
        let repo = self.repo;
        let before = LazyCell::new(|| {
            Evidence::of(repo)
                .bundle(&original.receipt)
                .or_else(|| crate::ops::sync::fetch_evidence(repo, &original.receipt))
        });
        let regressed = |failing: &[String]| {
            count_regressed(before.as_ref().and_then(Bundle::outcomes).as_ref(), failing)
        };
        let mut result = ReplayResult::new(
            self.venue.name().to_owned(),
            ReplayOutcome::Unavailable,
            None,
        );
        match self.obtain(replay, &regressed)? {
            Err(reason) => result.judgement = reason.into(),
            Ok(Answer {
                signed,
                bundle,
                kept,
            }) => {
                let comparison = compare(original, &signed, &replay.rules, Timestamp::now());
                if matches!(
                    comparison.outcome,
                    ReplayOutcome::Diverged | ReplayOutcome::Unavailable
                ) {
                    result.diagnosis = Some(diagnose(
                        self.repo,
                        (&original.receipt, before.as_ref()),
                        (&signed.receipt, &bundle),
                    ));
                }
                (result.outcome, result.compared, result.judgement) = (
                    comparison.outcome,
                    Some(comparison.level),
                    comparison.judgement,
                );
                (result.receipt, result.kept, result.signed) =
                    (Some(signed.id()), kept, Some(signed));
            }
        }
        Ok(result)
    }

    /// The replay's stored receipt, or why there is none.
    fn obtain(&mut self, replay: &Replay, regressed: Regressed) -> Result<Result<Answer, Reason>> {
        if interrupt::requested() {
            return Ok(Err(
                Code::Interrupted.because("it was interrupted before it began")
            ));
        }

        let name = match self.venue {
            Venue::Host(name) => name,
            Venue::Local(key) => {
                let (request, isolation) = (
                    self.begin(replay, key.public())?,
                    Isolation::from_workspace(self.repo)?,
                );
                let performed = perform(self.repo, &request, &isolation, self.sink, |failing| {
                    Ok(regressed(&failing))
                })?;
                let signed = Recorder {
                    repo: self.repo,
                    key,
                    sink: self.sink,
                }
                .issue(performed.receipt, performed.bundle.clone())?;
                return Ok(Ok(Answer {
                    signed,
                    bundle: performed.bundle,
                    kept: performed.kept,
                }));
            }
        };
        self.sink.progress("connecting");
        let host = match self
            .connection
            .take()
            .unwrap_or_else(|| Host::connect(self.repo, name))
        {
            Ok(host) => host,
            Err(reason) => {
                self.connection = Some(Err(reason.clone()));
                return Ok(Err(reason));
            }
        };
        let request = self.begin(replay, &host.hello.key)?;
        match host.replay(self.repo, &request, regressed, self.sink) {
            Ok(answer) => {
                self.connection = Some(Ok(host));
                record::keep_evidence(self.repo, &answer.bundle, self.sink);
                Writer::lock(self.repo)?.receive(&answer.signed, Some(request.ledger))?;
                Ok(Ok(answer))
            }
            Err(cause) => {
                let reason = host.fail(cause);
                Writer::lock(self.repo)?.note(Event::Abandon {
                    start: request.ledger,
                    reason: reason.code.name().to_owned(),
                })?;
                Ok(Err(reason))
            }
        }
    }

    fn begin(&self, replay: &Replay, signer: &str) -> Result<Request> {
        let (original, commit) = (
            &replay.original,
            replay.base.map(|commit| commit.to_string()),
        );
        let mut draft = Receipt {
            kind: Kind::Replay,
            replay_of: Some(original.id()),
            revision: commit.clone(),
            workspace_before: original.receipt.workspace_before.clone(),
            ..replay.job.draft(str::to_owned)
        };
        let ledger = record::begin(self.repo, &mut draft, signer)?;
        Ok(Request {
            job: replay.job.clone(),
            tree: draft.workspace_before,
            commit,
            replay_of: original.id(),
            ledger,
            after: draft.after,
            original: self.repo.root().ok().map(|root| root.display().to_string()),
            keep: self.keep,
        })
    }

    pub fn close(self) {
        if let Some(Ok(host)) = self.connection {
            host.close();
        }
    }
}
