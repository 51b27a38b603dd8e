//! What an agent did: the part that its receipt holds, and the actions, which are evidence.
//! See docs/reference/agent-events.md.

use super::anomaly::Anomaly;
use super::default::is_default;
use super::digest::Digest;
use super::edit::Edit;
use super::timestamp::Timestamp;
use crate::model::repo_path::RepoPath;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    pub status: SessionStatus,
    /// How many actions the evidence lists.
    pub actions: usize,
    pub claims: Vec<JudgedClaim>,
    pub anomalies: Vec<Anomaly>,
    /// The receipt of this session's previous turn.
    #[serde(skip_serializing_if = "is_default")]
    pub follows: Option<Digest>,
    #[serde(skip_serializing_if = "is_default")]
    pub rollback_of: Option<Digest>,
    /// The name of the linked worktree; none for the main one.
    #[serde(skip_serializing_if = "is_default")]
    pub worktree: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SessionStatus {
    Completed,
    Partial,
    Failed,
    RolledBack,
    #[default]
    #[serde(other)]
    Unknown,
}

/// A claim of the agent's last message, and what the gate found at that time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct JudgedClaim {
    pub kind: String,
    pub text: String,
    /// The name of a `Verdict`, or of one that a later release has.
    pub verdict: String,
    pub reasons: Vec<ClaimReason>,
    #[serde(skip_serializing_if = "is_default")]
    pub receipts: Vec<Digest>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ClaimReason {
    pub code: String,
    pub refutes: bool,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ActionType {
    #[serde(rename = "file:write")]
    FileWrite,
    #[serde(rename = "file:delete")]
    FileDelete,
    #[serde(rename = "shell:exec")]
    ShellExec,
    #[serde(rename = "api:call")]
    ApiCall,
    #[serde(rename = "db:write")]
    DbWrite,
    #[serde(rename = "email:send")]
    EmailSend,
    #[serde(rename = "deploy")]
    Deploy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ActionStatus {
    Success,
    Failed,
    /// It was announced, and its end was never reported: refused, interrupted or still running.
    Unfinished,
    /// It ended, and the agent did not say how.
    #[serde(other)]
    Unknown,
}

impl ActionStatus {
    pub fn is_failed_or_unfinished(self) -> bool {
        matches!(self, Self::Failed | Self::Unfinished)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Action {
    pub sequence: u64,
    pub r#type: ActionType,
    pub target: String,
    pub summary: String,
    pub status: ActionStatus,
    pub duration_ms: Option<u64>,
    pub at: Timestamp,
    /// Whether `edits` comes from fingerprints. If not, all that is known is the agent's word.
    pub measured: bool,
    /// Whether a rollback undoes all of it.
    pub reversible: bool,
    /// Another action ran at the same time and could have made the same edits.
    #[serde(default, skip_serializing_if = "is_default")]
    pub overlapped: bool,
    /// The files in the repository that it said it would write or delete.
    #[serde(default, skip_serializing_if = "is_default")]
    pub paths: Vec<RepoPath>,
    /// Those of its files that no fingerprint covers: ignored, in a submodule, or outside the
    /// repository. The last are named as the agent named them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unmeasured: Vec<String>,
    /// Those of `paths` that were measured and did not change.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unchanged: Vec<RepoPath>,
    #[serde(default)]
    pub edits: Vec<Edit>,
}

impl ActionType {
    pub fn is_file(self) -> bool {
        matches!(self, Self::FileWrite | Self::FileDelete)
    }
}

/// The name that a unit variant has in JSON.
pub fn json_name(variant: impl Serialize) -> String {
    match serde_json::to_value(variant) {
        Ok(Value::String(name)) => name,
        _ => String::new(),
    }
}
