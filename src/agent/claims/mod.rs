//! What an agent's last message claims: `parse` finds the claims, and `verify` holds them against the machine.

pub mod parse;
pub mod verify;
