//! The small event that any agent can send in place of a hook's. See docs/sessions.md.

use super::Input;
use serde::Deserialize;
use std::path::PathBuf;

#[derive(Deserialize)]
pub struct PlainEvent {
    event: String,
    agent: Option<String>,
    session: Option<String>,
    trigger: Option<Trigger>,
    cwd: Option<PathBuf>,
    message: Option<String>,
    status: Option<String>,
}

#[derive(Clone, Copy, Debug, Deserialize, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Trigger {
    Manual,
    Scheduled,
    Webhook,
    Hook,
}

impl From<PlainEvent> for Input {
    fn from(plain: PlainEvent) -> Self {
        Self {
            hook_event_name: if plain.event == "stop" {
                "Stop".to_owned()
            } else {
                plain.event
            },
            session_id: plain.session,
            cwd: plain.cwd,
            last_assistant_message: plain.message,
            agent: plain.agent,
            trigger: plain.trigger,
            failed: plain.status.as_deref() == Some("failed"),
            ..Self::default()
        }
    }
}
