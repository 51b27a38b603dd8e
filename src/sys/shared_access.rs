//! Gives the other users of a repository with `core.sharedRepository` access to what we make in
//! it. The umask is left alone, since it also decides what a test command's files look like.

use super::platform;
use crate::model::error::OrLog;
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

const ANY_READ: u32 = 0o444;
const ANY_WRITE: u32 = 0o222;
const OWNER_WRITE: u32 = 0o200;
/// New files in such a folder get its group.
const SET_GROUP: u32 = 0o2000;

/// The git folder of each shared repository that is open, and the permissions that its files get.
static SHARED: Mutex<BTreeMap<PathBuf, u32>> = Mutex::new(BTreeMap::new());

/// `setting` is the value of `core.sharedRepository`.
pub fn note_repository(git_folder: &Path, setting: &str) {
    let permissions = match setting.to_lowercase().as_str() {
        "group" | "true" | "yes" | "on" | "1" => 0o660,
        "all" | "world" | "everybody" | "2" => 0o664,
        other => u32::from_str_radix(other, 8).unwrap_or(0) & 0o666,
    };
    if permissions != 0 {
        SHARED.lock().insert(git_folder.to_owned(), permissions);
    }
}

/// For a file that was just made, and the folders that lead to it. Outside the git folder of a shared
/// repository it does nothing.
pub fn grant(file: &Path) {
    let shared = SHARED.lock();
    let Some((root, permissions)) = shared.iter().find(|(root, _)| file.starts_with(root)) else {
        return;
    };
    for path in file.ancestors().take_while(|path| path != root) {
        let Ok(mode) = platform::mode_of(path) else {
            continue;
        };
        let added = if path != file {
            permissions | ((permissions & ANY_READ) >> 2) | SET_GROUP
        } else if mode & OWNER_WRITE == 0 {
            permissions & !ANY_WRITE
        } else {
            *permissions
        };
        if mode | added != mode {
            platform::set_mode(path, mode | added).or_log("share a file with the group");
        }
    }
}
