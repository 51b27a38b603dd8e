//! `retract`: signs that a failed run says nothing about the code.

use super::check::Judge;
use super::context::Context;
use super::find_receipts::{Named, find_named};
use super::record::{self, Recorder};
use crate::model::error::{Error, Result};
use crate::model::receipt::{Digest, Kind, Receipt, Signed};
use crate::model::text;
use crate::model::verdict::SeveralRuns;
use crate::storage::evidence::Bundle;
use crate::trust::Trust;

/// The reason is printed with every verdict that it affects.
const MAX_WHY_CHARS: usize = 500;

pub struct Retracted {
    pub run: Digest,
    pub retraction: Digest,
    /// An earlier retraction of the user's counts already, so nothing was signed.
    pub is_repeat: bool,
}

/// Retracts all of the named runs, or none.
pub fn retract(context: &Context, names: &[String], why: &str) -> Result<Vec<Retracted>> {
    let why = valid_reason(why)?;
    let recorder = Recorder::new(context)?;
    let judge = Judge::new(context)?;
    let trust = judge
        .authority
        .current()?
        .map_err(|reason| Error::usage(reason.detail, "see `git receipt doctor`"))?;

    let mut runs: Vec<(Signed, Option<Digest>)> = Vec::new();
    for name in names {
        let run = find_run(context, name)?;
        let earlier = judge.ask_runs_like(&run, &trust, |all| {
            ensure_allowed(context, &trust, all, &run)?;
            let mut retractions = all.retractions_of(run.id()).into_iter();
            Ok(retractions
                .find(|it| it.line.key == recorder.key.public())
                .map(Signed::id))
        })?;
        let earlier = earlier.unwrap_or_else(|| Err(not_a_run(&run)))?;
        if runs.iter().all(|(known, _)| known.id() != run.id()) {
            runs.push((run, earlier));
        }
    }

    let mut retracted = Vec::new();
    for (run, earlier) in runs {
        let retraction = match earlier {
            Some(id) => id,
            None => recorder
                .issue(retraction_of(context, &run, why), Bundle::default())?
                .id(),
        };
        retracted.push(Retracted {
            run: run.id(),
            retraction,
            is_repeat: earlier.is_some(),
        });
    }
    Ok(retracted)
}

fn valid_reason(why: &str) -> Result<&str> {
    let hint = "say in a sentence why the run shows nothing, as in --why 'the database was down'";
    match why.trim() {
        "" => Err(Error::usage("the reason is empty", hint)),
        why if why.chars().count() > MAX_WHY_CHARS => Err(Error::usage(
            format!("the reason is over {MAX_WHY_CHARS} characters"),
            hint,
        )),
        why => Ok(why),
    }
}

/// A commit has many runs, and the wrong one must not be taken by accident.
fn find_run(context: &Context, name: &str) -> Result<Signed> {
    match find_named(context, name)? {
        Named::Receipt(signed) => Ok(*signed),
        Named::Commit(_) => Err(Error::usage(
            format!("`{name}` is a commit, and it is one run that is retracted"),
            format!("`git receipt log {name}` gives the ids of its runs"),
        )),
    }
}

fn not_a_run(signed: &Signed) -> Error {
    Error::usage(
        format!("receipt {} is not of a run", signed.id().short()),
        "`git receipt log --verdict unproven` lists the runs that failed",
    )
}

fn ensure_allowed(context: &Context, trust: &Trust, all: &SeveralRuns, run: &Signed) -> Result<()> {
    let id = run.id().short();
    let Some(retractors) = all.retractors_of(run.id()) else {
        return Err(Error::usage(
            format!("run {id} counts against nothing, so there is nothing to retract"),
            "`git receipt check` names the runs that stand in the way",
        ));
    };
    let people = trust.people(context.now(), |key, standing| {
        retractors.include(key, standing)
    });
    if people.includes_reader {
        return Ok(());
    }
    let hint = if people.others.is_empty() {
        "no signer can: get `git receipt key trust NAME --human` merged first".to_owned()
    } else {
        format!("ask one of those who can: {}", text::list(&people.others))
    };
    Err(Error::usage(
        format!("your key cannot retract run {id}: {}", retractors.rule()),
        hint,
    ))
}

/// It is about the same files as `run`, so that it is filed and sent with it.
fn retraction_of(context: &Context, run: &Signed, why: &str) -> Receipt {
    let now = Some(context.now());
    let tree = run.receipt.covered_tree();
    Receipt {
        retracts: Some(run.id()),
        claim: Some(why.to_owned()),
        check: run.receipt.check.clone(),
        revision: run.receipt.revision,
        branch: run.receipt.branch.clone(),
        workspace_before: tree,
        workspace_after: tree,
        started_at: now,
        finished_at: now,
        environment: record::this_machine(),
        ..Receipt::new(Kind::Retraction)
    }
}
