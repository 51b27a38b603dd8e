//! `run`: runs checks, signs a receipt for each, and judges them.

mod notes;
mod one_check;
mod request;

pub use one_check::{Order, Ran, run_check};
pub use request::{AdHoc, RunRequest};

use crate::model::error::Result;
use crate::model::policy::FILE_NAME;
use crate::model::text;
use crate::model::verdict::{CheckResult, Skipped};
use crate::model::verdict::{Code, Summary};
use crate::ops::context::Context;
use crate::ops::report::Report;
use crate::trust::config;

pub fn run(context: &Context, request: &RunRequest) -> Result<Report> {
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
    Ok(Report::new(repo, summary, &targets))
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
