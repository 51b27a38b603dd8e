//! The folder that holds evidence: each part in a file that is named by its digest, and all of them
//! under a size cap.

use super::bundle::{Bundle, MAX_PART_BYTES, Manifest};
use crate::model::error::{During, OrLog, Result};
use crate::model::receipt::{Digest, Receipt};
use crate::sys::git::Repo;
use crate::sys::{files, platform};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

const DEFAULT_LIMIT: u64 = 1 << 30;
/// What even a tiny file takes on disk.
const BLOCK_BYTES: u64 = 4096;
const COMPRESSION_LEVEL: i32 = 1;

pub struct Evidence<'r> {
    pub(super) repo: &'r Repo,
    pub(super) folder: PathBuf,
}

/// Sorts the least recently used first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct KeptFile {
    last_used: Option<SystemTime>,
    size: u64,
    path: PathBuf,
}

impl<'r> Evidence<'r> {
    pub fn of(repo: &'r Repo) -> Self {
        Self {
            repo,
            folder: repo.state_dir().join("evidence"),
        }
    }

    pub(super) fn path(&self, digest: Digest) -> PathBuf {
        let hex = digest.hex();
        self.folder
            .join(&hex[..2])
            .join(format!("{}.zst", &hex[2..]))
    }

    /// The manifest goes last, so that it never names a part that a crash left out.
    pub fn put(&self, bundle: &Bundle) -> Result<()> {
        let manifest = bundle.manifest().encode();
        let mut written = 0;
        for bytes in bundle.parts.values().chain([&manifest]) {
            let digest = Digest::of(bytes);
            let path = self.path(digest);
            // A part that is already there is read back, so that a damaged copy is replaced.
            if platform::touch(&path).is_ok() && self.get(digest).is_some() {
                continue;
            }

            let compressed =
                zstd::bulk::compress(bytes, COMPRESSION_LEVEL).during("compress evidence")?;
            files::replace(&path, &compressed)?;
            written += (compressed.len() as u64).max(BLOCK_BYTES);
        }
        self.account(written)
    }

    /// Nothing if it is not here, or no longer matches its digest.
    fn get(&self, digest: Digest) -> Option<Vec<u8>> {
        let path = self.path(digest);
        let bytes = decompress(&path).or_log(format_args!("read {}", path.display()))?;
        if Digest::of(&bytes) != digest {
            log::debug!("{} does not match its digest", path.display());
            return None;
        }
        Some(bytes)
    }

    fn manifest(&self, digest: Digest) -> Option<Manifest> {
        serde_json::from_slice(&self.get(digest)?).or_log("read a manifest of evidence")
    }

    /// All of a receipt's evidence, or nothing.
    pub fn bundle(&self, receipt: &Receipt) -> Option<Bundle> {
        let mut bundle = Bundle::default();
        for (name, digest) in self.manifest(receipt.evidence?)?.parts {
            bundle.parts.insert(name, self.get(digest)?);
        }
        Some(bundle)
    }

    /// The parts that a manifest names, if it can be read, and then the manifest itself.
    pub fn digests_under(&self, manifest: Digest) -> Vec<Digest> {
        let parts = self.manifest(manifest).unwrap_or_default().parts;
        parts.into_values().chain([manifest]).collect()
    }

    /// Notes that `written` bytes were added, and evicts the least recently used once they pass the
    /// cap.
    pub fn account(&self, written: u64) -> Result<()> {
        if written == 0 {
            return Ok(());
        }

        let limit = self
            .repo
            .size_setting("receipt.evidenceLimit")?
            .unwrap_or(DEFAULT_LIMIT);
        let counter = self.repo.state_dir().join("cache/evidence-size");
        let size = match read_counter(&counter).map(|size| size.saturating_add(written)) {
            Some(size) if size <= limit => size,
            _ => self.evict(limit),
        };
        files::replace(&counter, size.to_string().as_bytes())
    }

    /// Gives the size that remains.
    fn evict(&self, limit: u64) -> u64 {
        let mut kept = Vec::new();
        files::walk(&self.folder, &mut |path, file| {
            kept.push(KeptFile {
                last_used: file.modified().ok(),
                size: file.len().max(BLOCK_BYTES),
                path: path.to_owned(),
            });
        });
        let mut size: u64 = kept.iter().map(|file| file.size).sum();
        if size <= limit {
            return size;
        }

        // Going well under the cap keeps this walk rare.
        let goal = limit / 4 * 3;
        kept.sort();
        for file in kept {
            if size > goal && files::remove_file(&file.path) {
                size -= file.size;
            }
        }
        size
    }
}

fn decompress(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    zstd::Decoder::new(File::open(path)?)?
        .take(MAX_PART_BYTES)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn read_counter(path: &Path) -> Option<u64> {
    let text = fs::read_to_string(path).or_log("read the size of the evidence")?;
    text.trim().parse().ok()
}
