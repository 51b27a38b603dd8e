//! Claude Code.

use super::client::{Client, Reply};
use super::event::Event;
use super::hook_format::{self, CallResult};
use super::hook_groups::HookGroups;
use super::settings::Settings;
use super::tools::{ToolKind, ToolLookup};
use crate::model::error::Result;
use crate::model::receipt::ActionStatus;
use serde_json::Value;

static SETTINGS: Settings = Settings {
    agent: "claude",
    file: ".claude/settings.json",
    layout: &HookGroups::IN_SECONDS,
    events: &[
        "Stop",
        "SubagentStop",
        "SessionStart",
        "UserPromptSubmit",
        "PreToolUse",
        "PostToolUse",
        "PostToolUseFailure",
        "SessionEnd",
    ],
    command: "git-receipt hook agent --agent claude",
    program: "claude",
    needs_trust: None,
};

const HARMLESS_TOOLS: &[&str] = &[
    "Read",
    "Grep",
    "Glob",
    "LS",
    "LSP",
    "NotebookRead",
    "TodoRead",
    "TodoWrite",
    "Task",
    "Agent",
    "TaskCreate",
    "TaskGet",
    "TaskList",
    "TaskOutput",
    "TaskUpdate",
    "BashOutput",
    "AskUserQuestion",
    "EnterPlanMode",
    "ExitPlanMode",
    "Skill",
    "ToolSearch",
];

pub struct Claude;

impl Client for Claude {
    fn recognises(&self, input: &Value) -> bool {
        hook_format::recognises(input)
    }

    fn read(&self, input: &Value, tools: ToolLookup) -> Result<Event> {
        hook_format::read(input, tools, read_response)
    }

    fn tool(&self, name: &str) -> Option<ToolKind> {
        match name {
            "Bash" | "PowerShell" | "Monitor" => Some(ToolKind::Shell),
            "Write" | "Edit" | "MultiEdit" | "NotebookEdit" => Some(ToolKind::FileEdit),
            "WebFetch" | "WebSearch" => Some(ToolKind::Web),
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

/// A failure comes as another event, so a response that states nothing is a success.
fn read_response(response: &Value) -> CallResult {
    CallResult {
        status: hook_format::stated_status(response).unwrap_or(ActionStatus::Success),
        duration_ms: None,
    }
}
