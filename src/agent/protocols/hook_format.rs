//! The hook input and reply that Claude Code defined, and that other clients have adopted.

use super::client::Reply;
use super::event::{self, Call, Event, EventKind, Reach, StopRequest};
use super::refusal;
use super::tools::{self, ToolLookup};
use crate::model::error::{OrLog, Result};
use crate::model::receipt::{ActionStatus, SessionStatus, Timestamp, Trigger};
use serde::Deserialize;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// What a tool's response says of how the call went.
pub struct CallResult {
    pub status: ActionStatus,
    pub duration_ms: Option<u64>,
}

/// Events that clients send in this form, and that say nothing of files or claims.
const IDLE_EVENTS: &[&str] = &[
    "ConfigChange",
    "CwdChanged",
    "Elicitation",
    "ElicitationResult",
    "FileChanged",
    "InstructionsLoaded",
    "Notification",
    "PermissionDenied",
    "PermissionRequest",
    "PostCompact",
    "PostToolBatch",
    "PreCompact",
    "Setup",
    "SubagentStart",
    "TaskCompleted",
    "TaskCreated",
    "TeammateIdle",
    "WorktreeCreate",
    "WorktreeRemove",
];

/// Each client has its own way to put a result into `tool_response`.
pub type ReadResponse = fn(&Value) -> CallResult;

/// The keys whose type is checked. Those about a tool are taken as far as they make sense.
/// serde's messages show the name of this type.
#[derive(Deserialize)]
struct Input {
    hook_event_name: String,
    session_id: Option<String>,

    cwd: Option<PathBuf>,
    transcript_path: Option<PathBuf>,
    stop_hook_active: Option<bool>,
    /// The transcript is never read in its place: it can lag, and hold an earlier message.
    last_assistant_message: Option<String>,
}

pub fn recognises(input: &Value) -> bool {
    input.get("hook_event_name").is_some()
}

pub fn read(input: &Value, tools: ToolLookup, read_response: ReadResponse) -> Result<Event> {
    let keys = Input::deserialize(input).map_err(refusal::not_an_event)?;

    let subagent = input["agent_id"].as_str();

    let kind = match keys.hook_event_name.as_str() {
        // Claude Code's own helpers, such as the one that suggests a prompt, have no type.
        "SubagentStop" if input["agent_type"] == "" || subagent.is_none() => EventKind::Nothing,
        "Stop" | "SubagentStop" => EventKind::Stop(StopRequest {
            // A null says that the agent ended with no text.
            message: input
                .get("last_assistant_message")
                .map(|_| keys.last_assistant_message.unwrap_or_default()),
            started: keys.transcript_path.as_deref().and_then(creation_time),
            answers_bounce: keys.stop_hook_active == Some(true),
            gave_up: false,
            running_subagents: running_tasks(input),
        }),
        // serde also fills a struct from an array, which has no further keys to read.
        _ if !input.is_object() => return Err(refusal::unknown_event()),
        // The context can be compacted in the middle of a turn.
        "SessionStart" if input["source"] == "compact" => EventKind::Nothing,
        "SessionStart" | "UserPromptSubmit" => EventKind::Start,
        "PreToolUse" => match call(input, tools) {
            Some(call) if call.reach != Reach::None => EventKind::Before(call),
            _ => EventKind::Nothing,
        },
        "PostToolUse" => after_call(input, tools, read_response(&input["tool_response"])),
        "PostToolUseFailure" => after_call(input, tools, failure(input, read_response)),
        "SessionEnd" => EventKind::EndedWithoutStop(SessionStatus::Partial),
        "StopFailure" => EventKind::EndedWithoutStop(SessionStatus::Failed),
        name if IDLE_EVENTS.contains(&name) => EventKind::Nothing,
        name => return Err(refusal::unknown_hook_event(name)),
    };
    Ok(Event {
        kind,
        actor: event::actor(None, keys.session_id.as_deref(), subagent, Trigger::Hook),
        folder: keys.cwd,
        wants_briefing: keys.hook_event_name == "SessionStart",
    })
}

/// An event of the agent that `input` names, for a client's events that this form does not have.
pub fn other_event(input: &Value, kind: EventKind) -> Event {
    Event {
        kind,
        actor: event::actor(None, input["session_id"].as_str(), None, Trigger::Hook),
        folder: input["cwd"].as_str().map(PathBuf::from),
        wants_briefing: false,
    }
}

/// A copy of `input` in which each second key of `names` also has the value of the first.
pub fn with_keys_renamed(input: &Value, names: &[(&str, &str)]) -> Value {
    let mut renamed = input.clone();
    for (theirs, ours) in names {
        if let Some(value) = input.get(theirs) {
            renamed[ours] = value.clone();
        }
    }
    renamed
}

fn running_tasks(input: &Value) -> Vec<String> {
    let tasks = input["background_tasks"].as_array().into_iter().flatten();
    let running = tasks.filter(|task| task["status"] == "running" || task["status"] == "pending");
    running
        .filter_map(|task| Some(task["id"].as_str()?.to_owned()))
        .collect()
}

pub fn word(reply: &Reply) -> String {
    match reply {
        Reply::Block(reason) => json!({ "decision": "block", "reason": reason }).to_string(),
        Reply::Notice(message) => json!({ "systemMessage": message }).to_string(),
        Reply::Briefing(text) => {
            let output = json!({ "hookEventName": "SessionStart", "additionalContext": text });
            json!({ "hookSpecificOutput": output }).to_string()
        }
    }
}

/// How a call ended, if its response is an object that says so.
pub fn stated_status(response: &Value) -> Option<ActionStatus> {
    if response["interrupted"] == true {
        return Some(ActionStatus::Unfinished);
    }
    if response["isError"] == true || response["success"] == false {
        return Some(ActionStatus::Failed);
    }
    response["exit_code"].as_i64().map(status_of_exit_code)
}

pub fn status_of_exit_code(code: i64) -> ActionStatus {
    if code == 0 {
        ActionStatus::Success
    } else {
        ActionStatus::Failed
    }
}

/// Nothing for a tool that leaves no record.
fn call(input: &Value, tools: ToolLookup) -> Option<Call> {
    let name = input["tool_name"].as_str()?;
    let arguments = &input["tool_input"];
    let effect = tools::effect(name, tools(name), arguments)?;
    Some(Call {
        id: input["tool_use_id"].as_str().map(str::to_owned),
        r#type: effect.r#type,
        target: effect.target,
        summary: arguments["description"].as_str().unwrap_or(name).to_owned(),
        reach: effect.reach,
    })
}

fn after_call(input: &Value, tools: ToolLookup, result: CallResult) -> EventKind {
    let Some(call) = call(input, tools) else {
        return EventKind::Nothing;
    };
    let found = input["tool_response"]["originalFile"].as_str();
    EventKind::After {
        call,
        status: result.status,
        duration_ms: input["duration_ms"].as_u64().or(result.duration_ms),
        found: found.filter(|text| !text.is_empty()).map(str::to_owned),
    }
}

fn failure(input: &Value, read_response: ReadResponse) -> CallResult {
    let status = if input["is_interrupt"] == true {
        ActionStatus::Unfinished
    } else {
        ActionStatus::Failed
    };
    CallResult {
        status,
        ..read_response(&input["tool_response"])
    }
}

/// The transcript's file is created when the session begins.
fn creation_time(transcript: &Path) -> Option<Timestamp> {
    let metadata = transcript.metadata().or_log("look at the transcript")?;
    if !metadata.is_file() {
        return None;
    }
    let created = metadata
        .created()
        .or_log("read when the transcript was created")?;
    Some(Timestamp(created.into()))
}
