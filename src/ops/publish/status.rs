//! A commit status, in the terms that all forges share.

use crate::model::text;
use crate::model::verdict::{Overall, Verdict};
use serde::Serialize;

/// GitHub's limit. The others allow 255.
const MAX_DESCRIPTION_CHARS: usize = 140;
const MAX_CONTEXT_CHARS: usize = 255;

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Success,
    Pending,
    Failure,
}

#[derive(Clone, Serialize)]
pub struct Status {
    pub context: String,
    pub state: State,
    pub description: String,
}

impl State {
    pub fn name(self) -> &'static str {
        match self {
            Self::Success => "success",
            Self::Pending => "pending",
            Self::Failure => "failure",
        }
    }
}

impl Status {
    pub fn new(context: &str, overall: &Overall, description: &str) -> Self {
        let state = if overall.verdict() == Verdict::Proven {
            State::Success
        } else if overall.refuted() {
            State::Failure
        } else {
            State::Pending
        };
        Self {
            context: one_line(context, MAX_CONTEXT_CHARS),
            state,
            description: one_line(description, MAX_DESCRIPTION_CHARS),
        }
    }
}

/// GitHub refuses characters of four bytes, such as most emoji.
fn one_line(line: &str, limit: usize) -> String {
    let line = text::printable(line).replace(|c: char| c.len_utf8() > 3, "\u{fffd}");
    text::clip(line.trim(), limit - 1)
}
