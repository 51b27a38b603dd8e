//! The agent gate: treats a coding agent's last message as hypotheses, and checks each on this machine.

mod checks;
mod commits;
mod demo;
mod endpoint;
mod env_file;
mod event;
mod examine;
mod files;
mod plain_event;
mod record;
mod stop;
mod suites;
mod weakening;
mod work;

pub use demo::demo;
pub use event::Input;
pub use examine::{Checked, Findings, Request, examine};
pub use stop::{Stop, stop};

use crate::error::{During, Result};
use crate::git::Repo;
use crate::process::Sink;
use crate::receipt::SessionStatus;
use crate::session;

/// Handles one hook event. Only a stop has an answer.
pub fn handle(repo: &Repo, input: &Input, sink: &dyn Sink) -> Result<Option<Stop>> {
    match (input.hook_event_name.as_str(), &input.happening) {
        ("Stop", _) => return record::stop_and_sign(repo, input, sink).map(Some),
        ("SessionEnd", _) => record::sign_remainder(repo, input, SessionStatus::Partial, sink)?,
        ("StopFailure", _) => record::sign_remainder(repo, input, SessionStatus::Failed, sink)?,
        (_, Some(happening)) => {
            let directory = std::env::current_dir().during("read the current directory")?;
            session::track(repo, &input.actor(), happening.clone(), &directory, sink)?;
        }
        (_, None) => {}
    }
    Ok(None)
}
