//! GitHub Copilot CLI. A hook under an event's name in PascalCase gets nearly Claude Code's form, and
//! one under a name in camelCase gets keys in camelCase and no name. Its stop has no message.

use super::client::{Client, Reply};
use super::event::{Event, EventKind};
use super::hook_format::{self, CallResult};
use super::hook_lists::HookLists;
use super::settings::Settings;
use super::tools::{ToolKind, ToolLookup};
use super::{codex, refusal, transcripts};
use crate::model::error::Result;
use crate::model::receipt::{ActionStatus, Timestamp};
use serde_json::{Value, json};
use std::path::Path;
use time::OffsetDateTime;

static SETTINGS: Settings = Settings {
    agent: "copilot",
    file: ".github/hooks/git-receipt.json",
    layout: &HookLists {
        hook: |command, seconds| jsonc_parser::json!({ "type": "command", "bash": command, "timeoutSec": seconds }),
    },
    events: &[
        "agentStop",
        "subagentStop",
        "sessionStart",
        "userPromptSubmitted",
        "preToolUse",
        "postToolUse",
        "postToolUseFailure",
        "sessionEnd",
    ],
    // Copilot refuses every tool if a hook fails, as ours would where it is not installed.
    command: "git-receipt hook agent --agent copilot || true",
    program: "copilot",
    needs_trust: None,
};

const CAMEL_CASE_KEYS: &[(&str, &str)] = &[
    ("sessionId", "session_id"),
    ("agentId", "agent_id"),
    ("parentAgentId", "parent_agent_id"),
    ("transcriptPath", "transcript_path"),
    ("response", "last_assistant_message"),
    ("toolName", "tool_name"),
    ("toolArgs", "tool_input"),
    ("toolResult", "tool_result"),
];

/// An event in camelCase is the one of the first of these keys that it has.
const TELLING_KEYS: &[(&str, &str)] = &[
    ("toolResult", "PostToolUse"),
    ("errorContext", "Notification"),
    ("error", "PostToolUseFailure"),
    ("toolArgs", "PreToolUse"),
    ("response", "SubagentStop"),
    ("stopReason", "Stop"),
    ("agentName", "SubagentStart"),
    ("trigger", "PreCompact"),
    ("source", "SessionStart"),
    ("prompt", "UserPromptSubmit"),
    ("reason", "SessionEnd"),
    ("transcriptPath", "Stop"),
];

pub struct Copilot;

impl Client for Copilot {
    /// Claude Code gives no `timestamp`, and Gemini CLI gives a transcript with every event.
    fn recognises(&self, input: &Value) -> bool {
        let has = |key| input.get(key).is_some();
        let is_pascal_case = hook_format::recognises(input)
            && has("timestamp")
            && (has("stop_reason")
                || !(has("transcript_path")
                    || has("last_assistant_message")
                    || has("tool_response")));
        is_pascal_case || has("sessionId")
    }

    fn read(&self, input: &Value, tools: ToolLookup) -> Result<Event> {
        let mut common = in_common_form(input)?;
        if common["hook_event_name"] == "Stop" {
            // A subagent's stop comes a second time, as `SubagentStop` and with its message.
            if common.get("agent_id").is_some() {
                return Ok(hook_format::other_event(&common, EventKind::Nothing));
            }
            let transcript = common["transcript_path"].as_str().map(Path::new);
            let stopped = time_of(&input["timestamp"]);
            if let Some(message) =
                transcript.and_then(|path| transcripts::last_message_of_copilot(path, stopped))
            {
                common["last_assistant_message"] = json!(message);
            }
        }
        hook_format::read(&common, tools, read_response)
    }

    fn tool(&self, name: &str) -> Option<ToolKind> {
        match name {
            "bash" | "powershell" | "write_bash" => Some(ToolKind::Shell),
            "create" | "edit" | "str_replace_editor" => Some(ToolKind::FileEdit),
            "apply_patch" => Some(ToolKind::Custom(codex::patch_effect)),
            "view" | "grep" | "rg" | "task" | "skill" | "update_todo" | "report_intent"
            | "read_bash" | "list_bash" | "read_agent" | "list_agents" => Some(ToolKind::Harmless),
            _ => None,
        }
    }

    fn word(&self, reply: &Reply) -> String {
        match reply {
            Reply::Block(_) => hook_format::word(reply),
            Reply::Notice(message) => json!({ "type": "progress", "message": message }).to_string(),
            Reply::Briefing(text) => json!({ "additionalContext": text }).to_string(),
        }
    }

    fn settings(&self) -> Option<&'static Settings> {
        Some(&SETTINGS)
    }

    fn borrows_settings(&self) -> bool {
        true
    }
}

fn in_common_form(input: &Value) -> Result<Value> {
    let mut common = hook_format::with_keys_renamed(input, CAMEL_CASE_KEYS);
    if !hook_format::recognises(input) {
        let Some((_, name)) = TELLING_KEYS
            .iter()
            .find(|(key, _)| input.get(key).is_some())
        else {
            return Err(refusal::unknown_hook_event(
                "one of Copilot's, with no name",
            ));
        };
        common["hook_event_name"] = json!(name);
    }
    // A subagent's events give its own id as the session's.
    let mut common = hook_format::with_keys_renamed(
        &common,
        &[
            ("tool_result", "tool_response"),
            ("parent_agent_id", "session_id"),
        ],
    );
    if let Some(text) = common["tool_input"].as_str()
        && let Ok(arguments) = serde_json::from_str(text)
    {
        common["tool_input"] = arguments;
    }
    Ok(common)
}

/// One form gives it as text, and the other in Unix milliseconds.
fn time_of(timestamp: &Value) -> Option<Timestamp> {
    match timestamp {
        Value::String(text) => Timestamp::parse(text),
        _ => {
            let nanoseconds = i128::from(timestamp.as_i64()?) * 1_000_000;
            OffsetDateTime::from_unix_timestamp_nanos(nanoseconds)
                .ok()
                .map(Timestamp)
        }
    }
}

/// A command that fails is a success of the tool, whose text ends with the exit code.
fn read_response(response: &Value) -> CallResult {
    let text = response["textResultForLlm"]
        .as_str()
        .or(response["text_result_for_llm"].as_str());
    let exit_code = text.and_then(|text| {
        text.strip_suffix('>')?
            .rsplit_once("with exit code ")?
            .1
            .parse()
            .ok()
    });
    CallResult {
        status: exit_code.map_or(ActionStatus::Success, hook_format::status_of_exit_code),
        duration_ms: None,
    }
}
