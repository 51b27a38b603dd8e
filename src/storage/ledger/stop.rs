//! What the agent gate decided about one stop.

use crate::model::ids::{ObjectId, stated_or_null};
use crate::model::receipt::{Actor, Digest};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Stop {
    pub actor: Actor,
    pub decision: Decision,
    #[serde(deserialize_with = "stated_or_null")]
    pub tree: Option<ObjectId>,
    /// The name of the linked worktree that has this tree; none for the main one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worktree: Option<String>,
    pub claims: Vec<ClaimNote>,
    /// The runs that the gate itself made for this stop.
    pub receipts: Vec<Digest>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    Block,
    /// A claim is refuted, and the bounces are used up.
    Release,
    #[default]
    #[serde(other)]
    Allow,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ClaimNote {
    pub kind: String,
    pub text: String,
    pub verdict: String,
    /// Reason codes.
    pub reasons: Vec<String>,
}
