//! Checks claims on this machine.

mod change_experiments;
mod check_runs;
mod committed_or_pushed;
mod endpoint;
mod env_file;
mod examine;
mod files;
mod findings;
mod ignored_files;
mod lacking_variables;
mod loopback_get;
mod message;
mod named_file;
mod named_tests;
mod observed;
mod old_code;
mod repeated_failure;
mod suites;
mod test_kinds;
mod test_totals;
mod tests_of_file;
mod tests_pass;
pub mod unclear;
mod weakening;
mod work;

pub use examine::examine;
pub use findings::{CheckedClaim, Findings};
pub use message::MessageToCheck;
