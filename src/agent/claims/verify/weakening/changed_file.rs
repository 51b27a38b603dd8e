//! Reads both sides of a changed file. A side that is absent, too large or unreadable is empty.

use crate::model::error::OrLog;
use crate::model::text;
use crate::sys::git::{ByteSlice, Change, Item, Repo};
use crate::sys::platform;
use std::io::Read;

const MAX_FILE_BYTES: u64 = 1 << 20;

pub fn file_name(change: &Change) -> &[u8] {
    change.path.rsplit_str("/").next().unwrap_or_default()
}

pub fn text_before(repo: &Repo, change: &Change) -> String {
    text::decode(&bytes_before(repo, change).unwrap_or_default()).into_owned()
}

pub fn text_now(repo: &Repo, change: &Change) -> String {
    text::decode(&bytes_now(repo, change).unwrap_or_default()).into_owned()
}

fn bytes_before(repo: &Repo, change: &Change) -> Option<Vec<u8>> {
    let blob = change.before.and_then(Item::as_blob)?;
    if repo.size_of(blob)? > MAX_FILE_BYTES {
        return None;
    }
    repo.blob(blob)
        .or_log(format_args!("read the old {}", change.path))
}

/// An uncommitted file's bytes are on disk only.
fn bytes_now(repo: &Repo, change: &Change) -> Option<Vec<u8>> {
    change.after?;
    let action = format!("read {}", change.path);
    let path = repo.path_of(change.path.as_ref()).or_log(&action)?;
    let mut file = platform::open_regular(&path).or_log(&action)?;
    if file.metadata().or_log(&action)?.len() > MAX_FILE_BYTES {
        return None;
    }

    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).or_log(&action)?;
    Some(bytes)
}
