//! `.receipts.toml`: the checks, what is asked of them, and who may sign.

mod agent;
mod agent_lists;
mod agent_table;
mod check;
mod contents;
mod explain;
mod idle_patterns;
mod parse;
mod sensitive;
mod signer;
mod standing;
#[cfg(test)]
mod tests;
mod value;

pub use agent::{AgentRules, Reuse};
pub use check::{Check, Rung};
pub use contents::Policy;
pub use idle_patterns::{IdlePattern, KnownRefs};
pub use parse::{Parsed, decode_text, parse};
pub use signer::{Signer, normalise_key};

pub const FILE_NAME: &str = ".receipts.toml";
/// The newest `version` whose keys are all known here. A file need not declare it to use them.
pub const VERSION: u64 = 2;
