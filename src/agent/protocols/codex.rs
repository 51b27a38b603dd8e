//! Codex. It sends Claude Code's form with a `turn_id`, and often a tool's result as text.

use super::client::{Client, Reply};
use super::event::{Event, Reach};
use super::hook_format::{self, CallResult};
use super::hook_groups::HookGroups;
use super::settings::Settings;
use super::tools::{self, Effect, ToolKind, ToolLookup};
use crate::model::error::Result;
use crate::model::receipt::{ActionStatus, ActionType};
use serde_json::Value;
use std::time::Duration;

static SETTINGS: Settings = Settings {
    agent: "codex",
    file: ".codex/hooks.json",
    layout: &HookGroups::IN_SECONDS,
    events: &[
        "Stop",
        "SubagentStop",
        "SessionStart",
        "UserPromptSubmit",
        "PreToolUse",
        "PostToolUse",
    ],
    command: "git-receipt hook agent --agent codex",
    program: "codex",
    needs_trust: Some("Codex runs it once you trust it with /hooks"),
};

const HARMLESS_TOOLS: &[&str] = &[
    "update_plan",
    "view_image",
    "read_file",
    "list_dir",
    "grep_files",
    "spawn_agent",
    "wait_agent",
    "request_user_input",
];

pub struct Codex;

impl Client for Codex {
    fn recognises(&self, input: &Value) -> bool {
        hook_format::recognises(input) && input.get("turn_id").is_some()
    }

    fn read(&self, input: &Value, tools: ToolLookup) -> Result<Event> {
        hook_format::read(input, tools, read_response)
    }

    fn tool(&self, name: &str) -> Option<ToolKind> {
        match name {
            "shell" | "shell_command" | "exec_command" | "local_shell" => Some(ToolKind::Shell),
            "apply_patch" => Some(ToolKind::Custom(patch_effect)),
            "web_search" => Some(ToolKind::Web),
            _ if HARMLESS_TOOLS.contains(&name) => Some(ToolKind::Harmless),
            _ => None,
        }
    }

    fn word(&self, reply: &Reply) -> String {
        hook_format::word(reply)
    }

    fn settings(&self) -> Option<&'static Settings> {
        Some(&SETTINGS)
    }
}

pub(super) fn patch_effect(arguments: &Value) -> Effect {
    let patch = tools::first_text(arguments, &["command", "patch", "input"])
        .or(arguments.as_str())
        .unwrap_or_default();

    let mut files = Vec::new();
    let mut writes = false;
    let headers = patch
        .lines()
        .filter_map(|line| line.strip_prefix("*** ")?.split_once(": "));
    for (verb, path) in headers {
        match verb {
            "Add File" | "Update File" | "Move to" => writes = true,
            "Delete File" => {}
            _ => continue,
        }
        files.push(path.trim().to_owned());
    }

    if files.is_empty() {
        return Effect::new(ActionType::FileWrite, "", Reach::Any);
    }
    let r#type = if writes {
        ActionType::FileWrite
    } else {
        ActionType::FileDelete
    };
    Effect::new(r#type, files.join(", "), Reach::Files(files))
}

fn read_response(response: &Value) -> CallResult {
    let Some(text) = response.as_str() else {
        let unstated = if response.is_object() {
            ActionStatus::Success
        } else {
            ActionStatus::Unknown
        };
        return CallResult {
            status: hook_format::stated_status(response).unwrap_or(unstated),
            duration_ms: None,
        };
    };

    // A command's own output follows "Output:" or "output:", and must not be taken for a header.
    let header = text.split_once("utput:\n").map_or("", |(header, _)| header);
    let status = match header.lines().find_map(exit_code) {
        Some(code) => hook_format::status_of_exit_code(code),
        None if text.starts_with("Success. Updated") => ActionStatus::Success,
        None => ActionStatus::Unknown,
    };
    CallResult {
        status,
        duration_ms: wall_time_ms(header),
    }
}

fn exit_code(line: &str) -> Option<i64> {
    ["Exit code: ", "Process exited with code "]
        .iter()
        .find_map(|label| line.strip_prefix(label)?.parse().ok())
}

fn wall_time_ms(header: &str) -> Option<u64> {
    let seconds = header
        .lines()
        .find_map(|line| line.strip_prefix("Wall time: ")?.strip_suffix(" seconds"))?;
    let duration = Duration::try_from_secs_f64(seconds.parse().ok()?).ok()?;
    Some(duration.as_millis() as u64)
}
