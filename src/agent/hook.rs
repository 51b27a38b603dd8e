//! `hook agent`: handles one event of a coding agent.

use super::briefing::{Briefing, briefing};
use super::{client_status, install, last_message, session, turn_end, worktrees};
use crate::agent::protocols::{Event, EventKind, Settings};
use crate::agent::stop_gate::Stop;
use crate::model::error::{OrLog, Result};
use crate::model::receipt::Actor;
use crate::ops::context::Context;
use crate::sys::git::Repo;
use crate::sys::process::Sink;
use std::path::Path;

pub enum Answer {
    Stop(Box<Stop>),
    Briefing(Briefing),
}

/// `directory` is where the hook was started. `bypassed` is the client's own settings, if the event
/// came through another client's.
pub fn handle(
    event: Event,
    bypassed: Option<&Settings>,
    directory: &Path,
    sink: &dyn Sink,
) -> Result<Option<Answer>> {
    if matches!(event.kind, EventKind::Nothing) && !event.wants_briefing {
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
    let repo = &context.repo;
    // The same event comes through the client's own settings too.
    if bypassed.is_some_and(|settings| install::is_installed(repo, settings)) {
        return Ok(None);
    }
    client_status::note_firing(repo, actor);

    match event.kind {
        EventKind::Stop(mut request) => {
            request.message = request.message.or_else(|| last_message::take(repo, actor));
            let stop = turn_end::stop_and_sign(&context, actor, &request)?;
            return Ok(Some(Answer::Stop(Box::new(stop))));
        }
        EventKind::Said(message) => last_message::keep(repo, actor, &message)?,
        EventKind::EndedWithoutStop(status) => {
            last_message::take(repo, actor);
            turn_end::sign_remainder(&context, actor, status)?;
        }
        EventKind::Nothing => {}
        EventKind::Start => {
            turn_end::sign_turns_long_left(&context);
            worktrees::follow(&context, actor, EventKind::Start)?;
        }
        call => worktrees::follow(&context, actor, call)?,
    }
    if event.wants_briefing {
        return Ok(briefing(&context)?.map(Answer::Briefing));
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
