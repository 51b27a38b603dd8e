//! The file that lists the receipts of the store as it once was, sorted by id and by date.
//!
//! It has a header line with the number of entries and the notes trees that it lists, then the
//! entries by id, then the same entries by date.

use crate::model::error::OrLog;
use crate::model::ids::ObjectId;
use crate::model::receipt::{Digest, Signed};
use crate::sys::files;
use crate::sys::git::Repo;
use std::cmp::{Ordering, Reverse};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::PathBuf;

// Where each part of an entry is in its bytes.
const ID: Range<usize> = 0..32;
const FINISHED: Range<usize> = 32..40;
const NOTE: Range<usize> = 40..72;
const CHECKSUM: Range<usize> = 72..80;
const ENTRY_BYTES: usize = CHECKSUM.end;

/// The most entries that are given for one prefix of an id.
const MAX_MATCHES: u64 = 8;

/// Says in which note a receipt is. Entries sort newest first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct CatalogEntry {
    pub id: Digest,
    finished_millis: i64,
    pub note: ObjectId,
}

impl CatalogEntry {
    pub fn new(signed: &Signed, note: ObjectId) -> Self {
        let finished_at = signed.receipt.finished_at;
        Self {
            id: signed.id(),
            finished_millis: finished_at.map_or(i64::MIN, |at| at.unix_millis()),
            note,
        }
    }

    /// Equal for two entries of one receipt, and greater for an older receipt.
    pub fn age(&self) -> impl Ord + use<> {
        Reverse((self.finished_millis, self.id))
    }

    fn encode(&self) -> [u8; ENTRY_BYTES] {
        let note = self.note.as_bytes();
        let mut bytes = [0; ENTRY_BYTES];
        bytes[ID].copy_from_slice(&self.id.0);
        bytes[FINISHED].copy_from_slice(&self.finished_millis.to_le_bytes());
        bytes[NOTE][..note.len()].copy_from_slice(note);

        let checksum = Digest::of(&bytes[..CHECKSUM.start]);
        bytes[CHECKSUM].copy_from_slice(&checksum.0[..CHECKSUM.len()]);
        bytes
    }

    /// Nothing if the bytes are damaged.
    fn decode(bytes: &[u8; ENTRY_BYTES], note_length: usize) -> Option<Self> {
        let entry = Self {
            id: Digest(*bytes[ID].first_chunk()?),
            finished_millis: i64::from_le_bytes(*bytes[FINISHED].first_chunk()?),
            note: ObjectId::from_bytes(&bytes[NOTE][..note_length])?,
        };
        if entry.encode() == *bytes {
            Some(entry)
        } else {
            None
        }
    }
}

impl Ord for CatalogEntry {
    fn cmp(&self, other: &Self) -> Ordering {
        self.age()
            .cmp(&other.age())
            .then_with(|| self.note.cmp(&other.note))
    }
}

impl PartialOrd for CatalogEntry {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Each method that reads entries gives nothing if the file is damaged.
pub struct CatalogCache {
    file: File,
    header_bytes: u64,
    pub roots: Vec<ObjectId>,
    pub count: u64,
}

fn path(repo: &Repo) -> PathBuf {
    repo.state_dir().join("cache/catalog")
}

impl CatalogCache {
    pub fn open(repo: &Repo) -> Option<Self> {
        let file = File::open(path(repo)).or_log("open the catalog")?;
        let mut header = String::new();
        BufReader::new(&file)
            .read_line(&mut header)
            .or_log("read the catalog")?;

        let mut words = header.split_whitespace();
        let count: u64 = words.next()?.parse().ok()?;
        let roots: Vec<ObjectId> = words
            .map(|hex| repo.format().parse(hex))
            .collect::<Option<_>>()?;

        let header_bytes = header.len() as u64;
        let expected_length = count
            .checked_mul(2 * ENTRY_BYTES as u64)?
            .checked_add(header_bytes)?;
        let length = file.metadata().or_log("read the catalog")?.len();
        if length != expected_length || !repo.has(*roots.first()?) {
            return None;
        }
        Some(Self {
            file,
            header_bytes,
            roots,
            count,
        })
    }

    /// Leaves `entries` sorted newest first, with one for each receipt.
    pub fn write(repo: &Repo, roots: &[ObjectId], entries: &mut Vec<CatalogEntry>) {
        entries.sort_by_key(|entry| entry.id);
        entries.dedup_by_key(|entry| entry.id);

        let roots: Vec<String> = roots.iter().map(ObjectId::to_string).collect();
        let mut bytes = format!("{} {}\n", entries.len(), roots.join(" ")).into_bytes();
        bytes.extend(entries.iter().flat_map(CatalogEntry::encode));
        entries.sort_unstable();
        bytes.extend(entries.iter().flat_map(CatalogEntry::encode));

        // Reading must work in a repository that cannot be written.
        files::replace(&path(repo), &bytes).or_log("save the catalog");
    }

    pub fn all(&self) -> Option<Vec<CatalogEntry>> {
        self.entries(0, self.count)
    }

    pub fn newest(&self, skipped: u64, count: u64) -> Option<Vec<CatalogEntry>> {
        self.entries(self.count + skipped, count)
    }

    /// A few entries, from the first whose id does not sort before `prefix`.
    pub fn starting_at(&self, prefix: &str) -> Option<Vec<CatalogEntry>> {
        let mut low = 0;
        let mut high = self.count;
        while low < high {
            let middle = low.midpoint(high);
            if self.entries(middle, 1)?[0].id.hex().as_str() < prefix {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        self.entries(low, (self.count - low).min(MAX_MATCHES))
    }

    fn entries(&self, first: u64, count: u64) -> Option<Vec<CatalogEntry>> {
        let bytes = self.read_bytes(first, count).or_log("read the catalog")?;
        let note_length = self.roots[0].as_bytes().len();
        let (entries, _) = bytes.as_chunks();
        entries
            .iter()
            .map(|entry| CatalogEntry::decode(entry, note_length))
            .collect()
    }

    fn read_bytes(&self, first: u64, count: u64) -> io::Result<Vec<u8>> {
        let mut file = &self.file;
        let mut bytes = vec![0; count as usize * ENTRY_BYTES];
        file.seek(SeekFrom::Start(
            self.header_bytes + first * ENTRY_BYTES as u64,
        ))?;
        file.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}
