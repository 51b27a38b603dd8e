//! The agent gate: treats a coding agent's last message as hypotheses, and checks each on this machine.

pub mod claims;
pub mod guard;
pub mod install;
mod ordered_json;
pub mod protocols;
pub mod rollback;
pub mod session;
pub mod stop_gate;
mod turn_end;

pub use stop_gate::Stop;

use crate::model::error::{During, Result};
use crate::model::receipt::SessionStatus;
use crate::sys::git::Repo;
use crate::sys::process::Sink;
use protocols::Input;

/// Handles one hook event. Only a stop has an answer.
pub fn handle(repo: &Repo, input: &Input, sink: &dyn Sink) -> Result<Option<Stop>> {
    match (input.hook_event_name.as_str(), &input.event) {
        ("Stop", _) => return turn_end::stop_and_sign(repo, input, sink).map(Some),
        ("SessionEnd", _) => turn_end::sign_remainder(repo, input, SessionStatus::Partial, sink)?,
        ("StopFailure", _) => turn_end::sign_remainder(repo, input, SessionStatus::Failed, sink)?,
        (_, Some(event)) => {
            let directory = std::env::current_dir().during("read the current directory")?;
            session::track(repo, &input.actor(), event.clone(), &directory, sink)?;
        }
        (_, None) => {}
    }
    Ok(None)
}
