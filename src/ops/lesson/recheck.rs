//! `lesson recheck`: runs the checks of lessons, and signs whether they held.

use super::add::sign;
use super::list::{LessonStatus, Lessons, State};
use super::scope::Tools;
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::policy::{Check, FILE_NAME, Policy};
use crate::model::receipt::{Digest, Lesson};
use crate::model::verdict::{Summary, Verdict};
use crate::ops::context::Context;
use crate::ops::report::Report;
use crate::ops::run::{Order, Ran, run_check};
use crate::trust::config;

/// How many earlier rechecks a new one names.
const MAX_FOLLOWED: usize = 16;

pub struct Rechecked {
    pub report: Report,
    /// As they stand afterwards.
    pub lessons: Vec<LessonStatus>,
}

/// Rechecks the lessons that are named, or else all that need it. Nothing if none does.
pub fn recheck(context: &Context, names: &[String]) -> Result<Option<Rechecked>> {
    let lessons = Lessons::read(context)?;
    let named: Vec<Digest> = names
        .iter()
        .map(|name| lessons.find(name))
        .collect::<Result<_>>()?;
    let mut due = lessons.list(None)?;
    if named.is_empty() {
        due.retain(|lesson| lesson.state == State::NeedsRecheck && lesson.check.is_some());
    } else {
        due.retain(|lesson| named.contains(&lesson.id));
    }
    if due.is_empty() {
        return Ok(None);
    }
    let (policy, source) = checks_in_force(context)?;
    if named.is_empty() {
        due.retain(|lesson| still_has_its_check(context, &policy, lesson));
    }
    if due.is_empty() {
        return Ok(None);
    }

    let mut runs = Vec::new();
    for lesson in &due {
        if context.cancellation.is_requested() {
            break;
        }
        let ran = run_once(context, check_of(lesson, &policy)?, &mut runs)?;
        sign_outcome(context, lesson, ran)?;
    }

    let (results, targets): (Vec<_>, Vec<_>) =
        runs.into_iter().map(|ran| (ran.result, ran.target)).unzip();
    let summary = Summary::of(source, results, &[]);
    let mut lessons = Lessons::read(context)?.list(None)?;
    lessons.retain(|lesson| due.iter().any(|due| due.id == lesson.id));
    Ok(Some(Rechecked {
        report: Report::new(&context.repo, summary, &targets),
        lessons,
    }))
}

/// The policy's checks, so that a branch cannot make a lesson current by redefining one, and then
/// those that only the working tree has so far. Also says where they are from.
fn checks_in_force(context: &Context) -> Result<(Policy, String)> {
    let mut in_force = config::definitions(&context.repo, None)?.unwrap_or_default();
    let authority = context.authority()?;
    match authority.current()? {
        Ok(trust) if !authority.judges_each_tree_by_its_own_file() => {
            in_force
                .checks
                .retain(|own| trust.policy.check(&own.name).is_none());
            in_force.checks.extend_from_slice(&trust.policy.checks);
            Ok((in_force, authority.name.clone()))
        }
        // Where the policy is unknown no lesson is trusted, so nothing will be run.
        _ => Ok((in_force, format!("the working tree's {FILE_NAME}"))),
    }
}

/// A lesson outlives its check, and must not keep the others from being rechecked.
fn still_has_its_check(context: &Context, policy: &Policy, lesson: &LessonStatus) -> bool {
    match &lesson.check {
        Some(name) if policy.check(name).is_none() => {
            let id = lesson.id.short();
            context.sink.warn(&format!(
                "lesson {id} is skipped: its check `{name}` is gone; add it again with another"
            ));
            false
        }
        _ => true,
    }
}

fn check_of<'p>(lesson: &LessonStatus, policy: &'p Policy) -> Result<&'p Check> {
    let id = lesson.id.short();
    if lesson.state == State::Untrusted {
        return Err(Error::usage(
            format!("lesson {id} is not trusted: {}", lesson.changes.join("; ")),
            "trust its key with `git receipt key trust`, or add the lesson yourself",
        ));
    }
    let name = lesson.check.as_ref().ok_or_else(|| {
        Error::new(
            ErrorCode::UnknownCheck,
            format!("lesson {id} names no check"),
            "add it again with --check NAME",
        )
    })?;
    Ok(policy.select(std::slice::from_ref(name))?[0])
}

/// Several lessons may name one check.
fn run_once<'r>(context: &Context, check: &Check, runs: &'r mut Vec<Ran>) -> Result<&'r Ran> {
    let earlier = runs
        .iter()
        .position(|ran| ran.result.name.as_ref() == Some(&check.name));
    if earlier.is_none() {
        runs.push(run_check(context, &Order::of(check))?);
    }
    Ok(&runs[earlier.unwrap_or(runs.len() - 1)])
}

/// A run that neither proves nor refutes changes nothing.
fn sign_outcome(context: &Context, listed: &LessonStatus, ran: &Ran) -> Result<()> {
    let refuted = ran.result.overall.refuted();
    if !refuted && ran.result.verdict() != Verdict::Proven {
        return Ok(());
    }
    let lesson = Lesson {
        trigger: listed.trigger.clone(),
        scope: Tools::default().measure(context, &ran.target, &listed.scope)?,
        supported_by: ran.result.receipts.clone(),
        check: listed.check.clone(),
        rechecks: Some(listed.id),
        follows: listed.rechecks.iter().copied().take(MAX_FOLLOWED).collect(),
        refuted,
    };
    sign(context, &ran.target, listed.text.clone(), lesson)?;
    Ok(())
}
