//! Where the policy comes from, whose signatures count, and the keys that make them.

mod authority;
pub mod config;
mod policy_file;
pub mod signing;
mod standing;

pub use authority::Authority;
pub use policy_file::PolicyFile;
pub use standing::{Ruling, Trust, standing, standing_of_key};
