//! `verify`: runs a receipt's command again in a clean checkout, here or on other hosts, and
//! compares. `serve` is the other host's side of that.

mod cache;
mod conclude;
mod connection;
mod diagnose;
mod explain;
mod host;
mod perform;
mod plan;
mod serve;
mod venue;

pub use host::Host;
pub use plan::Shard;
pub use serve::serve;

use crate::model::error::{Error, Result};
use crate::model::verdict::{ReplayResult, Summary};
use crate::ops::context::Context;
use crate::ops::lookup::{Named, find_named};
use crate::ops::report::Report;
use crate::worktree::Target;
use plan::{Plan, Planned, Planner};
use std::time::Duration;
use venue::{Replayer, Venue};

pub struct Request {
    pub subject: Subject,
    /// None means the required ones that may be replayed.
    pub checks: Vec<String>,
    /// None means git config `receipt.host`, or else this machine.
    pub hosts: Vec<String>,
    /// Replay on this machine.
    pub local: bool,
    /// Find the cause of a divergence by experiment.
    pub explain: bool,
    /// Leave the checkouts in place.
    pub keep: bool,
    /// In place of the check's own.
    pub timeout: Option<Duration>,
    pub allow_untrusted: bool,
}

/// What to replay.
pub enum Subject {
    WorkingTree,
    /// A commit or a receipt.
    Named(String),
    /// Whatever on the fetched branches still lacks a replica.
    Pending(Shard),
}

pub enum Verified {
    Replayed {
        report: Report,
        /// Where, in the order of each check's replays.
        places: Vec<String>,
    },
    /// Nothing ran, so there is no verdict.
    NothingPending { policy: String },
}

pub fn verify(context: &Context, request: &Request) -> Result<Verified> {
    let venues = choose_venues(context, request)?;
    let planner = Planner::new(context, request.allow_untrusted)?;
    context.warn_of_store_gaps();
    let (target, plan) = make_plan(&planner, request)?;
    let (mut planned, general) = match plan {
        Ok(planned) => (planned, Vec::new()),
        Err(reason) => (Vec::new(), vec![reason]),
    };
    if let Some(timeout) = request.timeout {
        for replay in planned.iter_mut().flat_map(|planned| &mut planned.replay) {
            replay.job.timeout_ms = Some(timeout.as_millis() as u64);
        }
    }
    let authority = &planner.authority;
    let ruling = match &target {
        Some(target) => authority.over(target)?,
        None => authority.current()?,
    };
    let policy = authority.name.clone();
    if matches!(request.subject, Subject::Pending(_)) && planned.is_empty() && general.is_empty() {
        return Ok(Verified::NothingPending { policy });
    }

    context.cancellation.catch_signals();
    let replayed = replay_everywhere(context, &planned, &venues, request)?;
    let mut results = Vec::new();
    for (planned, mut replays) in planned.iter().zip(replayed) {
        if request.explain
            && let Ok(replay) = &planned.replay
        {
            explain::add_explanation(context, replay, &mut replays);
        }
        results.push(conclude::conclude(&context.repo, planned, replays, &ruling));
    }
    let summary = Summary::of(policy, results, &general);
    Ok(Verified::Replayed {
        report: Report::new(&context.repo, summary, target.as_slice()),
        places: venues.iter().map(|venue| venue.name().to_owned()).collect(),
    })
}

fn choose_venues(context: &Context, request: &Request) -> Result<Vec<Venue>> {
    let mut hosts = request.hosts.clone();
    if hosts.is_empty() && !request.local && !matches!(request.subject, Subject::Pending(_)) {
        hosts = context.repo.settings("receipt.host");
    }
    hosts.dedup();

    let mut venues = Vec::new();
    if request.local || hosts.is_empty() {
        // A key that cannot sign must be known before any work is done.
        context.key()?;
        venues.push(Venue::Local);
    }
    venues.extend(hosts.into_iter().map(Venue::Host));
    Ok(venues)
}

/// Also gives the files that are verified, where the request is about one tree.
fn make_plan(planner: &Planner, request: &Request) -> Result<(Option<Target>, Plan)> {
    let context = planner.context;
    let target = match &request.subject {
        Subject::Pending(shard) => {
            return Ok((
                None,
                planner.pending(&request.checks, context.key()?.public(), *shard)?,
            ));
        }
        Subject::WorkingTree => Target::working(&context.repo)?,
        Subject::Named(name) => match find_named(context, name)? {
            Named::Commit(commit) => Target::of_commit(&context.repo, commit)?,
            Named::Receipt(_) if !request.checks.is_empty() => {
                return Err(Error::usage(
                    "--check goes with a revision, and this is a receipt",
                    "leave one of them out",
                ));
            }
            Named::Receipt(signed) => return Ok((None, Ok(vec![planner.receipt(&signed)?]))),
        },
    };
    let plan = planner.checks(&target, &request.checks)?;
    Ok((Some(target), plan))
}

/// For each of `planned`, its replay in every venue. The venues work side by side.
fn replay_everywhere(
    context: &Context,
    planned: &[Planned],
    venues: &[Venue],
    request: &Request,
) -> Result<Vec<Vec<ReplayResult>>> {
    let names: Vec<&str> = venues.iter().map(Venue::name).collect();
    let sinks = if venues.len() > 1 {
        context.sink.side_by_side(&names)
    } else {
        Vec::new()
    };
    let by_venue = std::thread::scope(|scope| {
        let mut threads = Vec::new();
        for (position, venue) in venues.iter().enumerate() {
            let context = context.with_sink(sinks.get(position).map_or(context.sink, Box::as_ref));
            threads.push(
                scope.spawn(move || {
                    Replayer::new(&context, venue, request.keep).replay_all(planned)
                }),
            );
        }
        threads
            .into_iter()
            .map(|thread| {
                thread
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
            .collect::<Result<Vec<_>>>()
    })?;

    let mut by_check = vec![Vec::new(); planned.len()];
    for results in by_venue {
        for (replays, result) in by_check.iter_mut().zip(results) {
            replays.extend(result);
        }
    }
    Ok(by_check)
}
