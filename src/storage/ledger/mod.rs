//! This clone's append-only hash chain: a start entry before each command, a finish entry after it.

mod append;
mod entry;
mod file;
mod head;
mod recent;
mod scan;
mod stop;

pub use append::LockedLedger;
pub use entry::{Entry, Event, Finish, Start};
pub use file::Ledger;
pub use head::LedgerHead;
pub use scan::{LineContent, LinePosition};
pub use stop::{ClaimNote, Decision, Stop};
