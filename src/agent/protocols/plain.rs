//! The small event that any agent or script can send. See docs/reference/agent-events.md.

use super::client::{Client, Reply};
use super::event::{self, Call, Event, EventKind, Reach, StopRequest};
use super::settings::Settings;
use super::tools::{ToolKind, ToolLookup};
use super::{hook_format, refusal};
use crate::model::error::Result;
use crate::model::receipt::{ActionStatus, ActionType, Trigger};
use serde::Deserialize;
use serde_json::Value;
use std::path::PathBuf;

/// The keys that any event may have.
#[derive(Deserialize)]
struct EventKeys {
    event: String,
    agent: Option<String>,
    session: Option<String>,
    subagent: Option<String>,
    trigger: Option<Trigger>,
    cwd: Option<PathBuf>,
    message: Option<String>,
    status: Option<String>,
}

/// The further keys of `before` and `action`.
#[derive(Deserialize)]
struct CallKeys {
    id: Option<String>,
    r#type: ActionType,
    target: String,
    #[serde(default)]
    summary: String,
    duration_ms: Option<u64>,
}

pub struct Plain;

impl Client for Plain {
    fn recognises(&self, input: &Value) -> bool {
        input.get("event").is_some() && !hook_format::recognises(input)
    }

    fn read(&self, input: &Value, _tools: ToolLookup) -> Result<Event> {
        let keys = EventKeys::deserialize(input).map_err(refusal::not_an_event)?;

        let kind = match keys.event.as_str() {
            "start" => EventKind::Start,
            "before" | "action" => call_event(&keys, input)?,
            "stop" | "Stop" => EventKind::Stop(StopRequest {
                message: Some(keys.message.unwrap_or_default()),
                gave_up: keys.status.as_deref() == Some("failed"),
                ..StopRequest::default()
            }),
            _ => return Err(refusal::unknown_event()),
        };
        let trigger = keys.trigger.unwrap_or(Trigger::Hook);
        Ok(Event {
            kind,
            actor: event::actor(
                keys.agent.as_deref(),
                keys.session.as_deref(),
                keys.subagent.as_deref(),
                trigger,
            ),
            folder: keys.cwd,
            wants_briefing: false,
        })
    }

    /// Its events give an action's type, and name no tool.
    fn tool(&self, _name: &str) -> Option<ToolKind> {
        None
    }

    fn word(&self, reply: &Reply) -> String {
        hook_format::word(reply)
    }

    fn settings(&self) -> Option<&'static Settings> {
        None
    }
}

fn call_event(keys: &EventKeys, input: &Value) -> Result<EventKind> {
    let call_keys = CallKeys::deserialize(input).map_err(refusal::not_recordable)?;
    let status = action_status(keys.status.as_deref())?;
    let call = Call {
        reach: reach(call_keys.r#type, &call_keys.target),
        id: call_keys.id,
        r#type: call_keys.r#type,
        target: call_keys.target,
        summary: call_keys.summary,
    };

    if keys.event == "before" {
        return Ok(EventKind::Before(call));
    }
    Ok(EventKind::After {
        call,
        status,
        duration_ms: call_keys.duration_ms,
        found: None,
    })
}

fn action_status(name: Option<&str>) -> Result<ActionStatus> {
    match name {
        None | Some("success") => Ok(ActionStatus::Success),
        Some("failed") => Ok(ActionStatus::Failed),
        Some(other) => Err(refusal::not_recordable(format_args!(
            "`status` is success or failed, not `{other}`"
        ))),
    }
}

fn reach(r#type: ActionType, target: &str) -> Reach {
    match r#type {
        ActionType::FileWrite | ActionType::FileDelete => Reach::Files(vec![target.to_owned()]),
        ActionType::ApiCall | ActionType::EmailSend => Reach::None,
        ActionType::ShellExec | ActionType::DbWrite | ActionType::Deploy => Reach::Any,
    }
}
