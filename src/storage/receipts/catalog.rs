//! Finds receipts by id and by date without reading the whole store.
//!
//! A cache file lists the receipts of the store as it once was, sorted both ways, and what was added
//! since is read from the store itself. It only says where to look, no verdict uses it, and it is safe to delete.

use super::Store;
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::{Digest, Signed};
use crate::sys::files;
use std::cmp::Reverse;
use std::ops::ControlFlow;
use std::path::PathBuf;

/// The cache is written anew when more receipts than this are not in it.
const MAX_TAIL: usize = 32;
const RECORD: usize = 80;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Record {
    age: Reverse<(i64, Digest)>,
    note: ObjectId,
}

impl Record {
    fn id(&self) -> Digest {
        self.age.0.1
    }

    fn encode(&self) -> [u8; RECORD] {
        let mut bytes = [0; RECORD];
        bytes[..32].copy_from_slice(&self.id().0);
        bytes[32..40].copy_from_slice(&self.age.0.0.to_le_bytes());
        bytes[40..][..self.note.as_bytes().len()].copy_from_slice(self.note.as_bytes());
        let sum = Digest::of(&bytes[..72]);
        bytes[72..].copy_from_slice(&sum.0[..8]);
        bytes
    }

    fn decode(bytes: &[u8; RECORD], id_length: usize) -> Option<Self> {
        let id = Digest(*bytes.first_chunk()?);
        let record = Self {
            age: Reverse((i64::from_le_bytes(*bytes[32..].first_chunk()?), id)),
            note: ObjectId::from_bytes(&bytes[40..][..id_length])?,
        };
        (record.encode() == *bytes).then_some(record)
    }
}

/// A header line with the notes trees that it lists, the records by id, then the same by date.
struct CacheFile {
    file: std::fs::File,
    roots: Vec<ObjectId>,
    offset: u64,
    count: u64,
}

impl CacheFile {
    fn open(store: &Store) -> Option<Self> {
        let file = std::fs::File::open(path(store)).ok()?;
        let mut header = String::new();
        std::io::BufRead::read_line(&mut std::io::BufReader::new(&file), &mut header).ok()?;
        let mut words = header.split_whitespace();
        let (count, offset): (u64, u64) = (words.next()?.parse().ok()?, header.len() as u64);
        let roots: Vec<ObjectId> = words
            .map(|hex| store.repo.format().parse(hex))
            .collect::<Option<_>>()?;
        let whole = file.metadata().ok()?.len() == count.checked_mul(2 * RECORD as u64)? + offset;
        (whole && store.repo.has(*roots.first()?)).then_some(Self {
            file,
            roots,
            offset,
            count,
        })
    }

    /// Nothing if the file is damaged.
    fn records(&self, first: u64, count: u64) -> Option<Vec<Record>> {
        use std::io::{Read, Seek, SeekFrom};
        let mut bytes = vec![0; count as usize * RECORD];
        (&self.file)
            .seek(SeekFrom::Start(self.offset + first * RECORD as u64))
            .and_then(|_| (&self.file).read_exact(&mut bytes))
            .ok()?;
        bytes
            .as_chunks()
            .0
            .iter()
            .map(|record| Record::decode(record, self.roots[0].as_bytes().len()))
            .collect()
    }

    fn with_prefix(&self, prefix: &str) -> Option<Vec<Record>> {
        let (mut low, mut high) = (0, self.count);
        while low < high {
            let middle = low.midpoint(high);
            if self.records(middle, 1)?[0].id().hex().as_str() < prefix {
                low = middle + 1
            } else {
                high = middle
            }
        }
        self.records(low, (self.count - low).min(8))
    }
}

fn path(store: &Store) -> PathBuf {
    store.repo.state_dir().join("cache/catalog")
}

pub struct Catalog<'s> {
    store: &'s Store,
    cache: Option<CacheFile>,
    /// What the cache lacks; everything, if there is no cache.
    tail: Vec<Record>,
}

impl<'s> Catalog<'s> {
    pub fn open(store: &'s Store) -> Result<Self> {
        Self::over(store, CacheFile::open(store))
    }

