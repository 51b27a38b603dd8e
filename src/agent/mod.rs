//! Coding agents: the gate that checks the claims of their last message, the record of their
//! actions, and the rollback of those.

pub mod briefing;
pub mod claims;
pub mod client_status;
pub mod guard;
pub mod hook;
pub mod install;

mod last_message;
pub mod protocols;
pub mod rollback;
pub mod session;
mod shell_line;
pub mod stop_gate;
mod turn_end;
pub mod whole_session;
mod worktrees;

pub use stop_gate::Stop;
