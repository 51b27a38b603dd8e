//! Where the policy comes from, whose signatures count, and the keys that make them.

mod authority;
pub mod config;
mod policy_file;
mod signers;
pub mod signing;

pub use authority::{Authority, Ruling, Trust};
pub use policy_file::PolicyFile;
pub use signers::Signers;
