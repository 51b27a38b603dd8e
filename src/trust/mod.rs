//! Where the policy comes from, whose signatures count, and the keys that make them.

pub mod config;
mod offered_keys;
mod policy_source;
pub mod signing;
mod standing;
mod write_policy_file;

pub use offered_keys::{OfferedKey, OfferedKeys};
pub use policy_source::{Authority, require_default_branch};
pub use standing::{Ruling, Trust, standing, standing_of_key};
pub use write_policy_file::PolicyFile;
