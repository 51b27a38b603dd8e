//! `run`: runs checks, signs a receipt for each, and judges them.

mod enough_to_push;
mod notes;
mod request;
mod revisions;
mod run_or_reuse;
mod schedule;

pub use request::{AdHoc, RunRequest};
pub use run_or_reuse::{Order, Ran, run_check};
pub use schedule::Schedule;

use crate::model::error::{OrLog, Result};
use crate::model::ids::ObjectId;
use crate::model::policy::Check;
use crate::model::receipt::Digest;
use crate::model::text;
use crate::model::verdict::{Advice, CheckResult, Code, Skipped, Summary, Verdict};
use crate::ops::check::check_in_force;
use crate::ops::context::Context;
use crate::ops::push_gate::PushDecision;
use crate::ops::report::Report;
use crate::sys::git::Repo;
use crate::worktree::{Target, ensure_inputs_exist};

pub struct Runs {
    pub report: Report,
    /// Present if all that ran is PROVEN, and the default branch would still refuse these files.
    pub refused_push: Option<PushDecision>,
}

pub fn run(context: &Context, request: &RunRequest) -> Result<Runs> {
    let repo = &context.repo;
    let mut results: Vec<CheckResult> = Vec::new();
    let mut targets = Vec::new();
    let mut source = String::new();
    let mut not_started = 0;
    for revision in revisions::revisions(repo, request)? {
        let definitions = revisions::definitions(context, request, revision)?;
        let mut checks = request.checks(context, &definitions.policy)?;
        if let Some(commit) =
            revision.filter(|_| request.reuse && request.definitions_from.is_some())
        {
            adopt_waived_changes(context, commit, &mut checks)?;
        }
        let failed = results.iter().filter(|result| result.overall.refuted());
        let just_failed: Vec<Digest> = failed.flat_map(|result| result.receipts.clone()).collect();
        let mut orders: Vec<Order> = checks
            .iter()
            .map(|check| Order {
                just_failed: just_failed.clone(),
                ..request.order(&definitions.policy, check, revision)
            })
            .collect();

        let start = files_at_start(repo, revision, &orders)?;
        if let Some(start) = &start
            && (definitions.are_own || request.bisect)
        {
            look_for_inputs(repo, request, start, &mut orders)?;
        }
        if request.is_range()
            && let Some(commit) = revision
            && !context.cancellation.is_requested()
        {
            context
                .sink
                .progress(&format!("commit {} {}", commit.short(), repo.title(commit)));
        }

        let all_ran = request.schedule.run(context, orders, start)?;
        not_started += checks.len() - all_ran.len();
        for mut ran in all_ran {
            if request.is_range() {
                blame_commit(&mut ran.result, request);
            }
            results.push(ran.result);
            targets.push(ran.target);
        }
        targets.dedup_by_key(|target| target.tree);
        source = definitions.source;
    }

    let mut general = Vec::new();
    if not_started > 0 {
        let has_failure = results.iter().any(|it| it.verdict() == Verdict::Unproven);
        let why = if request.schedule.fail_fast && has_failure {
            ", because of --fail-fast"
        } else {
            ""
        };
        general.push(Code::Interrupted.because(format!(
            "{} did not start{why}",
            text::count(not_started, "check")
        )));
    }
    let skipped = take_skipped(&mut results);
    let summary = Summary {
        skipped,
        ..Summary::of(source, results, &general)
    };
    let mut refused_push = None;
    if summary.overall.verdict() == Verdict::Proven
        && request.ad_hoc.is_none()
        && !request.bisect
        && let Some(target) = targets.last()
    {
        refused_push = enough_to_push::refusal_of(context, target)
            .or_log("judge a push of these files")
            .flatten();
    }
    context.warn_of_skipped_receipts();
    Ok(Runs {
        report: Report::new(repo, summary, &targets),
        refused_push,
    })
}

/// To prove what is still unproven, a check must run as `check` would have it run.
fn adopt_waived_changes(context: &Context, commit: ObjectId, checks: &mut [Check]) -> Result<()> {
    let target = Target::of_commit(&context.repo, commit)?;
    let (store, authority) = (context.store()?, context.authority()?);
    if let Ok(trust) = authority.over(&target)? {
        for check in checks {
            *check = check_in_force(&store, &authority, &trust, &target, check)?;
        }
    }
    Ok(())
}

/// The usual advice is about the working tree, where the failure may be fixed already.
fn blame_commit(result: &mut CheckResult, request: &RunRequest) {
    let may_lack_input =
        matches!(&result.cure, Some(Advice::Cure(_, it)) if !it.left_out.is_empty());
    if let Some((commit, range)) = result.commit.zip(request.revision.clone())
        && result.overall.refuted()
        && !may_lack_input
    {
        result.cure = Some(Advice::FixCommit {
            commit: commit.short(),
            range,
        });
    }
}

/// Nothing for plain runs in the working tree. Those read the files themselves.
fn files_at_start(
    repo: &Repo,
    revision: Option<ObjectId>,
    orders: &[Order],
) -> Result<Option<Target>> {
    let needs_files = |order: &Order| {
        order.reuse || !order.runs_in_place() || !order.job.definition.inputs.is_empty()
    };
    match revision {
        Some(commit) => Target::of_commit(repo, commit).map(Some),
        None if orders.iter().any(needs_files) => Target::working(repo).map(Some),
        None => Ok(None),
    }
}

/// A pattern that matches nothing ends the command, unless there are other commits to go on with.
fn look_for_inputs(
    repo: &Repo,
    request: &RunRequest,
    start: &Target,
    orders: &mut [Order],
) -> Result<()> {
    for order in orders {
        match ensure_inputs_exist(repo, start.tree, &order.check) {
            Err(cause) if request.bisect || request.is_range() => {
                order.missing_inputs = Some(cause)
            }
            other => other?,
        }
    }
    Ok(())
}

/// A check for another platform has no part in the verdict, unless there is nothing else.
fn take_skipped(results: &mut Vec<CheckResult>) -> Vec<Skipped> {
    let why_skipped = |result: &CheckResult| {
        let reason = result
            .reasons()
            .iter()
            .find(|reason| reason.code == Code::OtherPlatform)?;
        Some(Skipped {
            name: result.label().to_owned(),
            why: reason.detail.clone(),
        })
    };
    let skipped: Vec<Skipped> = results.iter().filter_map(why_skipped).collect();
    if skipped.len() == results.len() {
        return Vec::new();
    }
    results.retain(|result| why_skipped(result).is_none());
    skipped
}
