//! What `init` reports.

use crate::ecosystem::Note;
use serde::Serialize;

#[derive(Default, Serialize)]
pub struct Outcome {
    pub done: Vec<String>,
    /// What is left to the user.
    pub advice: Vec<String>,
    /// The checks that were written just now.
    pub checks: Vec<WrittenCheck>,
    /// What looked like tests, and is part of none of `checks`.
    pub left_out: Vec<Note>,
}

#[derive(Serialize)]
pub struct WrittenCheck {
    pub name: String,
    /// The tool that it goes through, such as `Cargo` or `pnpm`.
    pub kind: &'static str,
    pub run: String,
    /// From the root; empty for the root itself.
    pub directory: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<String>,
    pub why: Vec<String>,
}
