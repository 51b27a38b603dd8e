//! `run`: runs checks, signs a receipt for each, and judges them.

mod enough_to_push;
mod notes;
mod request;
mod run_or_reuse;

pub use request::{AdHoc, RunRequest};
pub use run_or_reuse::{Order, Ran, run_check};

use crate::model::error::{OrLog, Result};
use crate::model::policy::FILE_NAME;
use crate::model::text;
use crate::model::verdict::{CheckResult, Code, Skipped, Summary, Verdict};
use crate::ops::context::Context;
use crate::ops::push_gate::PushDecision;
use crate::ops::report::Report;
use crate::trust::config;

pub struct Runs {
    pub report: Report,
    /// Present if all that ran is PROVEN, and the default branch would still refuse these files.
    pub refused_push: Option<PushDecision>,
}

pub fn run(context: &Context, request: &RunRequest) -> Result<Runs> {
    let repo = &context.repo;
    let revision = request
        .revision
        .as_deref()
        .map(|revision| repo.resolve(revision))
        .transpose()?;
    let defined_by = request
        .definitions_from
        .as_deref()
        .or(request.revision.as_deref());
    let policy = config::definitions(repo, defined_by)?.unwrap_or_default();
    let checks = request.checks(context, &policy)?;

    let mut results = Vec::new();
    let mut targets = Vec::new();
    for check in &checks {
        if context.cancellation.is_requested() {
            break;
        }
        let ran = run_check(context, &request.order(&policy, check, revision))?;
        results.push(ran.result);
        targets.push(ran.target);
    }

    let mut general = Vec::new();
    if results.len() < checks.len() {
        let left_out = text::count(checks.len() - results.len(), "check");
        general.push(Code::Interrupted.because(format!("{left_out} did not start")));
    }
    let skipped = take_skipped(&mut results);
    let source = match defined_by {
        Some(revision) => revision.to_owned(),
        None => format!("the working tree's {FILE_NAME}"),
    };
    let summary = Summary {
        skipped,
        ..Summary::of(source, results, &general)
    };
    let mut refused_push = None;
    if summary.overall.verdict() == Verdict::Proven
        && request.ad_hoc.is_none()
        && let Some(target) = targets.last()
    {
        refused_push = enough_to_push::refusal_of(context, target)
            .or_log("judge a push of these files")
            .flatten();
    }
    Ok(Runs {
        report: Report::new(repo, summary, &targets),
        refused_push,
    })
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
