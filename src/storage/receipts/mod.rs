//! Receipts as git notes. Readers take the union of the local ref and whatever was fetched.

mod catalog;
mod catalog_cache;
mod commit_notes;
mod inspect;
mod note_lines;
mod notes;
mod query;
mod refs;
mod restore;
mod store;
mod write;

pub use catalog::Catalog;
pub use commit_notes::line as commit_note;
pub use inspect::{Inspection, Note, NotesProblem};
pub use notes::Walk;
pub use query::Matches;
pub use refs::{NotesRef, RefTip, fetch_refspec};
pub use restore::Restorer;
pub use store::Store;
pub use write::Writer;
