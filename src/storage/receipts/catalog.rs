//! Finds receipts by id and by date without reading the whole store.
//!
//! A cache file lists the receipts of the store as it once was, and what was added since is read
//! from the store itself. The file only says where to look, no verdict uses it, and it is safe to
//! delete.

use super::catalog_cache::{CatalogCache, CatalogEntry};
use super::store::Store;
use super::unstored::note_names;
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::receipt::{Digest, Signed};
use crate::model::text;
use std::collections::BTreeSet;
use std::ops::ControlFlow;

/// The cache is written anew when more receipts than this are not in it.
const MAX_UNCACHED: usize = 32;
/// How many entries are read at first when listing by date. Later reads double that.
const FIRST_BATCH: u64 = 64;

pub struct Catalog<'s> {
    store: &'s Store,
    cache: Option<CatalogCache>,
    /// What the cache lacks; everything, if there is no cache.
    uncached: Vec<CatalogEntry>,
}

impl<'s> Catalog<'s> {
    pub fn open(store: &'s Store) -> Result<Self> {
        Self::with_cache(store, CatalogCache::open(&store.repo))
    }

    /// Reads the whole store, for when the cache is damaged.
    fn rebuild(store: &'s Store) -> Result<Self> {
        Self::with_cache(store, None)
    }

    fn with_cache(store: &'s Store, cache: Option<CatalogCache>) -> Result<Self> {
        let mut uncached = entries_since(store, cache.as_ref())?;
        if uncached.len() <= MAX_UNCACHED {
            return Ok(Self {
                store,
                cache,
                uncached,
            });
        }

        if let Some(cache) = cache {
            let Some(cached) = cache.all() else {
                return Self::rebuild(store);
            };
            uncached.extend(cached);
        }
        CatalogCache::write(&store.repo, &store.roots, &mut uncached);
        Ok(Self {
            store,
            cache: None,
            uncached,
        })
    }

    fn load(&self, entry: &CatalogEntry) -> Result<Option<Signed>> {
        let receipts = self.store.filed_under(entry.note)?;
        Ok(receipts
            .iter()
            .find(|signed| signed.id() == entry.id)
            .cloned())
    }

    /// The receipt whose id is, or starts with, `name`.
    pub fn find(&self, name: &str) -> Result<Option<Signed>> {
        let Some(prefix) = Digest::typed_prefix(name) else {
            return Ok(None);
        };
        let cached = match &self.cache {
            Some(cache) => cache.starting_at(&prefix),
            None => Some(Vec::new()),
        };
        let Some(cached) = cached else {
            return Self::rebuild(self.store)?.find(name);
        };

        // Comparing the first byte spares most ids from being written out as hex.
        let first_byte = u8::from_str_radix(&prefix[..2], 16).ok();
        let mut found = Vec::new();
        for entry in cached.iter().chain(&self.uncached) {
            if Some(entry.id.0[0]) == first_byte && entry.id.hex().starts_with(&prefix) {
                found.extend(self.load(entry)?);
            }
        }
        found.sort_by_key(Signed::id);
        found.dedup_by_key(|signed| signed.id());

        if found.len() > 1 {
            let ids: Vec<String> = found.iter().map(|signed| signed.id().short()).collect();
            return Err(Error::new(
                ErrorCode::AmbiguousName,
                format!("`{name}` is the start of {}", text::list(&ids)),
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
        let mut entries = EntriesByDate::new(self);
        let mut last_visited: Option<CatalogEntry> = None;
        while let Some(entry) = entries.pop_newest()? {
            // A receipt can be filed in several notes.
            if last_visited.is_some_and(|last| entry.age() <= last.age()) {
                continue;
            }
            if let Some(signed) = self.load(&entry)? {
                last_visited = Some(entry);
                if visit(signed)?.is_break() {
                    break;
                }
            }
        }
        Ok(())
    }
}

/// The entries of the notes that have changed since `cache` was written.
fn entries_since(store: &Store, cache: Option<&CatalogCache>) -> Result<Vec<CatalogEntry>> {
    let cached_roots = cache.map_or(&[][..], |cache| &cache.roots);
    let unstored = store.unstored.iter();
    let mut entries: Vec<CatalogEntry> = unstored
        .map(|signed| CatalogEntry::new(signed, note_names(&store.repo, signed, None)[0]))
        .collect();
    let mut base = cached_roots.first().copied();
    for root in store
        .roots
        .iter()
        .filter(|root| !cached_roots.contains(root))
    {
        store.changed(base, *root, &mut |note, signed| {
            entries.push(CatalogEntry::new(&signed, note));
        })?;
        base = store.roots.first().copied();
    }
    Ok(entries)
}

/// Merges the uncached entries with those of the cache, which is read only as far as it is needed.
struct EntriesByDate<'a> {
    store: &'a Store,
    cache: Option<&'a CatalogCache>,
    pending: BTreeSet<CatalogEntry>,
    /// How many entries have been read from the cache, and the oldest of them.
    read: u64,
    oldest_read: Option<CatalogEntry>,
}

impl<'a> EntriesByDate<'a> {
    fn new(catalog: &'a Catalog) -> Self {
        Self {
            store: catalog.store,
            cache: catalog.cache.as_ref(),
            pending: catalog.uncached.iter().copied().collect(),
            read: 0,
            oldest_read: None,
        }
    }

    fn pop_newest(&mut self) -> Result<Option<CatalogEntry>> {
        while let Some(cache) = self.cache
            && self.read < cache.count
            && self.cache_may_have_newer()
        {
            self.read_batch(cache)?;
        }
        Ok(self.pending.pop_first())
    }

    fn cache_may_have_newer(&self) -> bool {
        match (self.pending.first(), &self.oldest_read) {
            (Some(next), Some(oldest_read)) => next > oldest_read,
            _ => true,
        }
    }

    fn read_batch(&mut self, cache: &CatalogCache) -> Result<()> {
        let count = (cache.count - self.read).min(self.read.max(FIRST_BATCH));
        match cache.newest(self.read, count) {
            Some(entries) => {
                self.read += count;
                self.oldest_read = entries.last().copied();
                self.pending.extend(entries);
            }
            None => {
                self.cache = None;
                self.pending.extend(Catalog::rebuild(self.store)?.uncached);
            }
        }
        Ok(())
    }
}
