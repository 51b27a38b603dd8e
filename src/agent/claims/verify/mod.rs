//! Checks claims on this machine.

mod checks;
mod commits;
mod endpoint;
mod env_file;
mod examine;
mod files;
mod suites;
mod weakening;
mod work;

pub use examine::{Checked, Findings, Request, examine};
