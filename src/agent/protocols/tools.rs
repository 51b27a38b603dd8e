//! What the tools of Claude Code and Codex do, as far as their names and inputs say.

use super::event::{Call, Reach};
use crate::model::receipt::{ActionStatus, ActionType};
use serde_json::Value;

/// They read, plan or talk. A subagent's own tool calls come as events of their own.
const HARMLESS: &[&str] = &[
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
    "update_plan",
    "view_image",
    "read_file",
    "list_dir",
    "grep_files",
    "spawn_agent",
    "wait_agent",
    "request_user_input",
];
const SHELLS: &[&str] = &[
    "Bash",
    "PowerShell",
    "shell",
    "shell_command",
    "exec_command",
    "local_shell",
];
const READING_VERBS: &[&str] = &[
    "get", "list", "read", "search", "find", "fetch", "view", "describe",
];

/// Nothing for a tool that leaves no trace.
pub fn classify(tool: &str, input: &Value) -> Option<Call> {
    if HARMLESS.contains(&tool) {
        return None;
    }
    let text = |keys: &[&str]| {
        keys.iter()
            .find_map(|key| input[key].as_str())
            .map(str::to_owned)
    };
    let call = |r#type, target, reach| Call {
        id: None,
        r#type,
        target,
        summary: text(&["description"]).unwrap_or_else(|| tool.to_owned()),
        reach,
    };
    if SHELLS.contains(&tool) {
        let argv = || {
            Some(shell_words::join(
                input["command"]
                    .as_array()?
                    .iter()
                    .filter_map(Value::as_str),
            ))
        };
        let command = text(&["command", "cmd"]).or_else(argv).unwrap_or_default();
        return Some(call(ActionType::ShellExec, command, Reach::Any));
    }
    if tool == "apply_patch" {
        let patch = text(&["command", "patch", "input"])
            .or(input.as_str().map(str::to_owned))
            .unwrap_or_default();
        let (r#type, files) = patched_files(&patch);
        return Some(call(
            r#type,
            files.join(", "),
            if files.is_empty() {
                Reach::Any
            } else {
                Reach::Files(files)
            },
        ));
    }
    if matches!(tool, "WebFetch" | "WebSearch" | "web_search") {
        return Some(call(
            ActionType::ApiCall,
            text(&["url", "query"]).unwrap_or_default(),
            Reach::None,
        ));
    }

    let name = tool.to_lowercase();
    let words: Vec<&str> = name.split(['_', '-', '.']).collect();
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(word));
    let verb = name
        .rsplit("__")
        .next()
        .and_then(|own| own.split(['_', '-']).next())
        .unwrap_or_default();
    let is_local = input.get("repo").is_none();
    let file = text(&["file_path", "notebook_path", "path"]).filter(|_| is_local);
    let edits = matches!(tool, "Write" | "Edit" | "MultiEdit" | "NotebookEdit");
    Some(match file {
        _ if READING_VERBS.contains(&verb) => {
            call(ActionType::ApiCall, tool.to_owned(), Reach::None)
        }
        Some(path) if edits || has(&["file"]) && has(&["write", "edit", "create"]) => call(
            ActionType::FileWrite,
            path.clone(),
            Reach::Files(vec![path]),
        ),
        Some(path) if has(&["file"]) && has(&["delete", "remove"]) => call(
            ActionType::FileDelete,
            path.clone(),
            Reach::Files(vec![path]),
        ),
        _ if has(&["send", "reply"]) && has(&["email", "mail", "gmail"]) => call(
            ActionType::EmailSend,
            text(&["to"]).unwrap_or_else(|| tool.to_owned()),
            Reach::None,
        ),
        _ if has(&["deploy"]) => call(ActionType::Deploy, tool.to_owned(), Reach::Any),
        _ => match text(&["sql", "query"]).filter(|statement| writes_rows(statement)) {
            Some(statement) => call(ActionType::DbWrite, statement, Reach::Any),
            None => call(ActionType::ApiCall, tool.to_owned(), Reach::Any),
        },
    })
}

fn writes_rows(statement: &str) -> bool {
    let verb = statement
        .split_whitespace()
        .next()
        .unwrap_or_default()
        .to_lowercase();
    [
        "insert", "update", "delete", "create", "alter", "drop", "truncate",
    ]
    .contains(&verb.as_str())
}

/// The files that a Codex patch names.
fn patched_files(patch: &str) -> (ActionType, Vec<String>) {
    let headers = patch
        .lines()
        .filter_map(|line| line.strip_prefix("*** ")?.split_once(": "));
    let (verbs, files): (Vec<&str>, Vec<String>) = headers
        .filter(|(verb, _)| {
            matches!(
                *verb,
                "Add File" | "Update File" | "Delete File" | "Move to"
            )
        })
        .map(|(verb, path)| (verb, path.trim().to_owned()))
        .unzip();
    let only_deletes = !verbs.is_empty() && verbs.iter().all(|verb| *verb == "Delete File");
    (
        if only_deletes {
            ActionType::FileDelete
        } else {
            ActionType::FileWrite
        },
        files,
    )
}

/// What Codex puts before a command's own output.
fn header(response: &Value) -> std::str::Lines<'_> {
    response
        .as_str()
        .and_then(|text| text.split_once("utput:\n"))
        .map_or("", |(header, _)| header)
        .lines()
}

pub fn wall_time_ms(response: &Value) -> Option<u64> {
    let seconds = header(response)
        .find_map(|line| line.strip_prefix("Wall time: ")?.strip_suffix(" seconds"))?;
    Some(
        std::time::Duration::try_from_secs_f64(seconds.parse().ok()?)
            .ok()?
            .as_millis() as u64,
    )
}

/// How a call ended. Claude Code reports a failure as another event; Codex may not say at all.
pub fn status(response: &Value, is_codex: bool) -> ActionStatus {
    let text = response.as_str().unwrap_or_default();
    let in_header = |line: &str| {
        ["Exit code: ", "Process exited with code "]
            .iter()
            .find_map(|label| line.strip_prefix(label)?.parse().ok())
    };
    let code: Option<i64> = response["exit_code"]
        .as_i64()
        .or_else(|| header(response).find_map(in_header).filter(|_| is_codex));
    match code {
        _ if response["interrupted"] == true => ActionStatus::Unfinished,
        _ if response["isError"] == true || response["success"] == false => ActionStatus::Failed,
        Some(0) => ActionStatus::Success,
        Some(_) => ActionStatus::Failed,
        None if !is_codex || response.is_object() || text.starts_with("Success. Updated") => {
            ActionStatus::Success
        }
        None => ActionStatus::Unknown,
    }
}
