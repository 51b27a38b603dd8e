//! The agent gate: treats a coding agent's last message as hypotheses, and checks each on this machine.

pub mod claims;
pub mod guard;
pub mod hook;
pub mod install;
mod ordered_json;
pub mod protocols;
pub mod rollback;
pub mod session;
pub mod stop_gate;
mod turn_end;

pub use stop_gate::Stop;
