//! What Claude Code and Codex send to a hook.

use crate::error::{Error, ErrorCode, Result};
use crate::receipt::{Actor, Timestamp};
use crate::text;
use serde::Deserialize;
use std::path::PathBuf;

#[derive(Debug, Deserialize)]
pub struct Input {
    pub hook_event_name: String,
    pub session_id: Option<String>,
    pub cwd: Option<PathBuf>,
    pub transcript_path: Option<PathBuf>,
    /// The agent is answering a stop that some hook sent back.
    pub stop_hook_active: Option<bool>,
    /// The transcript is never read in its place: it can lag, and hold an earlier message.
    pub last_assistant_message: Option<String>,
    /// From `--agent`.
    #[serde(skip)]
    pub agent: Option<String>,
}

impl Input {
    pub fn parse(bytes: &[u8], agent: Option<String>) -> Result<Self> {
        let input: Self =
            serde_json::from_str(String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}')).map_err(|cause| {
                Error::new(
                    ErrorCode::BadInput,
                    format!("the input is not a hook event: {}", text::clip(&cause.to_string(), 200)),
                    "send one JSON object with `hook_event_name`; to check a plain message, use `git receipt claims`",
                )
            })?;
        Ok(Self { agent, ..input })
    }

    pub fn actor(&self) -> Actor {
        let session = self.session_id.as_deref().map(|id| text::clip(id, 200));
        Actor { agent: self.agent.clone(), session, trigger: Some("hook".to_owned()) }
    }

    /// When the session began, if its transcript's file tells.
    pub fn started(&self) -> Option<Timestamp> {
        let metadata = self.transcript_path.as_ref()?.metadata().ok().filter(|metadata| metadata.is_file())?;
        Some(Timestamp(metadata.created().ok()?.into()))
    }
}
