//! Packs the objects that our writes have made, every so often.
//!
//! Each write makes a whole new copy of a note, so the disk that a busy tree takes would grow with the
//! square of its receipts. In a pack, a copy takes little more than its new line. Nothing is removed:
//! only `git gc` can tell what is no longer needed.

use crate::model::error::{OrLog, Result};
use crate::model::ids::ObjectId;
use crate::sys::files;
use crate::sys::git::{Place, Repo};
use serde::{Deserialize, Serialize};
use std::mem;

/// Starting git takes a while, so it waits until there are this many objects, or this many bytes.
const MAX_OBJECTS: usize = 200;
const MAX_BYTES: u64 = 4 << 20;

#[derive(Default, Serialize, Deserialize)]
struct Unpacked {
    objects: Vec<ObjectId>,
    bytes: u64,
    /// The name of the pack that the ones before them went into.
    last_pack: Option<ObjectId>,
}

/// The caller holds the write lock.
pub fn pack_if_due(repo: &Repo) -> Result<()> {
    let created = repo.take_created();
    if created.is_empty() {
        return Ok(());
    }
    let path = repo.state_dir().join("cache/unpacked");
    let mut unpacked: Unpacked = files::read(&path)?
        .and_then(|json| serde_json::from_slice(&json).or_log("read the list of loose notes"))
        .unwrap_or_default();
    let loose_size = |id: &ObjectId| {
        Some(
            repo.loose_path(*id, Place::Repository)
                .metadata()
                .ok()?
                .len(),
        )
    };
    unpacked.bytes += created.iter().filter_map(loose_size).sum::<u64>();
    unpacked.objects.extend(created);

    if unpacked.objects.len() > MAX_OBJECTS || unpacked.bytes > MAX_BYTES {
        let Unpacked {
            mut objects,
            last_pack,
            ..
        } = mem::take(&mut unpacked);
        // `git gc` may have packed or pruned some.
        objects.retain(|id| loose_size(id).is_some());
        unpacked.last_pack = repo.pack_loose(objects, last_pack).or_log("pack the notes");
    }
    let json = serde_json::to_vec(&unpacked).or_log("encode the list of loose notes");
    files::replace(&path, &json.unwrap_or_default())
}
