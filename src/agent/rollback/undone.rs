//! What a rollback undoes.

use crate::model::receipt::Digest;
use std::fmt;

pub enum Undone {
    Receipt(Digest),
    /// The unsigned turn of this session. Only a dry run leaves it unsigned.
    OpenTurn(String),
    /// All turns of the session with this id. `last` is the newest receipt among them.
    Session {
        id: String,
        last: Option<Digest>,
    },
}

impl Undone {
    pub fn receipt(&self) -> Option<Digest> {
        match self {
            Self::Receipt(id) => Some(*id),
            Self::OpenTurn(_) => None,
            Self::Session { last, .. } => *last,
        }
    }

    pub fn is_session(&self) -> bool {
        matches!(self, Self::Session { .. })
    }

    /// What names it after `git receipt rollback`.
    pub fn argument(&self) -> String {
        match self {
            Self::Receipt(id) => id.short(),
            Self::OpenTurn(session) => format!("--open {}", shell_words::quote(session)),
            Self::Session { id, .. } => format!("--session {}", shell_words::quote(id)),
        }
    }
}

impl fmt::Display for Undone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Receipt(id) => write!(f, "receipt {}", id.short()),
            Self::OpenTurn(_) => f.write_str("the open turn"),
            Self::Session { id, .. } => write!(f, "session {id}"),
        }
    }
}
