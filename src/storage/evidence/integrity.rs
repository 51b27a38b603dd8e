//! Finds evidence that no longer matches its digest. What was evicted or never shared is not
//! damage.

use super::bundle::MAX_OWN_PART_BYTES;
use super::folder::Evidence;
use crate::model::error::OrLog;
use crate::model::receipt::Digest;
use crate::sys::files;
use rayon::prelude::*;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};
use zstd::zstd_safe::{DCtx, ResetDirective};

/// Most parts are smaller than this, and are hashed in one go.
const SMALL_PART_BYTES: usize = 1 << 20;

/// A file `<two digits>/<more digits><suffix>`.
struct HexNamedFile {
    /// All of its digits.
    hex: String,
    path: PathBuf,
}

impl HexNamedFile {
    fn new(path: PathBuf, suffix: &str) -> Option<Self> {
        let start = path.parent()?.file_name()?.to_str()?;
        let rest = path.file_name()?.to_str()?.strip_suffix(suffix)?;
        Some(Self {
            hex: [start, rest].concat(),
            path,
        })
    }
}

fn hex_named_files(folder: &Path, suffix: &str) -> Vec<HexNamedFile> {
    let may_hold_them = |entry: &DirEntry| entry.depth() != 1 || entry.file_name().len() == 2;
    WalkDir::new(folder)
        .follow_links(true)
        .max_depth(2)
        .into_iter()
        .filter_entry(may_hold_them)
        .filter_map(files::readable)
        .filter(|entry| entry.depth() == 2)
        .filter_map(|entry| HexNamedFile::new(entry.into_path(), suffix))
        .collect()
}

/// Keeps its decompressor and its buffer from one part to the next.
struct PartChecker {
    context: DCtx<'static>,
    buffer: Vec<u8>,
}

impl PartChecker {
    fn new() -> Self {
        Self {
            context: DCtx::create(),
            buffer: Vec::new(),
        }
    }

    /// The digest that a file should have, if it has another.
    fn mismatch(&mut self, part: &HexNamedFile) -> Option<Digest> {
        let expected = Digest::from_hex(&part.hex)?;
        let file = File::open(&part.path).or_log("open evidence")?;
        if self.digest_of(file).is_ok_and(|found| found == expected) {
            None
        } else {
            Some(expected)
        }
    }

    fn digest_of(&mut self, file: File) -> io::Result<Digest> {
        self.context
            .reset(ResetDirective::SessionOnly)
            .expect("a session can always be reset");
        let mut part = zstd::Decoder::with_context(BufReader::new(file), &mut self.context);

        self.buffer.clear();
        let length = part
            .by_ref()
            .take(SMALL_PART_BYTES as u64)
            .read_to_end(&mut self.buffer)?;
        if length < SMALL_PART_BYTES {
            Ok(Digest::of(&self.buffer))
        } else {
            Digest::of_reader(self.buffer.as_slice().chain(part.take(MAX_OWN_PART_BYTES)))
        }
    }
}

impl Evidence<'_> {
    /// The logs, reports and manifests that are damaged, with their files.
    pub fn damaged_parts(&self) -> Vec<(Digest, PathBuf)> {
        let mut damaged: Vec<_> = hex_named_files(&self.folder, ".zst")
            .into_par_iter()
            .map_init(PartChecker::new, |checker, part| {
                Some((checker.mismatch(&part)?, part.path))
            })
            .flatten()
            .collect();
        damaged.sort();
        damaged
    }

    /// The files of the snapshots' objects that are damaged.
    pub fn damaged_snapshots(&self) -> Vec<PathBuf> {
        let mut damaged = Vec::new();
        for file in hex_named_files(self.repo.snapshot_dir(), "") {
            // Another process may have evicted it since it was listed.
            if let Some(id) = self.repo.format().parse(&file.hex)
                && !self.repo.snapshot_object_is_sound(id)
                && file.path.exists()
            {
                damaged.push(file.path);
            }
        }
        damaged
    }
}
