//! Git, child processes, files and the operating system.

pub mod batches;
pub mod clock;
pub mod files;
pub mod git;
pub mod http;
pub mod lock;
pub mod notice;
pub mod platform;
pub mod process;
pub mod reversed_lines;
pub mod shared_access;
