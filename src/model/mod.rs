//! Types and rules that do no input or output.

pub mod error;
pub mod failure_kind;
pub mod ids;
pub mod mode;
#[cfg(test)]
pub mod mutation;
pub mod policy;
pub mod protocol;
pub mod receipt;
pub mod redact;
pub mod repo_path;
pub mod text;
pub mod verdict;
