//! The hash function that a repository names its objects with.

use crate::model::ids::ObjectId;
use std::io::{self, Read};

const MAX_BUFFER_BYTES: u64 = 128 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectFormat {
    Sha1,
    Sha256,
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

        let mut buffer = vec![0; size.saturating_add(1).min(MAX_BUFFER_BYTES) as usize];
        let mut seen = 0;
        let mut has_carriage_return = false;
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
