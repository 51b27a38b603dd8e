//! The ids of git objects: trees, commits and blobs.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use std::borrow::Cow;
use std::fmt;

/// SHA-1 or SHA-256. In JSON it is its hex digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId(pub gix::ObjectId);

impl ObjectId {
    /// Only all of the digits, in lower case, as git prints them.
    pub fn parse(hex: &str) -> Option<Self> {
        if hex.bytes().any(|digit| digit.is_ascii_uppercase()) {
            return None;
        }
        gix::ObjectId::from_hex(hex.as_bytes()).ok().map(Self)
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        gix::ObjectId::try_from(bytes).ok().map(Self)
    }

    pub fn as_bytes(&self) -> &[u8] {
        self.0.as_bytes()
    }

    /// The first digits, for people.
    pub fn short(&self) -> String {
        self.0.to_hex_with_len(7).to_string()
    }

    pub fn is_empty_tree(&self) -> bool {
        self.0.is_empty_tree()
    }

    /// Whether it is all zeroes, which is how hooks are told of a ref that does not exist.
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for ObjectId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for ObjectId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        StatedId::deserialize(deserializer)?
            .0
            .ok_or_else(|| de::Error::custom("not the id of a git object"))
    }
}

/// An id as someone else's record states it. One that is absent or malformed names no object, and
/// does not make the rest of the record unreadable. It is then written as the empty string.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StatedId(Option<ObjectId>);

impl StatedId {
    pub fn get(self) -> Option<ObjectId> {
        self.0
    }

    pub fn short(&self) -> String {
        self.0.map(|id| id.short()).unwrap_or_default()
    }
}

impl From<ObjectId> for StatedId {
    fn from(id: ObjectId) -> Self {
        Self(Some(id))
    }
}

impl PartialEq<ObjectId> for StatedId {
    fn eq(&self, id: &ObjectId) -> bool {
        self.0 == Some(*id)
    }
}

impl PartialEq<StatedId> for ObjectId {
    fn eq(&self, stated: &StatedId) -> bool {
        stated == self
    }
}

impl fmt::Display for StatedId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Some(id) => id.fmt(f),
            None => Ok(()),
        }
    }
}

impl Serialize for StatedId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for StatedId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Text<'a>(#[serde(borrow)] Cow<'a, str>);
        let Text(text) = Text::deserialize(deserializer)?;
        Ok(Self(ObjectId::parse(&text)))
    }
}

/// Reads a field that may be null as a `StatedId` is read: a malformed id counts as none.
pub fn stated_or_null<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<ObjectId>, D::Error> {
    Ok(Option::<StatedId>::deserialize(deserializer)?.and_then(StatedId::get))
}
