//! The one form that the events of every client are read into.

use crate::model::receipt::{ActionStatus, ActionType, Actor, SessionStatus, Timestamp, Trigger};
use crate::model::text;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// The longest name of an agent or a session that an event can give, in characters.
const MAX_NAME_LENGTH: usize = 200;

#[derive(Debug)]
pub struct Event {
    pub kind: EventKind,
    pub actor: Actor,
    /// Where the agent works, if it says so.
    pub folder: Option<PathBuf>,
    /// The agent starts with an empty memory, and is to be told about the checks.
    pub wants_briefing: bool,
}

#[derive(Clone, Debug)]
pub enum EventKind {
    /// The person hands over. What they changed until now is theirs.
    Start,
    /// A tool call is announced.
    Before(Call),
    /// A tool call has ended.
    After {
        call: Call,
        status: ActionStatus,
        duration_ms: Option<u64>,
        /// The text that a file tool says it found in its file.
        found: Option<String>,
    },
    /// The agent said this, and its stop will come without a message.
    Said(String),
    Stop(StopRequest),
    /// The agent went away, perhaps in the middle of a turn, which then gets this status.
    EndedWithoutStop(SessionStatus),
    /// It leaves no record, such as reading a file.
    Nothing,
}

/// The agent wants to end its turn.
#[derive(Clone, Debug, Default)]
pub struct StopRequest {
    /// Its last message to the person. None if the event does not give it.
    pub message: Option<String>,
    /// When the session began, if the client tells.
    pub started: Option<Timestamp>,
    /// Some hook sent the previous stop back.
    pub answers_bounce: bool,
    /// The agent says that it failed.
    pub gave_up: bool,
    /// The subagents that go on working after this stop.
    pub running_subagents: Vec<String>,
}

impl StopRequest {
    /// Whether `agent` is a subagent that does not go on working after this stop.
    pub fn is_finished_subagent(&self, agent: &Actor) -> bool {
        let id = agent.subagent.as_ref();
        id.is_some_and(|id| !self.running_subagents.contains(id))
    }
}

/// Which files a call can change. The session's state file holds it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Reach {
    None,
    /// As the agent wrote them.
    Files(Vec<String>),
    Any,
}

/// One use of a tool. The session's state file holds it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    /// Pairs its announcement with its end.
    pub id: Option<String>,
    pub r#type: ActionType,
    pub target: String,
    pub summary: String,
    pub reach: Reach,
}

/// The actor of an event that gives these names.
pub(super) fn actor(
    agent: Option<&str>,
    session: Option<&str>,
    subagent: Option<&str>,
    trigger: Trigger,
) -> Actor {
    Actor {
        agent: agent.map(|name| text::clip(name, MAX_NAME_LENGTH)),
        session: session.map(|id| text::clip(id, MAX_NAME_LENGTH)),
        subagent: subagent.map(|id| text::clip(id, MAX_NAME_LENGTH)),
        trigger: Some(trigger.name().to_owned()),
    }
}
