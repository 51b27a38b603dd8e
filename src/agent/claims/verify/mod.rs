//! Checks claims on this machine.

mod check_runs;
mod checks;
mod commits;
mod endpoint;
mod env_file;
mod examine;
mod files;
mod findings;
mod loopback_get;
mod observed;
mod request;
mod suites;
mod test_totals;
mod weakening;
mod work;

pub use examine::examine;
pub use findings::{Checked, Findings};
pub use request::Request;
