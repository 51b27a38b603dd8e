//! What coding agents send to a hook, what they are told, and where their hooks are set.
//!
//! To add a client, write a module that implements `client::Client`, and list it in `registry`.

mod claude;
mod client;
mod codex;
pub mod event;
mod hook_format;
mod hook_groups;
mod plain;
mod refusal;
mod registry;
mod settings;
mod tools;

pub use client::Reply;
pub use event::{Event, EventKind, StopRequest};
pub use registry::{DEFAULT_CLIENT, Received, all_settings};
pub use settings::Settings;
