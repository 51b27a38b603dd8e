//! Coding agents: the gate that checks the claims of their last message, the record of their
//! actions, and the rollback of those.

pub mod claims;
pub mod guard;
pub mod hook;
pub mod install;

pub mod protocols;
pub mod rollback;
pub mod session;
pub mod stop_gate;
mod turn_end;

pub use stop_gate::Stop;
