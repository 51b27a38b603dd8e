//! Reads the events of Claude Code, of Codex and of any other agent into one form.

use super::tools;
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::receipt::{ActionStatus, ActionType};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Which files a call can change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Reach {
    None,
    /// As the agent wrote them.
    Files(Vec<String>),
    Any,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    /// Pairs its announcement with its end.
    pub id: Option<String>,
    pub r#type: ActionType,
    pub target: String,
    pub summary: String,
    pub reach: Reach,
}

#[derive(Clone, Debug)]
pub enum SessionEvent {
    /// The person hands over. What they changed until now is theirs.
    Start,
    Before(Call),
    After {
        call: Call,
        status: ActionStatus,
        duration_ms: Option<u64>,
        /// The text that a file tool says it found in its file.
        found: Option<String>,
    },
}

/// The event of any other agent.
#[derive(Deserialize)]
struct Plain {
    id: Option<String>,
    r#type: ActionType,
    target: String,
    #[serde(default)]
    summary: String,
    status: Option<String>,
    duration_ms: Option<u64>,
}

fn malformed(cause: impl std::fmt::Display) -> Error {
    Error::new(
        ErrorCode::BadInput,
        format!("the event cannot be recorded: {cause}"),
        "see docs/sessions.md for its keys",
    )
}

impl SessionEvent {
    /// Nothing for an event that leaves no record, such as reading a file.
    pub fn read(input: &Value) -> Result<Option<Self>> {
        match input["hook_event_name"].as_str() {
            Some(name) => Ok(Self::of_hook(name, input)),
            None => Self::of_plain(input).map(Some),
        }
    }

    fn of_hook(name: &str, input: &Value) -> Option<Self> {
        let call = || {
            let id = input["tool_use_id"].as_str().map(str::to_owned);
            Some(Call {
                id,
                ..tools::classify(input["tool_name"].as_str()?, &input["tool_input"])?
            })
        };
        let (response, is_codex) = (&input["tool_response"], input.get("turn_id").is_some());
        let after = |status| {
            let duration_ms = input["duration_ms"]
                .as_u64()
                .or_else(|| tools::wall_time_ms(response).filter(|_| is_codex));
            let found = response["originalFile"]
                .as_str()
                .filter(|text| !text.is_empty())
                .map(str::to_owned);
            Some(Self::After {
                call: call()?,
                status,
                duration_ms,
                found,
            })
        };
        match name {
            // The context can be compacted in the middle of a turn.
            "SessionStart" if input["source"] == "compact" => None,
            "SessionStart" | "UserPromptSubmit" => Some(Self::Start),
            "PreToolUse" => call()
                .filter(|call| call.reach != Reach::None)
                .map(Self::Before),
            "PostToolUse" => after(tools::status(response, is_codex)),
            "PostToolUseFailure" if input["is_interrupt"] == true => {
                after(ActionStatus::Unfinished)
            }
            "PostToolUseFailure" => after(ActionStatus::Failed),
            _ => None,
        }
    }

    fn of_plain(input: &Value) -> Result<Self> {
        let announced = match input["event"].as_str() {
            Some("start") => return Ok(Self::Start),
            Some("before") => true,
            Some("action") => false,
            _ => return Err(malformed("`event` must be start, before, action or stop")),
        };
        let Plain {
            id,
            r#type,
            target,
            summary,
            status,
            duration_ms,
        } = Plain::deserialize(input).map_err(malformed)?;
        let reach = match r#type {
            ActionType::FileWrite | ActionType::FileDelete => Reach::Files(vec![target.clone()]),
            ActionType::ApiCall | ActionType::EmailSend => Reach::None,
            ActionType::ShellExec | ActionType::DbWrite | ActionType::Deploy => Reach::Any,
        };
        let status = match status.as_deref() {
            None | Some("success") => ActionStatus::Success,
            Some("failed") => ActionStatus::Failed,
            Some(other) => {
                return Err(malformed(format_args!(
                    "`status` is success or failed, not `{other}`"
                )));
            }
        };
        let call = Call {
            id,
            r#type,
            target,
            summary,
            reach,
        };
        Ok(if announced {
            Self::Before(call)
        } else {
            Self::After {
                call,
                status,
                duration_ms,
                found: None,
            }
        })
    }
}
