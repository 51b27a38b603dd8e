//! `export`: receipts for readers outside the repository. See docs/exports.md.

mod file;
pub mod folder;
mod gather;
mod in_toto;
mod junit;
mod surroundings;

pub use file::write_file;
pub use folder::export_folder;
pub use gather::{ExportSet, Subject};
pub use in_toto::in_toto;
pub use junit::junit;
pub use surroundings::Surroundings;
