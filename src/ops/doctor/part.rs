//! What `doctor` reports.

use crate::model::error::Result;
use serde::Serialize;

/// The state of one part of the set-up.
#[derive(Serialize)]
pub struct PartStatus {
    pub name: String,
    pub ok: bool,
    pub detail: String,
    pub cure: Option<String>,
}

impl PartStatus {
    /// `result` describes a part that works, or is the problem with its cure as the hint.
    pub fn of(name: impl Into<String>, result: Result<String>) -> Self {
        let name = name.into();
        match result {
            Ok(detail) => Self {
                name,
                ok: true,
                detail,
                cure: None,
            },
            Err(cause) => Self {
                name,
                ok: false,
                detail: cause.message,
                cure: Some(cause.hint),
            },
        }
    }
}
