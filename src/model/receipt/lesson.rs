//! What a receipt of kind `lesson` holds besides its `claim`, which is what was learnt.

use super::Digest;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Its check is named here and not in the receipt's own `check`, so that no verdict ever looks at
/// it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Lesson {
    /// When it applies.
    pub trigger: Option<String>,
    pub scope: Scope,
    pub supported_by: Vec<Digest>,
    /// The check that revalidates it.
    pub check: Option<String>,
    /// In a recheck: the lesson that was rechecked, and the rechecks that were known already.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rechecks: Option<Digest>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub follows: Vec<Digest>,
    /// In a recheck: the check failed.
    #[serde(skip_serializing_if = "super::is_default")]
    pub refuted: bool,
}

/// What a lesson depends on, as it was then.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Scope {
    /// Files and folders, with their git object ids; null for one that is not there.
    pub paths: BTreeMap<String, Option<String>>,
    /// Commands, with the first line that each printed.
    pub tools: BTreeMap<String, String>,
}
