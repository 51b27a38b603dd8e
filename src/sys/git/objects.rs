//! Reads and writes objects: the repository's own, and the snapshots kept beside it.

use super::Repo;
use super::error::failed;
use crate::model::error::{During, Error, ErrorCode, Result};
use crate::model::ids::ObjectId;
use gix::objs::{Find as _, FindHeader as _, Kind, Write as _};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectFormat {
    Sha1,
    Sha256,
}

/// Where an object is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Repository,
    Snapshots,
}

/// The id that a file's bytes have as a blob, with no filter applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hashed {
    pub id: ObjectId,
    pub has_carriage_return: bool,
}

impl ObjectFormat {
    pub fn name(self) -> &'static str {
        match self {
            Self::Sha1 => "sha1",
            Self::Sha256 => "sha256",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        [Self::Sha1, Self::Sha256]
            .into_iter()
            .find(|format| format.name() == name)
    }

    pub(super) fn kind(self) -> gix::hash::Kind {
        match self {
            Self::Sha1 => gix::hash::Kind::Sha1,
            Self::Sha256 => gix::hash::Kind::Sha256,
        }
    }

    pub fn empty_tree(self) -> ObjectId {
        ObjectId(gix::ObjectId::empty_tree(self.kind()))
    }

    /// `hex` as an id of this format.
    pub fn parse(self, hex: &str) -> Option<ObjectId> {
        ObjectId::parse(hex).filter(|id| self.admits(*id))
    }

    /// A receipt may come from a repository of the other format.
    pub fn admits(self, id: ObjectId) -> bool {
        id.0.kind() == self.kind()
    }

    /// Hashes a file that should have `size` bytes.
    pub fn hash_blob(self, size: u64, mut content: impl Read) -> io::Result<Hashed> {
        let mut hasher = gix::hash::hasher(self.kind());
        hasher.update(format!("blob {size}\0").as_bytes());
        let mut buffer = vec![0; size.saturating_add(1).min(1 << 17) as usize];
        let (mut seen, mut has_carriage_return) = (0, false);
        while let length @ 1.. = content.read(&mut buffer)? {
            hasher.update(&buffer[..length]);
            has_carriage_return = has_carriage_return || buffer[..length].contains(&b'\r');
            seen += length as u64;
            if seen > size {
                break;
            }
        }
        if seen != size {
            return Err(io::Error::new(
                io::ErrorKind::Interrupted,
                "it keeps changing while it is read",
            ));
        }
        Ok(Hashed {
            id: ObjectId(hasher.try_finalize().map_err(io::Error::other)?),
            has_carriage_return,
        })
    }
}

impl From<ObjectId> for ObjectFormat {
    fn from(id: ObjectId) -> Self {
        if id.0.kind() == gix::hash::Kind::Sha1 {
            Self::Sha1
        } else {
            Self::Sha256
        }
    }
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
        let stored = || {
            self.gix()
                .objects
                .try_header(&id.0)
                .ok()
                .flatten()
                .map(|header| header.size)
        };
        let pushed = || {
            self.quarantine
                .as_ref()?
                .lock()
                .try_header(&id.0)
                .ok()
                .flatten()
                .map(|header| header.size)
        };
        let snapshot = || {
            self.snapshots
                .try_header(&id.0)
                .ok()
                .flatten()
                .map(|(size, _)| size)
        };
        stored()
            .or_else(pushed)
            .or_else(snapshot)
            .or_else(|| self.fetch_promised(id).then(stored).flatten())
    }

    pub(super) fn read(&self, id: ObjectId, kind: Kind) -> Result<Vec<u8>> {
        self.find(id)
            .filter(|(found, _)| *found == kind)
            .map(|(_, bytes)| bytes)
            .ok_or_else(|| {
                let hint =
                    "fetch the commits that it belongs to, or check the repository with `git fsck`";
                Error::new(
                    ErrorCode::EvidenceMissing,
                    format!("the {kind} {id} is not in this repository"),
                    hint,
                )
            })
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
        let kind_of = |found: gix::Result<Option<gix::objs::Data>>| {
            found.ok().flatten().map(|data| data.kind)
        };
        let kind = kind_of(self.gix().objects.try_find(&id.0, &mut bytes))
            .or_else(|| kind_of(self.quarantine.as_ref()?.lock().try_find(&id.0, &mut bytes)))
            .or_else(|| kind_of(self.snapshots.try_find(&id.0, &mut bytes)))
            .or_else(|| {
                self.fetch_promised(id)
                    .then(|| kind_of(self.gix().objects.try_find(&id.0, &mut bytes)))?
            })?;
        Some((kind, bytes))
    }

    /// Puts `items` in the order in which their objects are packed. Then a delta's base has just been read.
    pub fn sort_as_packed<T>(&self, items: &mut [T], id: impl Fn(&T) -> ObjectId) {
        let files = std::fs::read_dir(self.objects_dir().join("pack"))
            .into_iter()
            .flatten()
            .flatten();
        let indexes = files
            .map(|file| file.path())
            .filter(|path| path.extension().is_some_and(|it| it == "idx"));
        let packs: Vec<_> = indexes
            .filter_map(|path| gix::odb::pack::index::File::at(path, self.gix().object_hash()).ok())
            .collect();
        items.sort_by_cached_key(|item| {
            let mut packs = packs.iter().enumerate();
            packs.find_map(|(number, pack)| {
                Some((number, pack.pack_offset_at_index(pack.lookup(id(item).0)?)))
            })
        });
    }

    pub fn is_partial(&self) -> bool {
        self.remotes()
            .iter()
            .any(|remote| self.flag(&format!("remote.{remote}.promisor")) == Some(true))
    }

    /// In a partial clone, has git download a missing object; gix cannot.
    fn fetch_promised(&self, id: ObjectId) -> bool {
        self.is_partial() && self.git("cat-file -s").arg(id.to_string()).run().is_ok()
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
        let git = self.git_with_snapshots(
            "-c core.bigFileThreshold=1m -c core.packedGitLimit=32m -c core.packedGitWindowSize=8m cat-file blob",
        );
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
        match place {
            Place::Repository => self.gix().objects.write_buf(kind, bytes),
            Place::Snapshots => {
                std::fs::create_dir_all(self.snapshot_dir())
                    .during("make the folder for snapshots")?;
                self.snapshots.write_buf(kind, bytes)
            }
        }
        .map(ObjectId)
        .map_err(failed("write an object"))
    }

    /// Says whether it was there.
    pub fn remove_snapshot_object(&self, id: ObjectId) -> bool {
        std::fs::remove_file(self.snapshots.object_path(&id.0)).is_ok()
    }

    /// Marks a snapshot object as just used, so that it is evicted last. False if it is not there.
    pub fn refresh_snapshot_object(&self, id: ObjectId) -> bool {
        crate::sys::platform::touch(&self.snapshots.object_path(&id.0)).is_ok()
    }
}
