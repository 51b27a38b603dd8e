//! The blob that `git add` would make of a file.

use super::hash_cache::HashCache;
use crate::model::error::{During, Result};
use crate::model::ids::ObjectId;
use crate::sys::git::{BString, Conversion, Hashed, IndexEntry, ObjectFormat, PathRules, Repo};
use crate::sys::platform::{self, FileKind, OnDisk};
use rayon::prelude::*;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

/// How often a file that changes while it is read is read again.
const MAX_ATTEMPTS: usize = 4;

/// A file that has to be hashed.
pub struct Candidate<'a> {
    pub path: BString,
    pub file: OnDisk,
    pub entry: Option<&'a IndexEntry<'a>>,
}

#[derive(Clone, Copy)]
pub struct BlobIds {
    /// Of what git would store, after its filters.
    pub stored: ObjectId,
    /// Of the bytes on disk.
    pub raw: ObjectId,
}

/// The ids of each candidate; none for a file that has just gone.
pub fn blob_ids(
    repo: &Repo,
    rules: &mut PathRules,
    candidates: &[Candidate],
) -> Result<Vec<Option<BlobIds>>> {
    if candidates.is_empty() {
        return Ok(Vec::new());
    }

    let mut ids = Vec::with_capacity(candidates.len());
    let mut converted = Vec::new();
    for (candidate, hashed) in candidates.iter().zip(hash_raw_bytes(repo, candidates)?) {
        if let Some(hashed) = hashed
            && may_be_converted(rules, candidate, hashed)?
        {
            converted.push(ids.len());
        }
        ids.push(hashed.map(|hashed| BlobIds {
            stored: hashed.id,
            raw: hashed.id,
        }));
    }
    if converted.is_empty() {
        return Ok(ids);
    }

    let files: Vec<_> = converted
        .iter()
        .map(|position| &candidates[*position])
        .map(|candidate| {
            (
                candidate.path.as_ref(),
                candidate.entry.map(|entry| entry.item),
            )
        })
        .collect();
    let stored_ids = repo.convert_files(&files)?;
    for position in converted {
        ids[position] = match (ids[position], stored_ids.get(&candidates[position].path)) {
            (Some(unconverted), Some(&stored)) => Some(BlobIds {
                stored,
                ..unconverted
            }),
            _ => None,
        };
    }
    Ok(ids)
}

/// Reads, on all cores, the files that the cache does not have.
fn hash_raw_bytes(repo: &Repo, candidates: &[Candidate]) -> Result<Vec<Option<Hashed>>> {
    let root = repo.root()?;
    let format = repo.format();
    let mut cache = HashCache::open(repo);
    let hash = |candidate: &Candidate| {
        if let Some(hashed) = cache.get(&candidate.file) {
            return Ok(Some(hashed));
        }
        let path = root.join(platform::path_from(&candidate.path));
        hash_file(format, &path, candidate.file.kind)
            .during(format_args!("read {}", path.display()))
    };
    let hashes: Vec<Option<Hashed>> = candidates.par_iter().map(hash).collect::<Result<_>>()?;

    for (candidate, hashed) in candidates.iter().zip(&hashes) {
        if let Some(hashed) = hashed {
            cache.put(&candidate.file, *hashed);
        }
    }
    cache.save();
    Ok(hashes)
}

fn may_be_converted(rules: &mut PathRules, candidate: &Candidate, hashed: Hashed) -> Result<bool> {
    let is_as_indexed = candidate
        .entry
        .is_some_and(|entry| entry.item.id == hashed.id);
    if is_as_indexed || candidate.file.kind == FileKind::Symlink {
        return Ok(false);
    }

    Ok(match rules.conversion(candidate.path.as_ref())? {
        Conversion::None => false,
        Conversion::LineEndings => hashed.has_carriage_return,
        Conversion::Any => true,
    })
}

/// Nothing if there is no such file.
pub fn hash_file(format: ObjectFormat, path: &Path, kind: FileKind) -> io::Result<Option<Hashed>> {
    let outcome = if kind == FileKind::Symlink {
        hash_symlink(format, path)
    } else {
        hash_regular_file(format, path)
    };
    match outcome {
        Ok(hashed) => Ok(Some(hashed)),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(cause),
    }
}

fn hash_symlink(format: ObjectFormat, path: &Path) -> io::Result<Hashed> {
    let target = path.read_link()?.into_os_string().into_encoded_bytes();
    format.hash_blob(target.len() as u64, target.as_slice())
}

fn hash_regular_file(format: ObjectFormat, path: &Path) -> io::Result<Hashed> {
    for _ in 0..MAX_ATTEMPTS {
        let file = platform::open_regular(path)?;
        match format.hash_blob(file.metadata()?.len(), file) {
            Err(cause) if cause.kind() == ErrorKind::Interrupted => continue,
            outcome => return outcome,
        }
    }

    // A log that something keeps appending to is taken as it was when it was opened.
    let file = platform::open_regular(path)?;
    let size = file.metadata()?.len();
    format.hash_blob(size, file.take(size))
}
