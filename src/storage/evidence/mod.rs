//! Logs, reports and snapshots: by digest, compressed, under a size cap, and private unless shared.

mod bundle;
mod history;
mod integrity;

pub use history::History;

pub use bundle::{
    ACTIONS, Bundle, CHANGES, LISTS, LOG, MAX_PART_BYTES, Manifest, Outcomes, SESSION, SNAPSHOT,
    TESTS,
};

use crate::model::error::{During, Result};
use crate::model::ids::StatedId;
use crate::model::receipt::{Digest, Receipt};
use crate::sys::git::Repo;
use crate::sys::{files, platform};
use std::io::Read;
use std::path::PathBuf;

const DEFAULT_LIMIT: u64 = 1 << 30;
/// What even a tiny file takes on disk.
const BLOCK: u64 = 4096;

pub struct Evidence<'r> {
    repo: &'r Repo,
    folder: PathBuf,
}

impl<'r> Evidence<'r> {
    pub fn of(repo: &'r Repo) -> Self {
        Self {
            repo,
            folder: repo.state_dir().join("evidence"),
        }
    }

    fn path(&self, digest: Digest) -> PathBuf {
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
            let path = self.path(Digest::of(bytes));
            // One that is there is read back, so that a damaged copy is mended.
            if platform::touch(&path).is_err() || self.get(Digest::of(bytes)).is_none() {
                let compressed = zstd::bulk::compress(bytes, 1).during("compress evidence")?;
                files::replace(&path, &compressed)?;
                written += (compressed.len() as u64).max(BLOCK);
            }
        }
        self.account(written)
    }

    /// Nothing if it is not here, or no longer matches its digest.
    fn get(&self, digest: Digest) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        let decoder = zstd::Decoder::new(std::fs::File::open(self.path(digest)).ok()?).ok()?;
        decoder.take(MAX_PART_BYTES).read_to_end(&mut bytes).ok()?;
        Some(bytes).filter(|bytes| Digest::of(bytes) == digest)
    }

    fn manifest(&self, receipt: &Receipt) -> Option<Manifest> {
        serde_json::from_slice(&self.get(receipt.evidence?)?).ok()
    }

    /// All of a receipt's evidence, or nothing.
    pub fn bundle(&self, receipt: &Receipt) -> Option<Bundle> {
        let parts = self
            .manifest(receipt)?
            .parts
            .into_iter()
            .map(|(name, digest)| Some((name, self.get(digest)?)));
        Some(Bundle {
            parts: parts.collect::<Option<_>>()?,
        })
    }

    /// Notes that `written` bytes were added, and evicts the least recently used once they pass the cap.
    pub fn account(&self, written: u64) -> Result<()> {
        if written == 0 {
            return Ok(());
        }
        let limit = self
            .repo
            .size_setting("receipt.evidenceLimit")?
            .unwrap_or(DEFAULT_LIMIT);
        let counter = self.repo.state_dir().join("cache/evidence-size");
        let counted = std::fs::read_to_string(&counter)
            .ok()
            .and_then(|text| text.trim().parse::<u64>().ok());
        let size = counted
            .map(|size| size.saturating_add(written))
            .filter(|size| *size <= limit)
            .unwrap_or_else(|| self.evict(limit));
        files::replace(&counter, size.to_string().as_bytes())
    }

    /// Gives the size that remains.
    fn evict(&self, limit: u64) -> u64 {
        let mut kept = Vec::new();
        files::walk(&self.folder, &mut |path, file| {
            kept.push((file.modified().ok(), file.len().max(BLOCK), path.to_owned()))
        });
        let mut size: u64 = kept.iter().map(|(_, length, _)| length).sum();
        // Going well under the cap keeps this walk rare.
        let goal = if size > limit { limit / 4 * 3 } else { size };
        kept.sort();
        for (_, length, path) in kept {
            if size > goal && std::fs::remove_file(path).is_ok() {
                size -= length;
            }
        }
        size
    }

    /// Removes a receipt's log, its reports and the uncommitted files of its snapshots. Gives how many files that was.
    pub fn purge(&self, receipt: &Receipt) -> usize {
        let parts = self
            .manifest(receipt)
            .into_iter()
            .flat_map(|manifest| manifest.parts.into_values());
        let removed = parts
            .chain(receipt.evidence)
            .filter(|digest| std::fs::remove_file(self.path(*digest)).is_ok());

        let base = self
            .repo
            .tree_of(receipt.revision)
            .unwrap_or(self.repo.format().empty_tree());
        let trees = [receipt.workspace_before, receipt.workspace_after]
            .into_iter()
            .filter_map(StatedId::get);
        let uncommitted = trees
            .flat_map(|tree| self.repo.diff(base, tree).unwrap_or_default())
            .filter_map(|change| change.after);
        removed.count()
            + uncommitted
                .filter(|item| self.repo.remove_snapshot_object(item.id))
                .count()
    }

    /// Removes everything, snapshots too. Gives how many files that was.
    pub fn purge_all(&self) -> Result<usize> {
        let mut removed = 0;
        files::walk(&self.folder, &mut |_, _| removed += 1);
        if self.folder.exists() {
            std::fs::remove_dir_all(&self.folder)
                .during(format_args!("remove {}", self.folder.display()))?;
        }
        Ok(removed)
    }
}
