//! The blob that `git add` would make of a file.

use super::hash_cache::HashCache;
use crate::model::error::{During, Result};
use crate::model::ids::ObjectId;
use crate::sys::git::{BString, Conversion, Hashed, IndexEntry, ObjectFormat, PathRules, Repo};
use crate::sys::platform::{self, FileKind, OnDisk};
use rayon::prelude::*;
use std::io::{self, ErrorKind};
use std::path::Path;

pub struct Candidate<'a> {
    pub path: BString,
    pub file: OnDisk,
    pub entry: Option<&'a IndexEntry<'a>>,
}

/// For each candidate, its id and the id of its raw bytes; none for a file that has just gone.
pub fn blob_ids(
    repo: &Repo,
    rules: &mut PathRules,
    candidates: &[Candidate],
) -> Result<Vec<Option<(ObjectId, ObjectId)>>> {
    if candidates.is_empty() {
        return Ok(Vec::new());
    }
    let (root, format) = (repo.root()?, repo.format());
    let mut cache = HashCache::open(repo);
    let hash = |candidate: &Candidate| match cache.get(&candidate.file) {
        Some(hashed) => Ok(Some(hashed)),
        None => {
            let path = root.join(platform::path_from(&candidate.path));
            hash_file(format, &path, candidate.file.kind)
                .during(format_args!("read {}", path.display()))
        }
    };
    let raw: Vec<Option<Hashed>> = candidates.par_iter().map(hash).collect::<Result<_>>()?;

    let mut ids = Vec::with_capacity(candidates.len());
    let mut converted = Vec::new();
    for (position, (candidate, hashed)) in candidates.iter().zip(raw).enumerate() {
        ids.push(hashed.map(|hashed| (hashed.id, hashed.id)));
        let Some(hashed) = hashed else { continue };
        cache.put(&candidate.file, hashed);
        if candidate.file.kind == FileKind::Symlink
            || candidate
                .entry
                .is_some_and(|entry| entry.item.id == hashed.id)
        {
            continue;
        }
        match rules.conversion(candidate.path.as_ref())? {
            Conversion::None => {}
            Conversion::LineEndings if !hashed.has_carriage_return => {}
            _ => converted.push(position),
        }
    }
    cache.save();

    if !converted.is_empty() {
        let with_index_item = |position: &usize| {
            (
                candidates[*position].path.as_ref(),
                candidates[*position].entry.map(|entry| entry.item),
            )
        };
        let cleaned = repo.clean(&converted.iter().map(with_index_item).collect::<Vec<_>>())?;
        for position in converted {
            ids[position] = cleaned
                .get(&candidates[position].path)
                .copied()
                .zip(ids[position].map(|(_, raw)| raw));
        }
    }
    Ok(ids)
}

pub fn hash_file(format: ObjectFormat, path: &Path, kind: FileKind) -> io::Result<Option<Hashed>> {
    let attempt = || {
        if kind == FileKind::Symlink {
            let target = path.read_link()?.into_os_string().into_encoded_bytes();
            return format.hash_blob(target.len() as u64, target.as_slice());
        }
        let file = platform::open_regular(path)?;
        format.hash_blob(file.metadata()?.len(), file)
    };
    let growing = |outcome: &io::Result<Hashed>| {
        outcome
            .as_ref()
            .is_err_and(|cause| cause.kind() == ErrorKind::Interrupted)
    };
    let settled = std::iter::repeat_with(attempt)
        .take(4)
        .find(|outcome| !growing(outcome));
    // A log that something keeps appending to is taken as it was when it was opened.
    let prefix = || {
        let file = platform::open_regular(path)?;
        let size = file.metadata()?.len();
        format.hash_blob(size, io::Read::take(file, size))
    };
    match settled.unwrap_or_else(prefix) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}
