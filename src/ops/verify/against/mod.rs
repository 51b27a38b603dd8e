//! `verify --against`: finds out by experiment whether the tests notice a change, and whether they
//! were edited until they passed. docs/guides/changes.md gives the rules.

mod chance;
mod comparison;
mod edited_file;
mod edited_tests;
mod experiments;
mod hiding_edit;
mod new_tests;
mod old_tests;
mod questions;
mod rust_files;
mod signs_of_chance;
mod sort_files;
mod split;
mod stored;
mod trial;
mod trials;
mod wording;

pub use edited_tests::NewTest;
pub use experiments::{Base, Experiments};
pub use questions::{Answers, OnOldCode, Questions};
pub use stored::JudgedChange;
pub use trials::TimeLimit;

use super::choose_locations;
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::ids::ObjectId;
use crate::model::policy::{Check, FILE_NAME};
use crate::model::receipt::{ChangeReport, ChangeUnderCheck, Kind, MAX_LISTED, Receipt};
use crate::model::verdict::Reason;
use crate::ops::context::Context;
use crate::ops::record::Recorder;
use crate::storage::evidence::Bundle;
use crate::sys::git::Repo;
use crate::worktree::{Target, evidence_key};
use std::time::Duration;

pub struct AgainstRequest {
    /// None means the working tree.
    pub revision: Option<String>,
    pub base: String,
    /// Empty means the required ones that report tests.
    pub checks: Vec<String>,
    pub hosts: Vec<String>,
    pub local: bool,
    pub timeout: Option<Duration>,
}

pub struct Compared {
    pub policy: String,
    pub target: Target,
    pub change: JudgedChange,
}

pub fn verify_against(context: &Context, request: &AgainstRequest) -> Result<Compared> {
    let repo = &context.repo;
    if request.hosts.len() + usize::from(request.local) > 1 {
        return Err(Error::usage(
            "--against runs its experiments in one place",
            "give one --host, or --local",
        ));
    }
    let target = Target::named(repo, request.revision.as_deref())?;
    let commit = fork_point(repo, &request.base, &target)?;
    let base = Base {
        tree: repo.commit(commit)?.tree,
        commit: Some(commit),
    };
    let locations = choose_locations(context, &request.hosts, request.local)?;
    let recorder = Recorder::new(context)?;
    let authority = context.authority()?;
    let mut report = ChangeReport {
        base: base.commit,
        ..ChangeReport::default()
    };
    let compared = |change| Compared {
        policy: authority.name.clone(),
        target: target.clone(),
        change,
    };
    let trust = match authority.over(&target)? {
        Ok(trust) => trust,
        Err(reason) => {
            return Ok(compared(JudgedChange {
                judgement: reason.into(),
                receipt: None,
                report,
            }));
        }
    };

    let mut usual = Vec::new();
    for check in authority.select_with_added(&target, &trust, &[])? {
        if check.replay && reports_tests(context, &check, &target)? {
            usual.push(check);
        }
    }
    let checks = if request.checks.is_empty() {
        usual.clone()
    } else {
        authority.select_with_added(&target, &trust, &request.checks)?
    };
    let left_out = usual
        .into_iter()
        .map(|it| it.name)
        .filter(|name| checks.iter().all(|it| it.name != *name));
    report.left_out = left_out.collect();

    context.cancellation.catch_signals();
    let time_limit = TimeLimit {
        for_each_command: request.timeout,
        end: None,
    };
    let mut experiments = Experiments::at(&locations[0], context, &target, &trust, time_limit);
    let ask = |check: &Check| {
        Ok((
            check.name.clone(),
            experiments.ask(check, base, Questions::Both)?,
        ))
    };
    let answers: Result<Vec<_>> = checks.iter().map(ask).collect();
    experiments.finish();
    report.checks = put_together(answers?);
    let policy_in = |tree| repo.item_at(tree, FILE_NAME.as_bytes());
    let of_base = policy_in(base.tree)?;
    if of_base.is_some() && of_base != policy_in(target.tree)? {
        for check in &mut report.checks {
            check.limitations.push(format!(
                "the change edits {FILE_NAME}; the base's code was tested with the check as {} defines it",
                authority.name
            ));
        }
    }
    context.warn_of_store_gaps();

    if base.tree == target.tree || checks.is_empty() || context.cancellation.is_requested() {
        return Ok(compared(JudgedChange::of(report, None)));
    }
    let receipt = Receipt {
        change: Some(report),
        ..recorder.statement(Kind::Change, &target)
    };
    let signed = recorder.issue(receipt, Bundle::default())?;
    // What is printed is what was signed, with its secrets masked.
    let report = signed.receipt.change.clone().unwrap_or_default();
    Ok(compared(JudgedChange::of(report, Some(signed.id()))))
}

