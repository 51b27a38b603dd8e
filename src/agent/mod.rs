//! The agent gate: treats a coding agent's last message as hypotheses, and checks each on this machine.

mod checks;
mod commits;
mod demo;
mod endpoint;
mod env_file;
mod event;
mod examine;
mod files;
mod stop;
mod suites;
mod weakening;
mod work;

pub use demo::demo;
pub use event::Input;
pub use examine::{Checked, Findings, Request, examine};
pub use stop::{Stop, stop};

use crate::error::Result;
use crate::git::Repo;
use crate::process::Sink;

/// Handles one hook event. Only a stop has an answer.
pub fn handle(repo: &Repo, input: &Input, sink: &dyn Sink) -> Result<Option<Stop>> {
    match input.hook_event_name.as_str() {
        "Stop" => stop(repo, input, sink).map(Some),
        _ => Ok(None),
    }
}
