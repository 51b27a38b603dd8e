//! What git tells a hook about a push.

use crate::model::ids::ObjectId;
use std::fmt;

/// One line of a hook's input. An absent id means that the ref is being created or deleted.
#[derive(Clone, Debug)]
pub struct RefUpdate {
    pub name: String,
    pub old: Option<ObjectId>,
    pub new: Option<ObjectId>,
}

/// A ref that holds code, by its short name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PushedRef {
    Branch(String),
    Tag(String),
    /// A change that is sent for review to Gerrit's `refs/for/`, by its full name.
    Review(String),
}

/// Where a client's push goes.
pub struct Destination {
    /// A remote's name, or the address that the user typed.
    pub remote: String,
    /// Git calls the hook once for each address of the remote. A hook manager may not pass it on.
    pub url: Option<String>,
}

impl RefUpdate {
    /// The ref and its new value, unless this is a deletion or the ref holds no code.
    pub fn pushed(&self) -> Option<(PushedRef, ObjectId)> {
        let pushed = if let Some(branch) = self.name.strip_prefix("refs/heads/") {
            PushedRef::Branch(branch.to_owned())
        } else if let Some(tag) = self.name.strip_prefix("refs/tags/") {
            PushedRef::Tag(tag.to_owned())
        } else if self.name.starts_with("refs/for/") {
            PushedRef::Review(self.name.clone())
        } else {
            return None;
        };
        Some((pushed, self.new?))
    }
}

impl fmt::Display for PushedRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Branch(name) | Self::Review(name) => f.write_str(name),
            Self::Tag(name) => write!(f, "tag {name}"),
        }
    }
}
