//! The errors for an input that cannot be used.

use crate::model::error::{Error, ErrorCode};
use crate::model::text;
use std::fmt::Display;

/// A parser's complaint can quote the input, which may be of any length.
const MAX_CAUSE_LENGTH: usize = 200;

pub fn not_an_event(cause: serde_json::Error) -> Error {
    let cause = text::clip(&cause.to_string(), MAX_CAUSE_LENGTH);
    Error::new(
        ErrorCode::BadInput,
        format!("the input is not a hook event: {cause}"),
        "send one JSON object with `hook_event_name` or `event`; \
         to check a plain message, use `git receipt claims`",
    )
}

pub fn not_recordable(cause: impl Display) -> Error {
    Error::new(
        ErrorCode::BadInput,
        format!("the event cannot be recorded: {cause}"),
        "see docs/reference/agent-events.md for its keys",
    )
}

pub fn unknown_event() -> Error {
    not_recordable("`event` must be start, before, action or stop")
}

pub fn unknown_hook_event(name: &str) -> Error {
    Error::new(
        ErrorCode::BadInput,
        format!(
            "it does not know the event `{}`",
            text::clip(name, MAX_CAUSE_LENGTH)
        ),
        "take the hook off that event, or upgrade git-receipt; docs/guides/clients.md lists the events",
    )
}
