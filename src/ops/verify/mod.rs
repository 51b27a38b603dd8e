//! `verify`: runs a receipt's command again in a clean checkout, here or on other hosts, and
//! compares. `serve` is the other host's side of that.

pub mod against;
mod conclude;
mod connection;
mod diagnose;
mod explain;
mod host;
mod host_cache;
mod login;
mod plan;
mod replayer;
mod run_replay;
mod sample;
mod serve;

pub use host::Host;
pub use plan::{Shard, Untrusted};
pub use sample::Sample;
pub use serve::serve;

use crate::model::error::{Error, Result};
use crate::model::verdict::{ReplayResult, Summary};
use crate::ops::context::Context;
use crate::ops::find_receipts::{Named, find_named};
use crate::ops::report::Report;
use crate::worktree::Target;
use plan::{Plan, Planned, Planner};
use replayer::{Checkouts, Location, Replayer};
use std::panic;
use std::thread::{self, ScopedJoinHandle};
use std::time::Duration;

pub struct VerifyRequest {
    pub subject: VerifySubject,
    /// Empty means the required ones that may be replayed.
    pub checks: Vec<String>,
    /// Empty means git config `receipt.host`, or else this machine.
    pub hosts: Vec<String>,
    /// Replay on this machine.
    pub local: bool,
    /// Find the cause of a divergence by experiment.
    pub explain: bool,
    /// Leave the checkouts in place.
    pub keep: bool,
    /// In place of the check's own.
    pub timeout: Option<Duration>,
    pub untrusted: Untrusted,
    /// Replay only this many percent of the checks that are PROVEN.
    pub sample: Option<f64>,
}

/// What to replay.
pub enum VerifySubject {
    WorkingTree,
    /// A commit or a receipt.
    Named(String),
    /// Whatever on the fetched branches still lacks a replica.
    Pending(Shard),
}

impl VerifySubject {
    fn is_pending(&self) -> bool {
        matches!(self, Self::Pending(_))
    }
}

pub enum Verified {
    Replayed {
        report: Box<Report>,
        /// Where, in the order of each check's replays.
        places: Vec<String>,
        sample: Option<Sample>,
    },
    /// Nothing ran, so there is no verdict.
    NothingPending {
        policy: String,
    },
    NothingDrawn {
        policy: String,
        sample: Sample,
    },
}

pub fn verify(context: &Context, request: &VerifyRequest) -> Result<Verified> {
    let locations = choose_locations(
        context,
        &request.hosts,
        request.local || request.subject.is_pending(),
    )?;
    let planner = Planner::new(context, request.untrusted)?;
    context.warn_of_store_gaps();
    let Planning {
        target,
        plan,
        sample,
    } = make_plan(&planner, request)?;
    let mut planned = Vec::new();
    let mut policy_problems = Vec::new();
    match plan {
        Ok(checks) => planned = checks,
        Err(reason) => policy_problems.push(reason),
    }
    if let Some(timeout) = request.timeout {
        set_timeout(&mut planned, timeout);
    }

    let authority = &planner.authority;
    let ruling = match &target {
        Some(target) => authority.over(target)?,
        None => authority.current()?,
    };
    let policy = authority.name.clone();
    if request.subject.is_pending() && planned.is_empty() && policy_problems.is_empty() {
        return Ok(Verified::NothingPending { policy });
    }

    let sample = match sample {
        Some(sample) if planned.is_empty() && policy_problems.is_empty() => {
            return Ok(Verified::NothingDrawn { policy, sample });
        }
        sample => sample,
    };

    context.cancellation.catch_signals();
    let replayed = replay_everywhere(context, &planned, &locations, request)?;
    let mut results = Vec::new();
    for (planned, mut replays) in planned.iter().zip(replayed) {
        if request.explain
            && let Ok(replay) = &planned.replay
        {
            explain::add_explanation(context, replay, &mut replays);
        }
        results.push(conclude::conclude(&context.repo, planned, replays, &ruling));
    }
    let summary = Summary::of(policy, results, &policy_problems);
    Ok(Verified::Replayed {
        report: Box::new(Report::new(&context.repo, summary, target.as_slice())),
        places: locations
            .iter()
            .map(|location| location.name().to_owned())
            .collect(),
        sample,
    })
}

