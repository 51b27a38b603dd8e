//! Examines git itself, the way that receipts travel, and the store.

use crate::model::error::{Error, Result};
use crate::model::failure_kind::FailureKind;
use crate::model::text;
use crate::ops::context::Context;
use crate::ops::init::misdirected_refspecs;
use crate::ops::sync::Remote;
use crate::storage::receipts::{Catalog, is_fetched_by_git};
use crate::sys::git;
use crate::trust::config;
use std::ops::ControlFlow;

const OLDEST_GIT: [u32; 2] = [2, 39];

pub fn git_version() -> Result<String> {
    let version = git::version()?;
    let numbers: Vec<u32> = version
        .split('.')
        .map_while(|number| number.parse().ok())
        .collect();
    if numbers[..] < OLDEST_GIT[..] {
        let [major, minor] = OLDEST_GIT;
        return Err(Error::usage(
            format!("git {version} is older than {major}.{minor}"),
            "upgrade git",
        ));
    }
    Ok(version)
}

pub fn refspec(context: &Context) -> Result<String> {
    let repo = &context.repo;
    let needs_init = |problem: String| Err(Error::usage(problem, "git receipt init"));
    if let Some(misdirected) = misdirected_refspecs(repo).first() {
        let remote = &misdirected.remote;
        return needs_init(format!(
            "{remote} was renamed, and gets no receipts any more"
        ));
    }

    let existing = repo.remotes();
    if existing.is_empty() {
        return Ok("there is no remote to share receipts with".to_owned());
    }
    let remotes = config::receipt_remotes(repo);
    if remotes.is_empty() {
        return needs_init("git config receipt.remote names no remote that exists".to_owned());
    }

    if let Some(separate) = remotes
        .iter()
        .find_map(|it| config::repository_instead_of(repo, it))
    {
        let name = Remote::new(context, &separate.address).name();
        return Ok(format!(
            "`git push` sends receipts to {name}, and `git receipt fetch` gets them"
        ));
    }
    for remote in &remotes {
        if existing.contains(remote) && !is_fetched_by_git(repo, remote) {
            return needs_init(format!("`git fetch` brings no receipts from {remote}"));
        }
    }
    Ok(format!(
        "receipts travel to and from {}",
        text::list(&remotes)
    ))
}

/// Nothing where no remote is set up for receipts.
pub fn trial_push(context: &Context) -> Option<Result<String>> {
    let repo = &context.repo;
    let remotes = config::receipt_remotes(repo);
    let mut findings = Vec::new();
    for name in &remotes {
        let is_separate = config::repository_instead_of(repo, name).is_some();
        for remote in Remote::new(context, name).for_receipts().destinations() {
            findings.push(match remote.try_push() {
                Ok(()) => format!("{} takes refs/receipts/*", remote.name()),
                Err(cause) if is_separate || cause.is(FailureKind::RefRejected) => {
                    return Some(Err(cause));
                }
                // Being offline, or allowed only to read, is no fault in the set-up.
                Err(cause) => format!("not known: {cause}"),
            });
        }
    }
    (!remotes.is_empty()).then(|| Ok(findings.join("; ")))
}

pub fn store(context: &Context) -> Result<String> {
    let store = context.store()?;
    let mut receipts = 0;
    Catalog::open(&store)?.newest_first(&mut |_| {
        receipts += 1;
        Ok(ControlFlow::Continue(()))
    })?;
    match store.take_problems().as_slice() {
        [] => Ok(text::count(receipts, "receipt")),
        problems => Err(Error::usage(text::list(problems), "git receipt audit")),
    }
}
