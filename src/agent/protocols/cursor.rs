//! Cursor. It reports each message of the agent as an event, and the stop without one.

use super::client::{Client, Reply};
use super::event::{Event, EventKind, Reach};
use super::hook_format::{self, CallResult};
use super::hook_lists::HookLists;
use super::settings::Settings;
use super::tools::{self, Effect, ToolKind, ToolLookup};
use crate::model::error::Result;
use crate::model::receipt::{ActionStatus, ActionType, SessionStatus};
use serde_json::{Value, json};
use std::path::Path;

static SETTINGS: Settings = Settings {
    agent: "cursor",
    file: ".cursor/hooks.json",
    layout: &HookLists {
        hook: |command, seconds| jsonc_parser::json!({ "command": command, "timeout": seconds }),
    },
    events: &[
        "stop",
        "subagentStop",
        "afterAgentResponse",
        "sessionStart",
        "beforeSubmitPrompt",
        "preToolUse",
        "postToolUse",
        "postToolUseFailure",
        "sessionEnd",
    ],
    command: "git-receipt hook agent --agent cursor",
    program: "cursor",
    needs_trust: None,
};

/// Its names for events, and those of the common form.
const EVENTS: &[(&str, &str)] = &[
    ("stop", "Stop"),
    ("subagentStop", "SubagentStop"),
    ("sessionStart", "SessionStart"),
    ("beforeSubmitPrompt", "UserPromptSubmit"),
    ("preToolUse", "PreToolUse"),
    ("postToolUse", "PostToolUse"),
    ("postToolUseFailure", "PostToolUseFailure"),
    ("sessionEnd", "SessionEnd"),
];

/// The events about one kind of tool repeat what `preToolUse` and `postToolUse` say.
const IDLE_EVENTS: &[&str] = &[
    "afterAgentThought",
    "afterFileEdit",
    "afterMCPExecution",
    "afterShellExecution",
    "afterTabFileEdit",
    "beforeMCPExecution",
    "beforeReadFile",
    "beforeShellExecution",
    "beforeTabFileRead",
    "preCompact",
    "subagentStart",
    "workspaceOpen",
];

pub struct Cursor;

impl Client for Cursor {
    fn recognises(&self, input: &Value) -> bool {
        hook_format::recognises(input)
            && (input.get("conversation_id").is_some() || input.get("workspace_roots").is_some())
    }

    fn read(&self, input: &Value, tools: ToolLookup) -> Result<Event> {
        let common = in_common_form(input);
        let kind = match input["hook_event_name"].as_str().unwrap_or_default() {
            "afterAgentResponse" => {
                EventKind::Said(input["text"].as_str().unwrap_or_default().to_owned())
            }
            "stop" if input["status"] == "aborted" => {
                EventKind::EndedWithoutStop(SessionStatus::Partial)
            }
            "stop" if input["status"] == "error" => {
                EventKind::EndedWithoutStop(SessionStatus::Failed)
            }
            "subagentStop" if input["status"] != "completed" => EventKind::Nothing,
            name if IDLE_EVENTS.contains(&name) => EventKind::Nothing,
            _ => return hook_format::read(&common, tools, read_response),
        };
        Ok(hook_format::other_event(&common, kind))
    }

    fn tool(&self, name: &str) -> Option<ToolKind> {
        match name {
            "Shell" => Some(ToolKind::Shell),
            "StrReplace" => Some(ToolKind::FileEdit),
            "Delete" => Some(ToolKind::Custom(delete_effect)),
            _ => None,
        }
    }

    fn word(&self, reply: &Reply) -> String {
        let output = match reply {
            Reply::Block(reason) => json!({ "followup_message": reason }),
            Reply::Notice(message) => json!({ "user_message": message }),
            Reply::Briefing(text) => json!({ "additional_context": text }),
        };
        output.to_string()
    }

    fn settings(&self) -> Option<&'static Settings> {
        Some(&SETTINGS)
    }

    fn borrows_settings(&self) -> bool {
        true
    }
}

fn in_common_form(input: &Value) -> Value {
    let keys = [
        ("conversation_id", "session_id"),
        ("tool_output", "tool_response"),
        ("duration", "duration_ms"),
    ];
    let mut common = hook_format::with_keys_renamed(input, &keys);
    if let Some((_, name)) = EVENTS
        .iter()
        .find(|(own, _)| input["hook_event_name"] == *own)
    {
        common["hook_event_name"] = json!(name);
    }
    common["stop_hook_active"] = json!(input["loop_count"].as_u64().is_some_and(|count| count > 0));

    if input["hook_event_name"] == "subagentStop" {
        let first_of = |keys: &[&str]| keys.iter().find_map(|key| input[*key].as_str());
        // Its documented form has no id, but each subagent has a transcript of its own.
        let transcript = first_of(&["agent_transcript_path"])
            .and_then(|path| Path::new(path).file_stem()?.to_str());
        common["agent_id"] = json!(
            first_of(&["subagent_id"])
                .or(transcript)
                .or(first_of(&["subagent_type"]))
                .unwrap_or("subagent")
        );
        if let Some(report) = first_of(&["summary", "result"]) {
            common["last_assistant_message"] = json!(report);
        }
    }

    // With several roots, the project is the one that Cursor started the hook in.
    let sole_root = input["workspace_roots"]
        .as_array()
        .filter(|roots| roots.len() == 1);
    let folders = [&input["tool_input"]["working_directory"], &input["cwd"]];
    let mut folders = folders.into_iter().chain(sole_root.into_iter().flatten());
    common["cwd"] =
        json!(folders.find_map(|folder| folder.as_str().filter(|path| !path.is_empty())));
    common
}

fn delete_effect(arguments: &Value) -> Effect {
    match tools::first_text(arguments, &["file_path", "path"]) {
        Some(path) => Effect::on_file(ActionType::FileDelete, path),
        None => Effect::new(ActionType::FileDelete, "", Reach::Any),
    }
}

/// The response is JSON inside a string.
fn read_response(response: &Value) -> CallResult {
    let result: Value =
        serde_json::from_str(response.as_str().unwrap_or_default()).unwrap_or_default();
    let exit_code = result["exitCode"].as_i64();
    CallResult {
        status: exit_code.map_or(ActionStatus::Success, hook_format::status_of_exit_code),
        duration_ms: None,
    }
}
