//! Keeps and recovers the bytes that files had on disk, where git stores other ones.

use super::content::hash_file;
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::receipt::{Bytes, Digest, FileState};
use crate::model::text;
use crate::sys::files;
use crate::sys::git::{BStr, ByteSlice, Conversion, IndexEntry, Mode, PathRules, Place, Repo};
use crate::sys::platform::{self, FileKind, OnDisk};
use std::collections::{BTreeMap, HashSet};
use std::hash::BuildHasher;
use std::io::Read;
use std::path::Path;

/// The files that the index vouches for and that differ from their blobs.
pub type ConvertedFiles = BTreeMap<String, Bytes>;

/// Copies raw bytes among the snapshots, up to `receipt.snapshotLimit` in all.
pub struct Keeper<'r> {
    repo: &'r Repo,
    limit: u64,
    pub written: u64,
}

impl<'r> Keeper<'r> {
    pub fn new(repo: &'r Repo) -> Result<Self> {
        Ok(Self {
            repo,
            limit: super::snapshot::limit(repo)?,
            written: 0,
        })
    }

    /// How many more bytes it will copy.
    pub fn room(&self) -> u64 {
        self.limit.saturating_sub(self.written)
    }

    /// Says whether the blob `raw`, which the file at `path` should be, can be had later.
    pub fn keep(&mut self, path: &Path, raw: ObjectId) -> bool {
        if self.repo.refresh_snapshot_object(raw) || self.repo.has(raw) {
            return true;
        }
        let room = self.room();
        let link = path
            .read_link()
            .ok()
            .map(|target| target.into_os_string().into_encoded_bytes());
        let content = link.or_else(|| {
            let (file, mut bytes) = (platform::open_regular(path).ok()?, Vec::new());
            (file.metadata().ok()?.len() <= room)
                .then(|| file.take(room).read_to_end(&mut bytes).ok())??;
            Some(bytes)
        });
        content.is_some_and(|bytes| self.write(&bytes).is_ok_and(|id| id == raw))
    }

    fn write(&mut self, bytes: &[u8]) -> Result<ObjectId> {
        self.written += bytes.len() as u64;
        self.repo.write_blob(bytes, Place::Snapshots)
    }

    /// For a file of `size` bytes that hashes to `raw` and is stored as `stored`.
    pub fn converted(&mut self, path: &Path, size: u64, raw: ObjectId, stored: ObjectId) -> Bytes {
        lfs_content(self.repo, stored, size).unwrap_or_else(|| {
            self.keep(path, raw);
            Bytes::Blob(raw.to_string())
        })
    }

    /// The blob that holds the census of `entries`. Each entry is examined once, for as long as its stat lasts.
    pub fn census(
        &mut self,
        entries: &[IndexEntry],
        rules: impl FnOnce() -> Result<PathRules<'r>>,
    ) -> Result<ObjectId> {
        let repo = self.repo;
        let is_file =
            |entry: &&IndexEntry| matches!(entry.item.mode, Mode::File | Mode::Executable);
        let vouched = || {
            entries
                .iter()
                .filter(is_file)
                .filter(|entry| entry.stat.is_some())
        };
        let hasher = foldhash::quality::FixedState::default();
        let keys: Vec<[u8; 8]> = vouched()
            .map(|entry| {
                hasher
                    .hash_one((entry.path, entry.item.id, entry.stat))
                    .to_le_bytes()
            })
            .collect();

        let cache = repo.git_dir().join("receipts/cache/census");
        let cached = std::fs::read(&cache).unwrap_or_default();
        let (id, examined) = cached.split_once_str("\n").unwrap_or_default();
        let id = repo
            .format()
            .parse(&id.to_str_lossy())
            .filter(|id| repo.refresh_snapshot_object(*id));
        if let Some(id) = id.filter(|_| examined == keys.as_flattened()) {
            return Ok(id);
        }
        let earlier = id.and_then(|id| read_converted_files(repo, id));
        let examined: HashSet<&[u8; 8]> = examined.as_chunks().0.iter().collect();
        let (mut rules, mut census) = (rules()?, ConvertedFiles::new());
        for (entry, key) in vouched().zip(&keys) {
            let name = text::path_name(entry.path);
            let bytes = match earlier.as_ref().filter(|_| examined.contains(key)) {
                Some(earlier) => earlier.get(&name).cloned(),
                None => self.examine(entry, rules.conversion(entry.path)?)?,
            };
            census.extend(bytes.map(|bytes| (name, bytes)));
        }
        let id = self.write(&serde_json::to_vec(&census).unwrap_or_default())?;
        let _ = files::replace(
            &cache,
            &[format!("{id}\n").as_bytes(), keys.as_flattened()].concat(),
        );
        Ok(id)
    }

