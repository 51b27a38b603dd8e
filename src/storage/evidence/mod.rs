//! Logs, reports and snapshots: by digest, compressed, under a size cap, and private unless shared.

mod bases;
mod bundle;
mod eviction;
mod folder;
mod history;
mod integrity;
mod purge;

pub use bundle::{
    ACTIONS, Bundle, CHANGES, LISTS, LOG, MAX_PART_BYTES, Manifest, Outcomes, REPEATS,
    RepeatedOutcomes, SESSION, SNAPSHOT, TESTS,
};
pub use folder::Evidence;
pub use history::History;
