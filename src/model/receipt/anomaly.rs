//! Something in an agent's turn that the person should hear about.

use crate::model::repo_path::RepoPath;
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Anomaly {
    pub code: AnomalyCode,
    pub path: RepoPath,
    /// The sequence number of the action that caused it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub action: Option<u64>,
}

impl Anomaly {
    pub fn describe(&self) -> String {
        let path = &self.path;
        let who = match self.action {
            Some(sequence) => format!("action {sequence}"),
            None => "something".to_owned(),
        };
        match self.code {
            AnomalyCode::SensitivePath => format!("{who} touched {path}"),
            AnomalyCode::NoByteChange => {
                format!("{who} reported success, and no byte of {path} changed")
            }
            AnomalyCode::UnaccountedChange => {
                format!("{path} changed, and no action accounts for it")
            }
            AnomalyCode::Unknown(_) => path.to_string(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum AnomalyCode {
    SensitivePath,
    NoByteChange,
    UnaccountedChange,
    /// A code of a later release, which is shown as it was written.
    Unknown(String),
}

impl AnomalyCode {
    fn name(&self) -> &str {
        match self {
            Self::SensitivePath => "sensitive-path",
            Self::NoByteChange => "no-byte-change",
            Self::UnaccountedChange => "unaccounted-change",
            Self::Unknown(name) => name,
        }
    }
}

impl Default for AnomalyCode {
    fn default() -> Self {
        Self::Unknown(String::new())
    }
}

impl From<String> for AnomalyCode {
    fn from(name: String) -> Self {
        [
            Self::SensitivePath,
            Self::NoByteChange,
            Self::UnaccountedChange,
        ]
        .into_iter()
        .find(|code| code.name() == name)
        .unwrap_or(Self::Unknown(name))
    }
}

impl From<AnomalyCode> for String {
    fn from(code: AnomalyCode) -> Self {
        code.name().to_owned()
    }
}

impl fmt::Display for AnomalyCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
