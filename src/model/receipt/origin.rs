//! Where a receipt was made, and by whom.

use super::digest::Digest;
use super::is_default;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Environment {
    pub host: String,
    pub machine: String,
    pub os: String,
    pub arch: String,
    #[serde(skip_serializing_if = "is_default")]
    pub tools: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "is_default")]
    pub lock_files: BTreeMap<String, Digest>,
    /// The required filters, such as git-crypt's, that had restored its files.
    #[serde(skip_serializing_if = "is_default")]
    pub filters: BTreeSet<String>,
    /// Under `history`, the digest of the tags, default branch and depth that it saw.
    #[serde(skip_serializing_if = "is_default")]
    pub history: Option<Digest>,
}

impl Environment {
    pub fn same_machine(&self, other: &Self) -> bool {
        self.host == other.host && self.machine == other.machine
    }

    /// As a check's `platforms` would name it.
    pub fn platform(&self) -> String {
        format!("{}-{}", self.os, self.arch)
    }

    /// The filters that `other` had and this did not.
    pub fn filters_lacking_from(&self, other: &Self) -> Vec<String> {
        other.filters.difference(&self.filters).cloned().collect()
    }

    pub fn has_other_history_than(&self, other: &Self) -> bool {
        let both = self.history.zip(other.history);
        both.is_some_and(|(ours, theirs)| ours != theirs)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Actor {
    #[serde(skip_serializing_if = "is_default")]
    pub agent: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub session: Option<String>,
    /// The id of the subagent that acted, within the session.
    #[serde(skip_serializing_if = "is_default")]
    pub subagent: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub trigger: Option<String>,
}

impl Actor {
    /// Whether both are the main agent, or the same subagent, of one session.
    pub fn is_same_agent(&self, other: &Self) -> bool {
        self.session == other.session && self.subagent == other.subagent
    }
}
