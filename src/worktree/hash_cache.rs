//! Remembers the ids of files that the index cannot vouch for, so that a large one is read once.
//!
//! An entry is found only by a file's whole stat, change time included, which no program can set back.
//! It holds the id of the raw bytes, so no filter or attribute can make it stale. Safe to delete.

use crate::model::ids::ObjectId;
use crate::model::receipt::Digest;
use crate::sys::files;
use crate::sys::git::{Hashed, Repo};
use crate::sys::platform::OnDisk;
use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

type Key = [u8; 28];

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
    std::array::from_fn(|position| words[position / 4].to_le_bytes()[position % 4])
}

impl HashCache {
    pub fn open(repo: &Repo) -> Self {
        let path = repo.git_dir().join("receipts/cache/hashes");
        let bytes = std::fs::read(&path).unwrap_or_default();
        let records = bytes
            .split_last_chunk()
            .filter(|(records, sum)| Digest::of(records).0 == **sum)
            .map_or(&[][..], |(records, _)| records);
        let record = |bytes: &[u8]| {
            let (key, rest) = bytes.split_first_chunk()?;
            Some((
                *key,
                Hashed {
                    has_carriage_return: rest[0] != 0,
                    id: ObjectId::from_bytes(&rest[1..])?,
                },
            ))
        };
        let length = size_of::<Key>() + 1 + repo.format().empty_tree().as_bytes().len();
        let opened = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default();
        Self {
            path,
            opened,
            stored: records.chunks_exact(length).filter_map(record).collect(),
            used: HashMap::new(),
        }
    }

    pub fn get(&self, file: &OnDisk) -> Option<Hashed> {
        self.stored.get(&key(file)).copied()
    }

    /// Keeps `hashed`, unless the file could still change within the same tick of its file system's clock.
    pub fn put(&mut self, file: &OnDisk, hashed: Hashed) {
        let (seconds, nanos) = file.stat.changed;
        let tick = if nanos == 0 {
            Duration::from_secs(3)
        } else {
            Duration::from_millis(50)
        };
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
            bytes.extend(
                [
                    key,
                    &[u8::from(hashed.has_carriage_return)][..],
                    hashed.id.as_bytes(),
                ]
                .concat(),
            );
        }
        bytes.extend(Digest::of(&bytes).0);
        let _ = files::replace(&self.path, &bytes);
    }
}
