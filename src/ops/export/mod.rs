//! Receipts for readers outside the repository, and back in again. See docs/exports.md.

pub mod folder;
mod gather;
mod in_toto;
mod junit;
mod surroundings;

pub use folder::write_folder;
pub use gather::{ExportSet, JudgedReceipt, Scope, Subject};
pub use in_toto::in_toto;
pub use junit::junit;
pub use surroundings::Surroundings;
