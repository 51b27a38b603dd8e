//! What coding agents send to a hook, what they are told, and where their hooks are set.
//!
//! To add a client, write a module that implements `client::Client`, and list it in `registry`.

mod claude;
mod client;
mod codex;
mod copilot;

mod cursor;
pub mod event;
mod gemini;
mod hook_format;
mod hook_groups;
mod hook_lists;
mod hook_table;
mod plain;
mod refusal;
mod registry;
mod settings;
mod tools;
mod transcripts;

pub use client::Reply;
pub use event::{Event, EventKind, StopRequest};
pub use registry::{DEFAULT_CLIENT, Received, all_settings, tool_only_reads};
pub use settings::{Settings, is_our_command};
