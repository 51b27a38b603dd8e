//! `hook agent`: handles one event of a coding agent.

use super::{session, turn_end};
use crate::agent::protocols::{Event, EventKind};
use crate::agent::stop_gate::Stop;
use crate::model::error::{OrLog, Result};
use crate::model::receipt::Actor;
use crate::ops::context::Context;
use crate::sys::git::Repo;
use crate::sys::process::Sink;
use std::path::Path;

/// Only a stop has an answer. `directory` is where the hook was started.
pub fn handle(event: Event, directory: &Path, sink: &dyn Sink) -> Result<Option<Stop>> {
    if matches!(event.kind, EventKind::Nothing) {
        return Ok(None);
    }

    let directory = match &event.folder {
        Some(folder) => directory.join(folder),
        None => directory.to_owned(),
    };
    let actor = &event.actor;
    let mut context = Context::discover(&directory, sink)?;
    if let Some(repo) = enclosing_project(&context.repo, actor) {
        context = Context::new(repo, context.directory, sink);
    }

    match event.kind {
        EventKind::Stop(request) => {
            return turn_end::stop_and_sign(&context, actor, &request).map(Some);
        }
        EventKind::EndedWithoutStop(status) => turn_end::sign_remainder(&context, actor, status)?,
        start_or_call => session::track(&context, actor, start_or_call)?,
    }
    Ok(None)
}

/// The repository in which the session began, if the agent has since gone into one inside it.
fn enclosing_project(here: &Repo, actor: &Actor) -> Option<Repo> {
    let above = here
        .root()
        .or_log("find the working tree")?
        .ancestors()
        .skip(1)
        .filter(|folder| folder.join(".git").exists());
    // An agent that moves to a linked worktree does its work there.
    let is_project =
        |repo: &Repo| repo.common_dir() != here.common_dir() && session::is_followed(repo, actor);
    above
        .filter_map(|folder| Repo::discover(folder).or_log("open an enclosing repository"))
        .find(is_project)
}
