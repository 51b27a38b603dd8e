//! Reads and writes objects: the repository's own, and the snapshots kept beside it.

use super::Repo;
use super::error::failed;
use super::object_format::ObjectFormat;
use crate::model::error::{During, Error, ErrorCode, OrLog, Result};
use crate::model::ids::ObjectId;
use crate::sys::{files, platform, shared_access};
use gix::objs::{Find as _, FindHeader as _, Kind, Write as _};
use gix::odb::loose::Store as LooseStore;
use gix::odb::pack::index::File as PackIndex;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::{fs, mem};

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
                .ask_remote(self.git("cat-file -s").arg(id.to_string()))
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
        if place == Place::Repository {
            let id = self.hash(kind, bytes)?;
            if found(id, self.gix().objects.try_header(&id.0)).is_some() {
                return Ok(id);
            }
            // A power cut can leave an empty file there.
            files::remove_file(&self.loose_path(id, place));
            self.created.lock().push(id);
        }
        let store = self.loose_store(place)?;
        // `git gc` removes empty folders, and may take the one that was just made.
        let id = store
            .write_buf(kind, bytes)
            .or_else(|_| store.write_buf(kind, bytes));
        Ok(self.shared(ObjectId(id.map_err(failed("write an object"))?), place))
    }

    /// Writes a blob of `size` bytes in flat memory.
    pub fn write_blob_from(
        &self,
        content: &mut dyn Read,
        size: u64,
        place: Place,
    ) -> Result<ObjectId> {
        let mut content = content.take(size);
        let id = self
            .loose_store(place)?
            .write_stream(Kind::Blob, size, &mut content);
        let id = ObjectId(id.map_err(failed("write an object"))?);
        if content.limit() > 0 {
            // Its header has the wrong size, so git would take it for a damaged object.
            files::remove_file(&self.loose_path(id, place));
            return Err(io::Error::from(io::ErrorKind::UnexpectedEof)).during("copy a file");
        }
        Ok(self.shared(id, place))
    }

    pub fn copy_blob_to_snapshots(&self, id: ObjectId, size: u64) -> Result<ObjectId> {
        const LOADED_BYTES: u64 = 16 << 20;
        if size <= LOADED_BYTES {
            return self.write_blob(&self.blob(id)?, Place::Snapshots);
        }
        self.stream_blob(id, |content| {
            self.write_blob_from(content, size, Place::Snapshots)
        })
    }

    fn loose_store(&self, place: Place) -> Result<LooseStore> {
        if place == Place::Repository {
            return Ok(LooseStore::at(self.objects_dir(), self.gix().object_hash()));
        }
        self.create_snapshot_dir()?;
        Ok(self.snapshots.clone())
    }

    fn shared(&self, id: ObjectId, place: Place) -> ObjectId {
        shared_access::grant(&self.loose_path(id, place));
        id
    }

    /// Where the object is, unless it has been packed.
    pub fn loose_path(&self, id: ObjectId, place: Place) -> PathBuf {
        let folder = match place {
            Place::Repository => self.objects_dir(),
            Place::Snapshots => self.snapshot_dir().to_owned(),
        };
        let hex = id.to_string();
        folder.join(&hex[..2]).join(&hex[2..])
    }

    /// The objects that were added to the repository's own store since this was last asked.
    pub fn take_created(&self) -> Vec<ObjectId> {
        mem::take(&mut *self.created.lock())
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
