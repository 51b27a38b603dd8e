//! Receipts as git notes. Readers take the union of the local ref and whatever was fetched.

mod catalog;
mod catalog_cache;
mod commit_notes;
mod displaced;
mod earlier_stores;
mod excerpt;
mod fetch_log;
mod inspect;
mod lost_refs;
mod note_lines;
mod notes;
mod packing;
mod query;
mod rebuild;
mod refs;
mod restore;
mod store;
mod unstored;
mod write;

pub use catalog::Catalog;
pub use commit_notes::{MAX_COMMIT_LINES, facts_in, line as commit_note};
pub use displaced::fetch_by_git;
pub use excerpt::fetch_excerpt;
pub use inspect::{Inspection, Note, NotesProblem};
pub use lost_refs::{drop_damaged_refs, note_whole_fetch};
pub use notes::Walk;
pub use query::Matches;
pub use refs::{
    NotesRef, RefTip, excerpt_namespace, fetch_refspec, fetch_setting, is_fetched_by_git,
    push_namespace, tracking_folder, transfer_lock,
};
pub use restore::Restorer;
pub use store::Store;
pub use write::Writer;
