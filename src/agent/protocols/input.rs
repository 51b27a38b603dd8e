//! What Claude Code and Codex send to a hook.

use super::SessionEvent;
use super::plain::{PlainEvent, Trigger};
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::receipt::{Actor, Timestamp, json_name};
use crate::model::text;
use serde::Deserialize;
use std::path::PathBuf;

#[derive(Debug, Default, Deserialize)]
pub struct Input {
    pub hook_event_name: String,
    pub session_id: Option<String>,
    pub cwd: Option<PathBuf>,
    pub transcript_path: Option<PathBuf>,
    /// The agent is answering a stop that some hook sent back.
    pub stop_hook_active: Option<bool>,
    /// The transcript is never read in its place: it can lag, and hold an earlier message.
    pub last_assistant_message: Option<String>,
    /// From `--agent`.
    #[serde(skip)]
    pub agent: Option<String>,
    #[serde(skip)]
    pub trigger: Option<Trigger>,
    /// The agent says that it gave up.
    #[serde(skip)]
    pub failed: bool,
    /// What a start or a tool event adds to the session.
    #[serde(skip)]
    pub event: Option<SessionEvent>,
}

impl Input {
    pub fn parse(bytes: &[u8], agent: Option<String>) -> Result<Self> {
        let read = |json: serde_json::Value| match json.get("hook_event_name").is_none()
            && json.get("event").is_some()
        {
            true => Ok((PlainEvent::deserialize(&json)?.into(), json)),
            false => Ok((Self::deserialize(&json)?, json)),
        };
        let json =
            serde_json::from_str(String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}'));
        let (input, json): (Self, _) = json.and_then(read).map_err(|cause| {
                Error::new(
                    ErrorCode::BadInput,
                    format!("the input is not a hook event: {}", text::clip(&cause.to_string(), 200)),
                    "send one JSON object with `hook_event_name` or `event`; to check a plain message, use `git receipt claims`",
                )
            })?;
        let event = if input.hook_event_name == "Stop" {
            None
        } else {
            SessionEvent::read(&json)?
        };
        Ok(Self {
            agent: input.agent.map(|name| text::clip(&name, 200)).or(agent),
            event,
            ..input
        })
    }

    /// Whether there is nothing to do, as for a tool that only reads a file.
    pub fn is_idle(&self) -> bool {
        self.event.is_none()
            && !matches!(
                self.hook_event_name.as_str(),
                "Stop" | "SessionEnd" | "StopFailure"
            )
    }

    pub fn actor(&self) -> Actor {
        let session = self.session_id.as_deref().map(|id| text::clip(id, 200));
        Actor {
            agent: self.agent.clone(),
            session,
            trigger: Some(json_name(self.trigger.unwrap_or(Trigger::Hook))),
        }
    }

    /// When the session began, if its transcript's file tells.
    pub fn started(&self) -> Option<Timestamp> {
        let metadata = self
            .transcript_path
            .as_ref()?
            .metadata()
            .ok()
            .filter(|metadata| metadata.is_file())?;
        Some(Timestamp(metadata.created().ok()?.into()))
    }
}
