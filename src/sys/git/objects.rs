//! Reads and writes objects: the repository's own, and the snapshots kept beside it.

use super::Repo;
use super::error::failed;
use super::object_format::ObjectFormat;
use crate::model::error::{During, Error, ErrorCode, OrLog, Result};
use crate::model::ids::ObjectId;
use crate::sys::{files, platform};
use gix::objs::{Find as _, FindHeader as _, Kind, Write as _};
use gix::odb::pack::index::File as PackIndex;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

/// These keep git's memory flat while it streams a large blob.
const STREAMING_SETTINGS: &str =
    "-c core.bigFileThreshold=1m -c core.packedGitLimit=32m -c core.packedGitWindowSize=8m";

/// Where an object is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Repository,
    Snapshots,
}

impl Repo {
    pub fn format(&self) -> ObjectFormat {
        ObjectId(self.gix().object_hash().null()).into()
    }

    pub fn objects_dir(&self) -> PathBuf {
        self.common_dir.join("objects")
    }

    pub fn snapshot_dir(&self) -> &Path {
        self.snapshots.path()
    }

    pub(super) fn create_snapshot_dir(&self) -> Result<()> {
        fs::create_dir_all(self.snapshot_dir()).during("make the folder for snapshots")
    }

    /// Whether the object is on disk, here or among the snapshots.
    pub fn has(&self, id: ObjectId) -> bool {
        self.format().admits(id) && (self.snapshots.contains(&id.0) || self.gix().has_object(id.0))
    }

    /// An object's size, without reading it.
    pub fn size_of(&self, id: ObjectId) -> Option<u64> {
        if !self.format().admits(id) {
            return None;
        }
        if let Some(tree) = self.unwritten.lock().get(&id) {
            return Some(tree.len() as u64);
        }

        if let Some(size) = self.size_on_disk(id) {
            return Some(size);
        }
        if self.fetch_promised(id) {
            self.size_on_disk(id)
        } else {
            None
        }
    }

    fn size_on_disk(&self, id: ObjectId) -> Option<u64> {
        if let Some(header) = found(id, self.gix().objects.try_header(&id.0)) {
            return Some(header.size);
        }
        if let Some(pushed) = &self.quarantine
            && let Some(header) = found(id, pushed.lock().try_header(&id.0))
        {
            return Some(header.size);
        }
        let (size, _) = found(id, self.snapshots.try_header(&id.0))?;
        Some(size)
    }

    pub(super) fn read(&self, id: ObjectId, kind: Kind) -> Result<Vec<u8>> {
        match self.find(id) {
            Some((found, bytes)) if found == kind => Ok(bytes),
            _ => Err(Error::new(
                ErrorCode::EvidenceMissing,
                format!("the {kind} {id} is not in this repository"),
                "fetch the commits that it belongs to, or check the repository with `git fsck`",
            )),
        }
    }

    pub(super) fn find(&self, id: ObjectId) -> Option<(Kind, Vec<u8>)> {
        if !self.format().admits(id) {
            return None;
        }
        if id.is_empty_tree() {
            return Some((Kind::Tree, Vec::new()));
        }
        if let Some(tree) = self.unwritten.lock().get(&id) {
            return Some((Kind::Tree, tree.clone()));
        }

        let mut bytes = Vec::new();
        let mut kind = self.read_from_disk(id, &mut bytes);
        if kind.is_none() && self.fetch_promised(id) {
            kind = self.read_from_disk(id, &mut bytes);
        }
        Some((kind?, bytes))
    }

    fn read_from_disk(&self, id: ObjectId, bytes: &mut Vec<u8>) -> Option<Kind> {
        if let Some(object) = found(id, self.gix().objects.try_find(&id.0, bytes)) {
            return Some(object.kind);
        }
        if let Some(pushed) = &self.quarantine
            && let Some(object) = found(id, pushed.lock().try_find(&id.0, bytes))
        {
            return Some(object.kind);
        }
        Some(found(id, self.snapshots.try_find(&id.0, bytes))?.kind)
    }

    /// Puts `items` in the order in which their objects are packed. Then a delta's base has just
    /// been read.
    pub fn sort_as_packed<T>(&self, items: &mut [T], id: impl Fn(&T) -> ObjectId) {
        let packs: Vec<_> = files::entries(&self.objects_dir().join("pack"))
            .map(|file| file.path())
            .filter(|path| path.extension().is_some_and(|it| it == "idx"))
            .filter_map(|path| {
                PackIndex::at(path, self.gix().object_hash()).or_log("open the index of a pack")
            })
            .collect();

        items.sort_by_cached_key(|item| {
            let mut packs = packs.iter().enumerate();
            packs.find_map(|(number, pack)| {
                Some((number, pack.pack_offset_at_index(pack.lookup(id(item).0)?)))
            })
        });
    }

    /// In a partial clone, has git download a missing object; gix cannot.
    fn fetch_promised(&self, id: ObjectId) -> bool {
        self.is_partial()
            && self
                .git("cat-file -s")
                .arg(id.to_string())
                .run()
                .or_log("download an object")
                .is_some()
    }

    pub fn blob(&self, id: ObjectId) -> Result<Vec<u8>> {
        self.read(id, Kind::Blob)
    }

    /// Reads a blob of any size in flat memory.
    pub fn stream_blob<T>(
        &self,
        id: ObjectId,
        consume: impl FnOnce(&mut dyn Read) -> Result<T>,
    ) -> Result<T> {
        let git = self.git_with_snapshots(&format!("{STREAMING_SETTINGS} cat-file blob"));
        git.arg(id.to_string()).streaming(consume)
    }

    pub fn write_blob(&self, bytes: &[u8], place: Place) -> Result<ObjectId> {
        self.write(Kind::Blob, bytes, place)
    }

    pub(super) fn hash(&self, kind: Kind, bytes: &[u8]) -> Result<ObjectId> {
        gix::objs::compute_hash(self.gix().object_hash(), kind, bytes)
            .map(ObjectId)
            .map_err(failed("hash an object"))
    }

    pub(super) fn write(&self, kind: Kind, bytes: &[u8], place: Place) -> Result<ObjectId> {
        let written = match place {
            Place::Repository => self.gix().objects.write_buf(kind, bytes),
            Place::Snapshots => {
                self.create_snapshot_dir()?;
                self.snapshots.write_buf(kind, bytes)
            }
        };
        written.map(ObjectId).map_err(failed("write an object"))
    }

    /// Says whether it was there.
    pub fn remove_snapshot_object(&self, id: ObjectId) -> bool {
        files::remove_file(&self.snapshots.object_path(&id.0))
    }

    /// Marks a snapshot object as just used, so that it is evicted last. False if it is not there.
    pub fn refresh_snapshot_object(&self, id: ObjectId) -> bool {
        platform::touch(&self.snapshots.object_path(&id.0)).is_ok()
    }
}

/// An object that cannot be read counts as absent, so that the next place is tried.
fn found<T>(id: ObjectId, lookup: gix::Result<Option<T>>) -> Option<T> {
    lookup
        .or_log(format_args!("read the object {id}"))
        .flatten()
}