    fn over(store: &'s Store, cache: Option<CacheFile>) -> Result<Self> {
        let listed = cache.as_ref().map_or(&[][..], |cache| &cache.roots);
        let mut tail = Vec::new();
        let mut base = listed.first().copied();
        for root in store.roots.iter().filter(|root| !listed.contains(root)) {
            store.changed(base, *root, &mut |note, signed| {
                let at = signed
                    .receipt
                    .finished_at
                    .map_or(i64::MIN, |at| at.unix_millis());
                tail.push(Record {
                    age: Reverse((at, signed.id())),
                    note,
                });
            })?;
            base = store.roots.first().copied();
        }
        if tail.len() <= MAX_TAIL {
            return Ok(Self { store, cache, tail });
        }
        match cache.map(|cache| cache.records(0, cache.count)) {
            Some(None) => return Self::over(store, None),
            listed => tail.extend(listed.flatten().unwrap_or_default()),
        }
        tail.sort_by_key(Record::id);
        tail.dedup_by_key(|record| record.id());
        let roots: Vec<String> = store.roots.iter().map(ObjectId::to_string).collect();
        let mut bytes = format!("{} {}\n", tail.len(), roots.join(" ")).into_bytes();
        bytes.extend(tail.iter().flat_map(Record::encode));
        tail.sort_unstable();
        bytes.extend(tail.iter().flat_map(Record::encode));
        // Reading must work in a repository that cannot be written.
        let _ = files::replace(&path(store), &bytes);
        Ok(Self {
            store,
            cache: None,
            tail,
        })
    }

    fn load(&self, record: &Record) -> Result<Option<Signed>> {
        Ok(self
            .store
            .filed_under(record.note)?
            .iter()
            .find(|signed| signed.id() == record.id())
            .cloned())
    }

    /// The receipt whose id is, or starts with, `name`.
    pub fn find(&self, name: &str) -> Result<Option<Signed>> {
        let Some(prefix) = Digest::typed_prefix(name) else {
            return Ok(None);
        };
        let Some(mut records) = self
            .cache
            .as_ref()
            .map_or(Some(Vec::new()), |cache| cache.with_prefix(&prefix))
        else {
            return Self::over(self.store, None)?.find(name);
        };
        records.extend(&self.tail);
        let start = u8::from_str_radix(&prefix[..2], 16).ok();
        records.retain(|record| {
            Some(record.id().0[0]) == start && record.id().hex().starts_with(&prefix)
        });
        let mut found: Vec<Signed> = records
            .iter()
            .filter_map(|record| self.load(record).transpose())
            .collect::<Result<_>>()?;
        found.sort_by_key(Signed::id);
        found.dedup_by_key(|signed| signed.id());
        if found.len() > 1 {
            let ids: Vec<String> = found.iter().map(|signed| signed.id().short()).collect();
            return Err(Error::new(
                ErrorCode::AmbiguousName,
                format!(
                    "`{name}` is the start of {}",
                    crate::model::text::list(&ids)
                ),
                "give more digits",
            ));
        }
        Ok(found.pop())
    }

    /// Visits every receipt, newest first, until `visit` breaks off.
    pub fn newest_first(
        &self,
        visit: &mut dyn FnMut(Signed) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let mut pending = std::collections::BTreeSet::from_iter(self.tail.iter().copied());
        let mut shown: Option<Record> = None;
        let (mut read, count) = (0, self.cache.as_ref().map_or(0, |cache| cache.count));
        // Records up to `horizon` are all in `pending` or were shown.
        let mut horizon = None;
        loop {
            if read < count
                && pending
                    .first()
                    .zip(horizon)
                    .is_none_or(|(next, horizon)| *next > horizon)
            {
                let batch = (count - read).min(read.max(64));
                match self
                    .cache
                    .as_ref()
                    .and_then(|cache| cache.records(count + read, batch))
                {
                    Some(records) => {
                        (read, horizon) = (read + batch, records.last().copied());
                        pending.extend(records);
                    }
                    None => {
                        read = count;
                        pending.extend(Self::over(self.store, None)?.tail);
                    }
                }
                continue;
            }
            let Some(record) = pending.pop_first() else {
                return Ok(());
            };
            if shown.is_none_or(|shown| record.age > shown.age)
                && let Some(signed) = self.load(&record)?
            {
                shown = Some(record);
                if visit(signed)?.is_break() {
                    return Ok(());
                }
            }
        }
    }
}
