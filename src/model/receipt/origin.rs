//! Where a receipt was made, and by whom.

use super::digest::Digest;
use super::is_default;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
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
}

impl Environment {
    pub fn same_machine(&self, other: &Self) -> bool {
        self.host == other.host && self.machine == other.machine
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Actor {
    #[serde(skip_serializing_if = "is_default")]
    pub agent: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub session: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub trigger: Option<String>,
}
