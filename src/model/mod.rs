//! Types and rules that do no input or output.

pub mod build_unit;
pub mod env_file;
pub mod error;
pub mod failure_kind;
#[cfg(test)]
pub mod fuzzing;
pub mod history;
pub mod ids;
pub mod mode;
pub mod policy;
pub mod protocol;
pub mod receipt;
pub mod repo_path;
pub mod secrets;
pub mod text;
pub mod verdict;
