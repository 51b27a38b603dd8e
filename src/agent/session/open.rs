//! Finds sessions and turns that are under way. It takes no lock and no fingerprint.

use super::state::{SessionState, is_same_session, key_of};
use crate::model::error::{Error, Result};
use crate::model::receipt::Actor;
use crate::model::text;
use crate::ops::context::Context;
use crate::sys::git::Repo;

/// Whether this working tree holds the record of `actor`'s session. A session with no id counts
/// only while it has an open turn.
pub fn is_followed(repo: &Repo, actor: &Actor) -> bool {
    let state = SessionState::read(repo);
    let mut records = state
        .sessions
        .values()
        .filter(|record| is_same_session(&record.actor, actor));
    records.any(|record| actor.session.is_some() || record.turn.is_some())
}

pub fn has_turn(repo: &Repo, actor: &Actor) -> bool {
    let state = SessionState::read(repo);
    state
        .sessions
        .get(&key_of(actor))
        .is_some_and(|session| session.turn.is_some())
}

pub fn was_sent_back(repo: &Repo, actor: &Actor) -> bool {
    let state = SessionState::read(repo);
    state
        .sessions
        .get(&key_of(actor))
        .is_some_and(|session| session.was_sent_back)
}

/// The agents of `actor`'s session that have actions with no receipt here, each with whether a call
/// of its is still under way.
pub fn unsigned_agents(repo: &Repo, actor: &Actor) -> Vec<(Actor, bool)> {
    let state = SessionState::read(repo);
    let mut agents = Vec::new();
    for (key, record) in state.unsigned() {
        if is_same_session(&record.actor, actor) {
            agents.push((record.actor.clone(), state.pending_calls_of(key) > 0));
        }
    }
    agents
}

/// The agents that left a turn without a stop, and have long been silent.
pub fn agents_long_gone(context: &Context) -> Vec<Actor> {
    let state = SessionState::read(&context.repo);
    let records = state.unsigned().into_iter().map(|(_, record)| record);
    records
        .filter(|it| it.is_silent(context.now()))
        .map(|it| it.actor.clone())
        .collect()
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
    let (key, session) = open.first()?;

    let agent = session.actor.agent.as_deref().unwrap_or("an agent");
    let actions = text::count(
        session.actions_in_turn() + state.pending_calls_of(key),
        "action",
    );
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

/// A turn that has actions and no receipt.
pub struct OpenTurn {
    /// The whole id of its session.
    pub session: String,
    pub actor: Actor,
}

/// That of the session with this `id`, or else of the only one whose id starts with it.
pub fn open_turn(repo: &Repo, id: &str) -> Result<OpenTurn> {
    let state = SessionState::read(repo);
    let mut open = state.unsigned();
    if !id.is_empty() && open.iter().any(|(key, _)| *key == id) {
        open.retain(|(key, _)| *key == id);
    } else {
        open.retain(|(key, _)| key.starts_with(id));
    }

    match open.as_slice() {
        [] => Err(Error::usage(
            "there is no such open turn in this working tree",
            "see `git receipt log` for its receipt",
        )),
        [(key, session)] => Ok(OpenTurn {
            session: (*key).to_owned(),
            actor: session.actor.clone(),
        }),
        several => {
            let keys: Vec<&str> = several.iter().map(|(key, _)| *key).collect();
            let keys = text::list(&keys);
            Err(Error::usage(
                format!("several sessions have an open turn, the latest first: {keys}"),
                "name one: git receipt rollback --open SESSION",
            ))
        }
    }
}
