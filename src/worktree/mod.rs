//! The files that a command runs on: their fingerprint, snapshots of them, and fresh checkouts.

pub mod checkout;
mod classify;
mod content;
mod converted;
mod disk_edits;
mod disk_state;
pub mod env_files;
mod filtered;
mod fingerprint;
mod hash_cache;
pub mod ignored_files;
mod inputs;

mod keep_uncommitted;
pub mod location;
mod newly_ignored;
pub mod raw;
mod scan;
mod sightings;
mod target;
pub mod warm;

pub use disk_state::DiskState;
pub use filtered::FilteredFiles;
pub use fingerprint::Fingerprint;
pub use inputs::{ensure_inputs_exist, evidence_key, pattern_for};
pub use keep_uncommitted::{LargeFiles, keep_snapshot};
pub use newly_ignored::NewlyIgnored;
pub use target::Target;
