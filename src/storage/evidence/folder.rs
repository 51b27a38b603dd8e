//! The folder that holds evidence: each part in a file that is named by its digest.

use super::bundle::{Bundle, MAX_OWN_PART_BYTES, Manifest};
use crate::model::error::{During, OrLog, Result};
use crate::model::receipt::{Digest, Receipt};
use crate::sys::git::Repo;
use crate::sys::{files, platform};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// What even a tiny file takes on disk.
pub(super) const BLOCK_BYTES: u64 = 4096;
const COMPRESSION_LEVEL: i32 = 1;

pub struct Evidence<'r> {
    pub(super) repo: &'r Repo,
    pub(super) folder: PathBuf,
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
            if bytes.len() as u64 > MAX_OWN_PART_BYTES {
                return Err(io::Error::from(io::ErrorKind::FileTooLarge)).during("keep evidence");
            }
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
}

fn decompress(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    zstd::Decoder::new(File::open(path)?)?
        .take(MAX_OWN_PART_BYTES)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}
