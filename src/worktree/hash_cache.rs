//! Remembers the ids of files that the index is not up to date for, so that a large one is read
//! once.
//!
//! An entry is found only by a file's whole stat, change time included, which no program can set
//! back.
//! It holds the id of the raw bytes, so no filter or attribute can make it stale. Safe to delete.

use crate::model::error::OrLog;
use crate::model::ids::ObjectId;
use crate::model::receipt::Digest;
use crate::sys::files;
use crate::sys::git::{Hashed, Repo};
use crate::sys::platform::OnDisk;
use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use std::{array, fs};

/// How long a file can go on changing without a change of its times, where those are whole seconds
/// and where they are finer.
const COARSE_TICK: Duration = Duration::from_secs(3);
const FINE_TICK: Duration = Duration::from_millis(50);

type Key = [u8; 28];

/// The file is a list of entries (a key, a byte for `has_carriage_return`, and an id), and then
/// their digest.
pub struct HashCache {
    path: PathBuf,
    opened: Duration,
    stored: HashMap<Key, Hashed>,
    used: HashMap<Key, Hashed>,
}

fn key(file: &OnDisk) -> Key {
    let stat = file.stat;
    let words = [
        stat.changed.0,
        stat.changed.1,
        stat.modified.0,
        stat.modified.1,
        stat.inode,
        stat.size,
        (file.size >> 32) as u32,
    ];
    array::from_fn(|position| words[position / 4].to_le_bytes()[position % 4])
}

fn decode_entry(bytes: &[u8]) -> Option<(Key, Hashed)> {
    let (key, rest) = bytes.split_first_chunk()?;
    let (flag, id) = rest.split_first()?;
    let hashed = Hashed {
        has_carriage_return: *flag != 0,
        id: ObjectId::from_bytes(id)?,
    };
    Some((*key, hashed))
}

impl HashCache {
    pub fn open(repo: &Repo) -> Self {
        let path = repo.git_dir().join("receipts/cache/hashes");
        let bytes = fs::read(&path)
            .or_log("read the cache of hashes")
            .unwrap_or_default();
        let entries = match bytes.split_last_chunk() {
            Some((entries, checksum)) if Digest::of(entries).0 == *checksum => entries,
            _ => &[],
        };

        let length = size_of::<Key>() + 1 + repo.format().empty_tree().as_bytes().len();
        Self {
            path,
            opened: SystemTime::now()
                .duration_since(UNIX_EPOCH)
                .unwrap_or_default(),
            stored: entries
                .chunks_exact(length)
                .filter_map(decode_entry)
                .collect(),
            used: HashMap::new(),
        }
    }

    pub fn get(&self, file: &OnDisk) -> Option<Hashed> {
        self.stored.get(&key(file)).copied()
    }

    /// Keeps `hashed`, unless the file could still change within the same tick of its file system's
    /// clock.
    pub fn put(&mut self, file: &OnDisk, hashed: Hashed) {
        let (seconds, nanos) = file.stat.changed;
        let tick = if nanos == 0 { COARSE_TICK } else { FINE_TICK };
        if Duration::new(seconds.into(), nanos) + tick < self.opened {
            self.used.insert(key(file), hashed);
        }
    }

    pub fn save(self) {
        if self.used.keys().all(|key| self.stored.contains_key(key)) {
            return;
        }

        let mut bytes = Vec::new();
        for (key, hashed) in &self.used {
            bytes.extend(key);
            bytes.push(u8::from(hashed.has_carriage_return));
            bytes.extend(hashed.id.as_bytes());
        }
        bytes.extend(Digest::of(&bytes).0);
        files::replace(&self.path, &bytes).or_log("save the cache of hashes");
    }
}