    /// Nothing if the file is its blob.
    fn examine(&mut self, entry: &IndexEntry, conversion: Conversion) -> Result<Option<Bytes>> {
        let (repo, stored) = (self.repo, entry.item.id);
        // Converting line endings only ever takes bytes out.
        if conversion == Conversion::None
            || conversion == Conversion::LineEndings && has_blob_size(repo, entry)
        {
            return Ok(None);
        }
        let path = repo.path_of(entry.path)?;
        let untouched = || {
            OnDisk::at(&path)
                .ok()
                .flatten()
                .filter(|file| Some(file.stat) == entry.stat)
        };
        let Some(file) = untouched() else {
            return Ok(Some(Bytes::Unknown));
        };
        if let Some(bytes) = lfs_content(repo, stored, file.size) {
            return Ok(Some(bytes));
        }
        let hashed = hash_file(repo.format(), &path, file.kind)
            .ok()
            .flatten()
            .filter(|_| untouched().is_some());
        let Some(raw) = hashed.map(|hashed| hashed.id) else {
            return Ok(Some(Bytes::Unknown));
        };
        if raw != stored && with_crlf(repo, stored).is_none_or(|(id, _)| id != raw) {
            self.keep(&path, raw);
        }
        Ok((raw != stored).then(|| Bytes::Blob(raw.to_string())))
    }
}

pub fn read_converted_files(repo: &Repo, id: ObjectId) -> Option<ConvertedFiles> {
    serde_json::from_slice(&repo.blob(id).ok()?).ok()
}

fn has_blob_size(repo: &Repo, entry: &IndexEntry) -> bool {
    repo.size_of(entry.item.id).map(|size| size as u32) == entry.stat.map(|stat| stat.size)
}

/// The bytes of a file that was checked out under a conversion which no longer applies; nothing if it is its blob.
/// Git goes on trusting such a file, and only the size in the index tells.
pub fn left_converted(repo: &Repo, entry: &IndexEntry) -> Option<Bytes> {
    let size = entry.stat.filter(|_| !has_blob_size(repo, entry))?.size;
    let crlf = with_crlf(repo, entry.item.id).filter(|(_, bytes)| bytes.len() as u32 == size);
    Some(crlf.map_or(Bytes::Unknown, |(id, _)| Bytes::Blob(id.to_string())))
}

/// If `stored` is a git-lfs pointer to content of this size.
fn lfs_content(repo: &Repo, stored: ObjectId, size: u64) -> Option<Bytes> {
    repo.size_of(stored)
        .filter(|length| (100..1024).contains(length) && *length != size)?;
    let pointer = String::from_utf8(repo.blob(stored).ok()?).ok()?;
    let field = |name: &str| pointer.lines().find_map(|line| line.strip_prefix(name));
    let is_plain = field("version https://git-lfs").is_some() && field("ext-").is_none();
    (is_plain && field("size ")?.parse() == Ok(size))
        .then(|| Digest::from_hex(field("oid sha256:")?).map(Bytes::Lfs))?
}

/// The blob with every line ending in CRLF, and the id of that.
fn with_crlf(repo: &Repo, stored: ObjectId) -> Option<(ObjectId, Vec<u8>)> {
    let bytes = repo
        .blob(stored)
        .ok()?
        .replace("\r\n", "\n")
        .replace("\n", "\r\n");
    Some((blob_id(repo, &bytes)?, bytes))
}

fn blob_id(repo: &Repo, bytes: &[u8]) -> Option<ObjectId> {
    repo.format()
        .hash_blob(bytes.len() as u64, bytes)
        .ok()
        .map(|hashed| hashed.id)
}

/// The bytes whose blob id is `raw`, proven by that id. `stored` is what git made of them.
pub fn recover(repo: &Repo, raw: &str, stored: &str) -> Option<Vec<u8>> {
    let raw = repo.format().parse(raw)?;
    let kept = repo
        .blob(raw)
        .ok()
        .filter(|bytes| blob_id(repo, bytes) == Some(raw));
    kept.or_else(|| {
        with_crlf(repo, repo.format().parse(stored)?)
            .filter(|(id, _)| *id == raw)
            .map(|(_, bytes)| bytes)
    })
}

/// A file or symlink as it is on disk, no filter applied.
pub fn state_on_disk(repo: &Repo, path: &BStr) -> Option<FileState> {
    let path = repo.path_of(path).ok()?;
    let file = OnDisk::at(&path).ok()??;
    let mode = match file.kind {
        FileKind::File { executable: true } => Mode::Executable,
        FileKind::File { executable: false } => Mode::File,
        FileKind::Symlink => Mode::Symlink,
        FileKind::Folder | FileKind::Other => return None,
    };
    let id = hash_file(repo.format(), &path, file.kind)
        .ok()??
        .id
        .to_string();
    let permissions = (mode != Mode::Symlink).then_some(file.permissions);
    Some(FileState {
        mode: mode.octal().to_owned(),
        permissions,
        bytes: Bytes::Blob(id.clone()),
        id,
    })
}
