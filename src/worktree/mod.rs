//! The files that a command runs on: their fingerprint, snapshots of them, and fresh checkouts.

pub mod checkout;
mod classify;
mod content;
mod exact;
mod fingerprint;
mod hash_cache;
mod hidden;
pub mod location;
pub mod raw;
mod scan;
mod sightings;
mod snapshot;
mod target;

pub use exact::{Exact, item_of};
pub use fingerprint::Fingerprint;
pub use hidden::Hidden;
pub use snapshot::keep_snapshot;
pub use target::Target;