/// `local` asks for this machine, besides any `hosts`.
fn choose_locations(context: &Context, hosts: &[String], local: bool) -> Result<Vec<Location>> {
    let mut hosts = hosts.to_vec();
    if hosts.is_empty() && !local {
        hosts = context.repo.settings("receipt.host");
    }
    hosts.dedup();

    let mut locations = Vec::new();
    if local || hosts.is_empty() {
        // A key that cannot sign must be known before any work is done.
        context.key()?;
        locations.push(Location::Local);
    }
    locations.extend(hosts.into_iter().map(Location::Host));
    Ok(locations)
}

struct Planning {
    /// The files that are verified, where the request is about one tree.
    target: Option<Target>,
    plan: Plan,
    sample: Option<Sample>,
}

fn make_plan(planner: &Planner, request: &VerifyRequest) -> Result<Planning> {
    let without_target = |plan: Plan| Planning {
        target: None,
        plan,
        sample: None,
    };
    let context = planner.context;
    let target = match &request.subject {
        VerifySubject::Pending(shard) => {
            let plan = planner.pending(&request.checks, context.key()?.public(), *shard)?;
            return Ok(without_target(plan));
        }
        VerifySubject::WorkingTree => Target::working(&context.repo)?,
        VerifySubject::Named(name) => match find_named(context, name)? {
            Named::Commit(commit) => Target::of_commit(&context.repo, commit)?,
            Named::Receipt(_) if !request.checks.is_empty() || request.sample.is_some() => {
                let option = if request.checks.is_empty() {
                    "--sample"
                } else {
                    "--check"
                };
                return Err(Error::usage(
                    format!("{option} goes with a revision, and this is a receipt"),
                    "leave one of them out",
                ));
            }
            Named::Receipt(signed) => {
                return Ok(without_target(Ok(vec![planner.receipt(&signed)?])));
            }
        },
    };
    let draw = |percent| Sample::draw(context, &target, &request.checks, percent);
    let sample = request.sample.map(draw).transpose()?;
    let plan = match sample.as_ref().map(Sample::names) {
        Some(names) if names.is_empty() => planner.authority.over(&target)?.map(|_| Vec::new()),
        Some(names) => planner.checks(&target, &names)?,
        None => planner.checks(&target, &request.checks)?,
    };
    Ok(Planning {
        target: Some(target),
        plan,
        sample,
    })
}

fn set_timeout(planned: &mut [Planned], timeout: Duration) {
    for check in planned {
        if let Ok(replay) = &mut check.replay {
            replay.job.timeout_ms = Some(timeout.as_millis() as u64);
        }
    }
}

/// For each of `planned`, its replay in every location. The locations work side by side.
fn replay_everywhere(
    context: &Context,
    planned: &[Planned],
    locations: &[Location],
    request: &VerifyRequest,
) -> Result<Vec<Vec<ReplayResult>>> {
    let names: Vec<&str> = locations.iter().map(Location::name).collect();
    let sinks = if locations.len() > 1 {
        context.sink.side_by_side(&names)
    } else {
        Vec::new()
    };

    let checkouts = if request.keep {
        Checkouts::Keep
    } else {
        Checkouts::Remove
    };
    let by_location = thread::scope(|scope| {
        let mut threads = Vec::new();
        for (position, location) in locations.iter().enumerate() {
            let context = context.with_sink(sinks.get(position).map_or(context.sink, Box::as_ref));
            let work = move || Replayer::new(&context, location, checkouts).replay_all(planned);
            threads.push(scope.spawn(work));
        }
        threads.into_iter().map(join).collect::<Result<Vec<_>>>()
    })?;

    let mut by_check = vec![Vec::new(); planned.len()];
    for results in by_location {
        for (replays, result) in by_check.iter_mut().zip(results) {
            replays.extend(result);
        }
    }
    Ok(by_check)
}

/// The thread's result. Its panic becomes ours.
fn join<T>(thread: ScopedJoinHandle<T>) -> T {
    thread
        .join()
        .unwrap_or_else(|cause| panic::resume_unwind(cause))
}
