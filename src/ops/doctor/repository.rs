//! Examines git itself, the way that receipts travel, and the store.

use crate::model::error::{Error, Result};
use crate::model::text;
use crate::ops::context::Context;
use crate::ops::init::misdirected_refspecs;
use crate::storage::receipts::{Catalog, fetch_refspec};
use crate::sys::git::{self, Repo};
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

pub fn refspec(repo: &Repo) -> Result<String> {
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

    for remote in &remotes {
        let refspecs = repo.settings(&format!("remote.{remote}.fetch"));
        if existing.contains(remote) && !refspecs.contains(&fetch_refspec(remote)) {
            return needs_init(format!("`git fetch` brings no receipts from {remote}"));
        }
    }
    Ok(format!(
        "receipts travel to and from {}",
        text::list(&remotes)
    ))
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
