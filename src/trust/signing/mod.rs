//! Keys and signatures: minisign in this process, SSH through `ssh-keygen`.

mod allowed_signers;
mod error;
mod key;
mod key_file;
mod minisign;
mod signature;
mod ssh;
#[cfg(test)]
mod tests;
mod variables;

pub use allowed_signers::{AllowedSigner, Validity};
pub use key::Key;
pub use key_file::{KeyFile, public_key_file};
pub use signature::{Signature, verify};
pub use ssh::is_ssh;
pub use variables::{TOKEN_VARIABLE, is_withheld_variable};
