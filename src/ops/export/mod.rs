//! `export`: receipts for readers outside the repository. See docs/guides/exports.md.

mod file;
mod folder;
mod folder_files;
pub mod folder_layout;
mod gather;
mod html_details;
mod in_toto;
mod junit;
mod test_results;

pub use file::write_file;
pub use folder::export_folder;
pub use gather::{ExportSet, JudgedTree};
pub use html_details::HtmlDetails;
pub use in_toto::in_toto;
pub use junit::junit;
