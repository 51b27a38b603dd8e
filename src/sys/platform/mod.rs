//! Everything that depends on the operating system. Linux and macOS share all but a few lines.

mod folder;
mod machine;
mod orphans;
mod paths;
mod processes;
mod stat;
mod terminal;

pub use folder::Folder;
pub use machine::{host_name, machine_id, user_dir, user_name};
pub use orphans::OrphanGuard;
pub use paths::{
    has_other_links, is_executable, is_ours, is_same_file, mode_of, open_regular, path_from,
    set_date, set_mode, touch, umask,
};
pub use processes::{detach, ignores, parent_id, process_info, terminate};
pub use stat::{FileKind, FileStat, FileTime, OnDisk};
pub use std::os::unix::fs::symlink;
pub use terminal::{attended, outputs_coincide};
