//! What a tool call does, as far as the tool's name and arguments say.

use super::event::Reach;
use crate::model::receipt::ActionType;
use serde_json::Value;

const READING_VERBS: &[&str] = &[
    "get", "list", "read", "search", "find", "fetch", "view", "describe",
];
const WRITING_SQL_VERBS: &[&str] = &[
    "insert", "update", "delete", "create", "alter", "drop", "truncate",
];

/// What a client knows of a tool of its own.
#[derive(Clone, Copy)]
pub enum ToolKind {
    /// It reads, plans or talks. A subagent's own tool calls come as events of their own.
    Harmless,
    Shell,
    /// It writes the one file that its arguments name.
    FileEdit,
    /// It fetches a page, or searches the web.
    Web,
    /// The client reads its arguments, with this function.
    Custom(fn(&Value) -> Effect),
}

/// Finds a tool by its name.
pub type ToolLookup<'a> = &'a dyn Fn(&str) -> Option<ToolKind>;

pub struct Effect {
    pub r#type: ActionType,
    pub target: String,
    pub reach: Reach,
}

impl Effect {
    pub fn new(r#type: ActionType, target: impl Into<String>, reach: Reach) -> Self {
        Self {
            r#type,
            target: target.into(),
            reach,
        }
    }

    pub fn on_file(r#type: ActionType, path: &str) -> Self {
        Self::new(r#type, path, Reach::Files(vec![path.to_owned()]))
    }
}

/// Nothing for a tool that leaves no record. A tool that no client knows has no `kind`.
pub fn effect(tool: &str, kind: Option<ToolKind>, arguments: &Value) -> Option<Effect> {
    let effect = match kind {
        Some(ToolKind::Harmless) => return None,
        Some(ToolKind::Shell) => {
            Effect::new(ActionType::ShellExec, command_line(arguments), Reach::Any)
        }
        Some(ToolKind::FileEdit) => match local_file(arguments) {
            Some(path) => Effect::on_file(ActionType::FileWrite, path),
            None => guess_effect(tool, arguments),
        },
        Some(ToolKind::Web) => {
            let target = first_text(arguments, &["url", "query"]).unwrap_or_default();
            Effect::new(ActionType::ApiCall, target, Reach::None)
        }
        Some(ToolKind::Custom(read)) => read(arguments),
        None => guess_effect(tool, arguments),
    };
    Some(effect)
}

/// The value of the first of `keys` that holds a string.
pub fn first_text<'a>(arguments: &'a Value, keys: &[&str]) -> Option<&'a str> {
    keys.iter().find_map(|key| arguments[key].as_str())
}

fn command_line(arguments: &Value) -> String {
    if let Some(line) = first_text(arguments, &["command", "cmd"]) {
        return line.to_owned();
    }
    match arguments["command"].as_array() {
        Some(words) => shell_words::join(words.iter().filter_map(Value::as_str)),
        None => String::new(),
    }
}

fn local_file(arguments: &Value) -> Option<&str> {
    // With a `repo`, the path is one in a repository on some server.
    if arguments.get("repo").is_some() {
        return None;
    }
    first_text(arguments, &["file_path", "notebook_path", "path"])
}

/// Goes by the words in the name, such as `mcp__files__write_file`.
fn guess_effect(tool: &str, arguments: &Value) -> Effect {
    let name = tool.to_lowercase();
    if is_named_for_reading(&name) {
        return Effect::new(ActionType::ApiCall, tool, Reach::None);
    }

    let words: Vec<&str> = name.split(['_', '-', '.']).collect();
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(word));
    if has(&["file"])
        && let Some(path) = local_file(arguments)
    {
        if has(&["write", "edit", "create"]) {
            return Effect::on_file(ActionType::FileWrite, path);
        }
        if has(&["delete", "remove"]) {
            return Effect::on_file(ActionType::FileDelete, path);
        }
    }
    if has(&["send", "reply"]) && has(&["email", "mail", "gmail"]) {
        let recipient = arguments["to"].as_str().unwrap_or(tool);
        return Effect::new(ActionType::EmailSend, recipient, Reach::None);
    }
    if has(&["deploy"]) {
        return Effect::new(ActionType::Deploy, tool, Reach::Any);
    }

    match first_text(arguments, &["sql", "query"]) {
        Some(statement) if writes_rows(statement) => {
            Effect::new(ActionType::DbWrite, statement, Reach::Any)
        }
        _ => Effect::new(ActionType::ApiCall, tool, Reach::Any),
    }
}

fn is_named_for_reading(name: &str) -> bool {
    let without_server = name.rsplit("__").next().unwrap_or(name);
    let verb = without_server.split(['_', '-']).next().unwrap_or_default();
    READING_VERBS.contains(&verb)
}

fn writes_rows(statement: &str) -> bool {
    let verb = statement.split_whitespace().next().unwrap_or_default();
    WRITING_SQL_VERBS.contains(&verb.to_lowercase().as_str())
}

/// Whether a call of this tool leaves nothing behind.
pub fn only_reads(tool: &str, kind: Option<ToolKind>) -> bool {
    match kind {
        Some(kind) => matches!(kind, ToolKind::Harmless | ToolKind::Web),
        None => is_named_for_reading(&tool.to_lowercase()),
    }
}
