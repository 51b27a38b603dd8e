//! All that the rest of the program needs from one kind of coding agent.

use super::event::Event;
use super::settings::Settings;
use super::tools::{ToolKind, ToolLookup};
use crate::model::error::Result;
use serde_json::Value;

/// What the hook answers, before a client words it.
pub enum Reply {
    /// The agent may not stop, and is told why.
    Block(String),
    /// For the person.
    Notice(String),
    /// For the agent, at the start of a session.
    Briefing(String),
}

pub trait Client: Sync {
    /// Whether the input has this client's form. `--agent` has no say: it is only a label.
    fn recognises(&self, input: &Value) -> bool;

    /// `tools` knows this client's tools, and then those of the others.
    fn read(&self, input: &Value, tools: ToolLookup) -> Result<Event>;

    /// What the tool of this name does, if it is one of this client's own.
    fn tool(&self, name: &str) -> Option<ToolKind>;

    /// The line to write to standard output.
    fn word(&self, reply: &Reply) -> String;

    /// What `init --agent` sets up, if it can for this client.
    fn settings(&self) -> Option<&'static Settings>;

    /// Whether it also runs the hooks in Claude Code's settings, and so may send an event twice.
    fn borrows_settings(&self) -> bool {
        false
    }
}