/// The merge base of `name` and the target.
fn fork_point(repo: &Repo, name: &str, target: &Target) -> Result<ObjectId> {
    const DEEPEN: &str = "this clone is shallow: run `git fetch --unshallow`, and fetch the base's branch if the clone lacks it";
    let named = repo.resolve_branch_first(name).map_err(|mut cause| {
        if repo.is_shallow() {
            DEEPEN.clone_into(&mut cause.hint);
        }
        cause
    })?;
    let start = target.base().ok_or_else(|| {
        Error::usage(
            "this branch has no commit yet, so it has no base",
            "commit first",
        )
    })?;
    repo.merge_base(start, named).ok_or_else(|| {
        let hint = if repo.is_shallow() {
            DEEPEN
        } else {
            "name the branch that this work started from"
        };
        Error::new(
            ErrorCode::UnknownRevision,
            format!(
                "`{name}` has no common ancestor with commit {} here",
                start.short()
            ),
            hint,
        )
    })
}

/// By its definition, or else by a run on these files.
fn reports_tests(context: &Context, check: &Check, target: &Target) -> Result<bool> {
    let runs =
        context
            .store()?
            .runs(evidence_key(&context.repo, target.tree, &check.definition)?)?;
    Ok(check.definition.expects_tests() || runs.iter().any(|run| run.receipt.tests.is_some()))
}

/// One check that notices the change is enough. The earlier tests of every check must pass.
fn put_together(mut answers: Vec<(String, Answers)>) -> Vec<ChangeUnderCheck> {
    if answers.iter().any(|(_, it)| it.is_concerned) {
        answers.retain(|(_, it)| it.is_concerned);
    }
    let is_noticed = answers.iter().any(|(_, it)| it.new_tests.seen.is_some());
    // The receipt has to hold them all.
    let max_names = (5 * MAX_LISTED / answers.len().max(1)).clamp(1, MAX_LISTED);

    let describe = |(name, answers): (String, Answers)| {
        let Answers {
            mut new_tests,
            mut old_tests,
            ..
        } = answers;
        if is_noticed {
            let gaps = new_tests.judgement.reasons.drain(..).map(|it| it.detail);
            new_tests.judgement.limitations.splice(0..0, gaps);
        }
        let mut reasons = [new_tests.judgement.reasons, old_tests.judgement.reasons].concat();
        reasons.dedup();
        new_tests.fail_without.truncate(max_names);
        old_tests.earlier_failed.truncate(max_names);
        ChangeUnderCheck {
            name,
            findings: [answers.without_code, new_tests.seen, old_tests.seen]
                .into_iter()
                .flatten()
                .collect(),
            reasons: reasons.iter().map(Reason::stored).collect(),
            limitations: [
                new_tests.judgement.limitations,
                old_tests.judgement.limitations,
            ]
            .concat(),
            fail_without: new_tests.fail_without,
            earlier_passed: old_tests.earlier_passed,
            earlier_failed: old_tests.earlier_failed,
            receipts: answers.receipts,
        }
    };
    answers.into_iter().map(describe).collect()
}
