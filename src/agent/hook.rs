//! `hook agent`: handles one event of a coding agent.

use super::{session, turn_end};
use crate::agent::protocols::Input;
use crate::agent::stop_gate::Stop;
use crate::model::error::{OrLog, Result};
use crate::model::receipt::{Actor, SessionStatus};
use crate::ops::context::Context;
use crate::sys::git::Repo;
use crate::sys::process::Sink;
use std::path::Path;

/// Only a stop has an answer. `directory` is where the hook was started.
pub fn handle(input: &Input, directory: &Path, sink: &dyn Sink) -> Result<Option<Stop>> {
    if input.is_idle() {
        return Ok(None);
    }
    let directory = match &input.cwd {
        Some(folder) => directory.join(folder),
        None => directory.to_owned(),
    };
    let mut context = Context::discover(&directory, sink)?;
    if let Some(repo) = enclosing_project(&context.repo, &input.actor()) {
        context = Context::new(repo, context.directory, sink);
    }

    match (input.hook_event_name.as_str(), &input.event) {
        ("Stop", _) => return turn_end::stop_and_sign(&context, input).map(Some),
        ("SessionEnd", _) => turn_end::sign_remainder(&context, input, SessionStatus::Partial)?,
        ("StopFailure", _) => turn_end::sign_remainder(&context, input, SessionStatus::Failed)?,
        (_, Some(event)) => session::track(&context, &input.actor(), event.clone())?,
        (_, None) => {}
    }
    Ok(None)
}

/// The repository in which the session began, if the agent has since gone into one inside it.
fn enclosing_project(here: &Repo, actor: &Actor) -> Option<Repo> {
    let above = here
        .root()
        .ok()?
        .ancestors()
        .skip(1)
        .filter(|folder| folder.join(".git").exists());
    // An agent that moves to a linked worktree does its work there.
    let is_project =
        |repo: &Repo| repo.common_dir() != here.common_dir() && session::is_followed(repo, actor);
    above
        .filter_map(|folder| Repo::open(folder).or_log("open an enclosing repository"))
        .find(is_project)
}
