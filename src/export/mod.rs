//! Receipts for readers outside the repository, and back in again. See docs/exports.md.

mod countersign;
mod dossier;
mod folder;
mod import;
mod in_toto;
mod junit;
mod surroundings;
mod unpack;

pub use countersign::Countersigner;
pub use dossier::{Dossier, Exhibit, Scope, Subject};
pub use folder::write_folder;
pub use import::{Imported, Intake, import};
pub use in_toto::in_toto;
pub use junit::junit;
pub use surroundings::Surroundings;
pub use unpack::unpack;
