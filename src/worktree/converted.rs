//! Lists the tracked files whose bytes on disk are not their blobs, because git converts them.

use super::content::hash_file;
use super::location::inspect;
use super::raw::{Copier, with_crlf};
use crate::model::error::{OrLog, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::{Bytes, Digest};
use crate::model::repo_path::RepoPath;
use crate::sys::files;
use crate::sys::git::{ByteSlice, Conversion, Index, IndexEntry, Mode, Repo};
use crate::sys::platform::OnDisk;
use foldhash::quality::FixedState;
use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::hash::BuildHasher;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// The sizes that a git-lfs pointer can have.
const LFS_POINTER_SIZES: Range<u64> = 100..1024;

/// Among the files for which the index is up to date, those that differ from their blobs.
pub type ConvertedFiles = BTreeMap<RepoPath, Bytes>;

/// A hash of an index entry's path, blob and stat.
type EntryKey = [u8; 8];

/// Stores the list among the snapshots, and gives its id. A file is examined again only when its
/// index entry has changed.
pub(super) fn write_list(repo: &Repo, index: &Index, copier: &mut Copier) -> Result<ObjectId> {
    let entries = index.entries();
    let files: Vec<&IndexEntry> = entries.iter().filter(|it| is_file_with_stat(it)).collect();
    let keys: Vec<EntryKey> = files.iter().map(|entry| key_of(entry)).collect();

    let cache = Cache::read(repo);
    let mut cached_list = ConvertedFiles::new();
    let mut examined: HashSet<&EntryKey> = HashSet::new();
    if let Some(cache) = &cache {
        if cache.keys == keys {
            return Ok(cache.list);
        }
        if let Some(list) = read_list(repo, cache.list) {
            cached_list = list;
            examined.extend(&cache.keys);
        }
    }

    let mut rules = repo.path_rules(index)?;
    let mut list = ConvertedFiles::new();
    for (entry, key) in files.into_iter().zip(&keys) {
        let path = RepoPath::new(entry.path);
        let bytes = if examined.contains(key) {
            cached_list.get(&path).cloned()
        } else {
            examine(repo, entry, rules.conversion(entry.path)?, copier)?
        };
        if let Some(bytes) = bytes {
            list.insert(path, bytes);
        }
    }

    let json = serde_json::to_vec(&list).expect("a map with string keys is valid JSON");
    let list = copier.write(&json)?;
    Cache { list, keys }.write(repo);
    Ok(list)
}

/// Nothing if the list has been evicted from the snapshots.
pub(super) fn read_list(repo: &Repo, id: ObjectId) -> Option<ConvertedFiles> {
    let json = repo.blob(id).or_log("read the list of converted files")?;
    serde_json::from_slice(&json).or_log("parse the list of converted files")
}

fn is_file_with_stat(entry: &IndexEntry) -> bool {
    matches!(entry.item.mode, Mode::File | Mode::Executable) && entry.stat.is_some()
}

fn key_of(entry: &IndexEntry) -> EntryKey {
    FixedState::default()
        .hash_one((entry.path, entry.item.id, entry.stat))
        .to_le_bytes()
}

/// The latest list, and the index entries that it covers. Its file has the id, a newline, and the
/// keys.
struct Cache {
    list: ObjectId,
    keys: Vec<EntryKey>,
}

impl Cache {
    fn path(repo: &Repo) -> PathBuf {
        repo.git_dir().join("receipts/cache/census")
    }

    /// Nothing if the list itself is no longer there.
    fn read(repo: &Repo) -> Option<Self> {
        let content = fs::read(Self::path(repo)).or_log("read the cache of converted files")?;
        let (list, keys) = content.split_once_str("\n")?;
        let list = repo.format().parse(&list.to_str_lossy())?;
        if !repo.refresh_snapshot_object(list) {
            return None;
        }

        let (keys, _) = keys.as_chunks();
        Some(Self {
            list,
            keys: keys.to_vec(),
        })
    }

    fn write(&self, repo: &Repo) {
        let content = [
            format!("{}\n", self.list).as_bytes(),
            self.keys.as_flattened(),
        ]
        .concat();
        files::replace(&Self::path(repo), &content).or_log("cache the list of converted files");
    }
}

/// The bytes of a file, of which it keeps a copy if need be. Nothing if the file is its blob.
fn examine(
    repo: &Repo,
    entry: &IndexEntry,
    conversion: Conversion,
    copier: &mut Copier,
) -> Result<Option<Bytes>> {
    // Converting line endings only ever takes bytes out, so a file of the same size is the same.
    if conversion == Conversion::None
        || (conversion == Conversion::LineEndings && has_blob_size(repo, entry))
    {
        return Ok(None);
    }

    let stored = entry.item.id;
    let location = repo.path_of(entry.path)?;
    let Some(file) = as_indexed(&location, entry) else {
        return Ok(Some(Bytes::Unknown));
    };
    if let Some(digest) = lfs_digest(repo, stored, file.size) {
        return Ok(Some(Bytes::Lfs(digest)));
    }

    let hashed = hash_file(repo.format(), &location, file.kind)
        .or_log(format_args!("hash {}", location.display()))
        .flatten();
    let raw = match hashed {
        Some(hashed) if as_indexed(&location, entry).is_some() => hashed.id,
        _ => return Ok(Some(Bytes::Unknown)),
    };
    if raw == stored {
        return Ok(None);
    }

    let follows_from_blob = with_crlf(repo, stored).is_some_and(|blob| blob.id == raw);
    if !follows_from_blob {
        copier.keep(&location, raw);
    }
    Ok(Some(Bytes::Blob(raw.into())))
}

/// The file at `location`, unless it has changed since `entry` was made.
fn as_indexed(location: &Path, entry: &IndexEntry) -> Option<OnDisk> {
    inspect(location).filter(|file| Some(file.stat) == entry.stat)
}

fn has_blob_size(repo: &Repo, entry: &IndexEntry) -> bool {
    // The index holds only the low 32 bits of a size.
    repo.size_of(entry.item.id).map(|size| size as u32) == entry.stat.map(|stat| stat.size)
}

/// The bytes of a file that was checked out under a conversion which no longer applies. Nothing if
/// the file is its blob. Git goes on trusting such a file, and only the size in the index tells.
pub(super) fn left_converted(repo: &Repo, entry: &IndexEntry) -> Option<Bytes> {
    let size = entry.stat?.size;
    if has_blob_size(repo, entry) {
        return None;
    }

    match with_crlf(repo, entry.item.id) {
        Some(blob) if blob.bytes.len() as u32 == size => Some(Bytes::Blob(blob.id.into())),
        _ => Some(Bytes::Unknown),
    }
}

/// The digest that `stored` points to, if it is a git-lfs pointer to content of this size.
pub(super) fn lfs_digest(repo: &Repo, stored: ObjectId, size: u64) -> Option<Digest> {
    let stored_size = repo.size_of(stored)?;
    if !LFS_POINTER_SIZES.contains(&stored_size) || stored_size == size {
        return None;
    }

    let pointer = repo
        .blob(stored)
        .or_log("read a possible git-lfs pointer")?;
    let pointer = String::from_utf8(pointer).ok()?;
    let field = |name: &str| pointer.lines().find_map(|line| line.strip_prefix(name));

    // With an extension, git-lfs stores other bytes than the file has.
    let is_plain = field("version https://git-lfs").is_some() && field("ext-").is_none();
    if !is_plain || field("size ")?.parse() != Ok(size) {
        return None;
    }
    Digest::from_hex(field("oid sha256:")?)
}
