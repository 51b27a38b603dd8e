//! Finds and reads the env files of the working tree that git does not track.

use super::Fingerprint;
use crate::model::env_file::{is_env_file, may_lead_to_env_file};
use crate::model::error::OrLog;
use crate::model::text;
use crate::sys::git::Repo;
use crate::sys::platform;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

const MAX_BYTES: u64 = 4 << 20;
/// How many entries of an ignored folder are looked at. One with settings has few.
const MAX_FOLDER_ENTRIES: usize = 100;

/// Those that the last fingerprint came across. If there has been none, it takes one.
pub fn find(repo: &Repo) -> Vec<PathBuf> {
    if !repo.is_bare() && repo.env_file_places.lock().is_none() {
        Fingerprint::take(repo).or_log("look for env files");
    }
    let places = repo.env_file_places.lock().clone().unwrap_or_default();
    among(repo, places.iter().map(|path| path.as_slice()))
}

/// The env files among these untracked paths, and directly in those that are folders at the root.
pub fn among<'p>(repo: &Repo, paths: impl Iterator<Item = &'p [u8]>) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in paths.filter(|path| may_lead_to_env_file(path)) {
        let Ok(location) = repo.path_of(path.into()) else {
            continue;
        };
        match location.read_dir() {
            Ok(entries) => files.extend(
                entries
                    .take(MAX_FOLDER_ENTRIES)
                    .filter_map(|entry| Some(entry.or_log("list an ignored folder")?.path()))
                    .filter(|file| is_env_file(file.as_os_str().as_encoded_bytes())),
            ),
            Err(_) if is_env_file(path) => files.push(location),
            Err(_) => {}
        }
    }
    // A secret manager may put a named pipe there, which is not ours to open.
    files.retain(|file| file.is_file());
    files
}

/// Follows symlinks, since packages often share one file in that way.
pub fn read(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    platform::open_regular(&path.canonicalize()?)?
        .take(MAX_BYTES)
        .read_to_end(&mut bytes)?;
    Ok(text::decode(&bytes).into_owned())
}
