//! Gemini CLI. It sends Claude Code's form with a `timestamp`, and has its own names for events.

use super::client::{Client, Reply};
use super::event::{Event, EventKind};
use super::hook_format::{self, CallResult};
use super::hook_groups::HookGroups;
use super::settings::Settings;
use super::tools::{ToolKind, ToolLookup};
use super::transcripts;
use crate::model::error::Result;
use crate::model::receipt::ActionStatus;
use serde_json::{Value, json};
use std::path::Path;

static SETTINGS: Settings = Settings {
    agent: "gemini",
    file: ".gemini/settings.json",
    layout: &HookGroups::IN_MILLISECONDS,
    events: &[
        "AfterAgent",
        "SessionStart",
        "BeforeAgent",
        "BeforeTool",
        "AfterTool",
        "SessionEnd",
    ],
    command: "git-receipt hook agent --agent gemini",
    program: "gemini",
    needs_trust: None,
};

/// Its names for events, and those of the common form.
const EVENTS: &[(&str, &str)] = &[
    ("AfterAgent", "Stop"),
    ("BeforeAgent", "UserPromptSubmit"),
    ("BeforeTool", "PreToolUse"),
    ("AfterTool", "PostToolUse"),
];
const IDLE_EVENTS: &[&str] = &[
    "BeforeModel",
    "AfterModel",
    "BeforeToolSelection",
    "PreCompress",
];

const HARMLESS_TOOLS: &[&str] = &[
    "read_many_files",
    "list_directory",
    "glob",
    "grep_search",
    "search_file_content",
    "write_todos",
    "ask_user",
    "activate_skill",
    "enter_plan_mode",
    "exit_plan_mode",
    "update_topic",
];

pub struct Gemini;

impl Client for Gemini {
    /// The start and the end of a session have the common form already, and are left to that.
    fn recognises(&self, input: &Value) -> bool {
        let name = &input["hook_event_name"];
        EVENTS.iter().any(|(own, _)| name == own) || IDLE_EVENTS.iter().any(|own| name == own)
    }

    fn read(&self, input: &Value, tools: ToolLookup) -> Result<Event> {
        let Some((_, name)) = EVENTS
            .iter()
            .find(|(own, _)| input["hook_event_name"] == *own)
        else {
            return Ok(hook_format::other_event(input, EventKind::Nothing));
        };
        let mut common =
            hook_format::with_keys_renamed(input, &[("prompt_response", "last_assistant_message")]);
        common["hook_event_name"] = json!(name);
        if let (Some(transcript), Some(whole_turn)) = (
            input["transcript_path"].as_str(),
            input["prompt_response"].as_str(),
        ) && let Some(message) =
            transcripts::last_message_of_gemini(Path::new(transcript), whole_turn)
        {
            common["last_assistant_message"] = json!(message);
        }

        let mut event = hook_format::read(&common, tools, read_response)?;
        if let Some(folder) = input["tool_input"]["dir_path"].as_str() {
            event.folder = Some(event.folder.unwrap_or_default().join(folder));
        }
        Ok(event)
    }

    fn tool(&self, name: &str) -> Option<ToolKind> {
        match name {
            "run_shell_command" => Some(ToolKind::Shell),
            "write_file" | "replace" => Some(ToolKind::FileEdit),
            "web_fetch" | "google_web_search" => Some(ToolKind::Web),
            _ if HARMLESS_TOOLS.contains(&name) => Some(ToolKind::Harmless),
            _ => None,
        }
    }

    fn word(&self, reply: &Reply) -> String {
        match reply {
            Reply::Block(reason) => json!({ "decision": "deny", "reason": reason }).to_string(),
            other => hook_format::word(other),
        }
    }

    fn settings(&self) -> Option<&'static Settings> {
        Some(&SETTINGS)
    }
}

/// A command's exit code follows its output, and only if it is not zero.
fn read_response(response: &Value) -> CallResult {
    let text = response["llmContent"].as_str().unwrap_or_default();
    let exit_code = text
        .lines()
        .rev()
        .find_map(|line| line.strip_prefix("Exit Code: ")?.parse().ok());
    let status = if response["error"].is_null() {
        exit_code.map_or(ActionStatus::Success, hook_format::status_of_exit_code)
    } else {
        ActionStatus::Failed
    };
    CallResult {
        status,
        duration_ms: None,
    }
}
