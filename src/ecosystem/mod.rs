//! What is known about toolchains: how to find their tests, run them faithfully and read their
//! reports.
//!
//! Each toolchain is a module of `toolchains` that implements the trait in `toolchain`. The public
//! modules here ask all of them in turn, so that no other layer names a toolchain.

pub mod caches;
pub mod called_scripts;
pub mod change_parts;
pub mod check_edits;
mod check_run;
pub mod clutter;
pub mod dependencies;
pub mod detect;
mod detected;
pub mod early_exits;
pub mod file_dates;
mod folders;
pub mod foreign_code;
mod invocation;
pub mod isolation;
mod kept_dates;
pub mod listing;
mod manifest;
pub mod narrowed_runs;
pub mod output;
mod package_graph;
pub mod packages;
pub mod partial_checkouts;
mod project;
pub mod report_hints;
pub mod reports;
pub mod scripts;
pub mod single_tests;
pub mod sources;
pub mod stops_at_failure;
pub mod test_runners;
mod toolchain;
mod toolchains;
mod topic;

pub use check_run::{CheckRun, FinishedRun};
pub use detected::{Detected, Note};
pub use project::Project;
pub use toolchain::EditedFile;
pub use topic::Topic;
