//! A tree built in a new folder outside the repository, sharing no refs, config, hooks or ignored
//! files with it.

mod build;
mod contents;
mod scratch;

pub use build::Checkout;
pub use contents::{Contents, large_file_path};
