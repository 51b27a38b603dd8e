//! Finds sessions and turns that are under way. It takes no lock and no fingerprint.

use super::state::{SessionState, key_of};
use crate::model::error::{Error, Result};
use crate::model::receipt::Actor;
use crate::model::text;
use crate::ops::context::Context;
use crate::sys::git::Repo;

/// Whether this working tree holds the record of `actor`'s session. With no id, only an open turn ties the two.
pub fn is_followed(repo: &Repo, actor: &Actor) -> bool {
    SessionState::read(repo)
        .sessions
        .get(&key_of(actor))
        .is_some_and(|it| actor.session.is_some() || it.turn.is_some())
}

pub fn warn_of_open_turn(context: &Context) {
    if let Some(notice) = open_turn_notice(&context.repo) {
        context.sink.warn(&notice);
    }
}

/// A printable line about the latest turn that has actions and no receipt, if there is one.
fn open_turn_notice(repo: &Repo) -> Option<String> {
    let state = SessionState::read(repo);
    let open = state.unsigned();
    let (key, tracked) = open.first()?;
    let running = state
        .running
        .iter()
        .filter(|running| running.session == **key)
        .count();
    let actions = text::count(
        tracked.turn.as_ref().map_or(0, |turn| turn.actions) + running,
        "action",
    );
    let agent = tracked.actor.agent.as_deref().unwrap_or("an agent");
    let which = if open.len() > 1 {
        format!(" {}", shell_words::quote(key))
    } else {
        String::new()
    };
    let notice = format!(
        "{agent} has an open turn of {actions} with no receipt; if it was interrupted, \
         `git receipt rollback --open{which}` signs and undoes it"
    );
    Some(text::printable(&notice).into_owned())
}

/// Whose turn is open, among the sessions whose id is `session` or starts with it.
pub fn open_turn(repo: &Repo, session: &str) -> Result<Actor> {
    let state = SessionState::read(repo);
    let mut open = state.unsigned();
    let is_whole = !session.is_empty() && open.iter().any(|(key, _)| *key == session);
    open.retain(|(key, _)| {
        if is_whole {
            *key == session
        } else {
            key.starts_with(session)
        }
    });
    match open.as_slice() {
        [] => Err(Error::usage(
            "there is no such open turn in this working tree",
            "see `git receipt log` for its receipt",
        )),
        [(_, tracked)] => Ok(tracked.actor.clone()),
        _ => {
            let sessions = Vec::from_iter(open.iter().map(|(key, _)| (*key).clone()));
            let message = format!(
                "several sessions have an open turn, the latest first: {}",
                text::list(&sessions)
            );
            Err(Error::usage(
                message,
                "name one: git receipt rollback --open SESSION",
            ))
        }
    }
}
