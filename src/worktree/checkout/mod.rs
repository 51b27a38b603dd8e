//! A tree built in a new folder outside the repository, sharing no refs, config, hooks or ignored
//! files with it.

mod build;
mod confined;
mod contents;
mod inside;
mod scratch;
mod smudge;
mod symlinks;

pub use build::{Blueprint, Checkout};
pub use contents::stray_lfs_pointer;
pub use contents::{Contents, Part, large_file_path};
