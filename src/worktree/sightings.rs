//! What taking a fingerprint learns about the files besides their tree.

use crate::model::ids::ObjectId;
use crate::sys::git::{BString, Item};
use crate::sys::platform::OnDisk;

#[derive(Clone, Default)]
pub struct Sightings {
    /// The files that had to be read, because the index was not up to date for them.
    pub hashed: Vec<HashedFile>,
    /// Other tracked files, whose permissions are not those of a new file.
    pub permissions: Vec<(BString, u32)>,
    /// The outermost ignored paths.
    pub ignored: Vec<BString>,
    /// Where env files may be that `ignored` does not cover, as in a nested repository.
    pub other_env_files: Vec<BString>,
    pub untracked_folders: Vec<BString>,
}

#[derive(Clone)]
pub struct HashedFile {
    pub path: BString,
    pub file: OnDisk,
    /// What the tree has for it.
    pub item: Item,
    /// The id of its bytes on disk, before any filter.
    pub raw: ObjectId,
}
