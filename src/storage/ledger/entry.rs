//! One line of the ledger: an entry, and the digest of its exact bytes.

use super::stop::Stop;
use crate::model::ids::{ObjectId, StatedId, stated_or_null};
use crate::model::receipt::{Action, Actor, Digest, Receipt, StoreLine, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    /// The digest of the entry before.
    pub previous: Option<Digest>,
    pub at: Timestamp,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub enum Event {
    Start(Start),
    Finish(Finish),
    /// A start that will have no receipt, such as a replay on a host that was down.
    Abandon {
        start: Digest,
        reason: String,
    },
    /// `audit --repair` ran. What it set aside is still reported, and no longer counted.
    Repair {
        restored: usize,
        set_aside: Vec<Digest>,
    },
    Stop(Stop),
    /// An agent begins a turn, on these files if they were looked at.
    Turn {
        actor: Actor,
        tree: Option<StatedId>,
    },
    /// Something that an agent did, in the turn that began with the entry `turn`.
    Action {
        turn: Digest,
        actor: Actor,
        action: Action,
    },
    /// From a later version.
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Start {
    /// Makes the entry's digest unique, so that a receipt that names it answers this start only.
    pub nonce: String,
    pub check: Option<String>,
    pub command: Vec<String>,
    pub task: Option<String>,
    pub actor: Actor,
    #[serde(deserialize_with = "stated_or_null")]
    pub revision: Option<ObjectId>,
    pub tree: StatedId,
    pub replay_of: Option<Digest>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finish {
    pub start: Option<Digest>,
    /// Signed elsewhere, so no part of this clone's chain of `previous`.
    #[serde(default)]
    pub received: bool,
    /// HEAD afterwards: a command that only commits leaves the tree as it was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[serde(deserialize_with = "stated_or_null")]
    pub head: Option<ObjectId>,
    #[serde(flatten)]
    pub line: StoreLine,
}

impl Start {
    pub fn of(draft: &Receipt) -> Self {
        Self {
            nonce: format!("{:032x}", fastrand::u128(..)),
            check: draft.check.clone(),
            command: draft
                .definition
                .iter()
                .flat_map(|definition| definition.command.clone())
                .collect(),
            task: draft.task.clone(),
            actor: draft.actor.clone(),
            revision: draft.revision,
            tree: draft.workspace_before,
            replay_of: draft.replay_of,
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Envelope<'a> {
    digest: Digest,
    #[serde(borrow)]
    entry: &'a RawValue,
}

#[derive(Deserialize)]
struct Link {
    previous: Option<Digest>,
    at: Timestamp,
}

impl Entry {
    /// The line, with its line break, and the entry's digest.
    pub(super) fn encode(&self) -> serde_json::Result<(Vec<u8>, Digest)> {
        let entry = serde_json::value::to_raw_value(self)?;
        let digest = Digest::of(entry.get());
        let mut line = serde_json::to_vec(&Envelope {
            digest,
            entry: &entry,
        })?;
        line.push(b'\n');
        Ok((line, digest))
    }

    /// Nothing if the line is torn or was altered.
    pub(super) fn decode(line: &[u8]) -> Option<(Digest, Self)> {
        let Envelope { digest, entry } = serde_json::from_slice(line).ok()?;
        let text = entry.get();
        if Digest::of(text) != digest {
            return None;
        }
        if let Ok(entry) = serde_json::from_str(text) {
            return Some((digest, entry));
        }

        // A later version may give an event another shape. It is still a link of the chain.
        let Link { previous, at } = serde_json::from_str(text).ok()?;
        Some((
            digest,
            Self {
                previous,
                at,
                event: Event::Unknown,
            },
        ))
    }
}
