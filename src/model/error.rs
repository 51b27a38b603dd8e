//! Why the tool could not do its job: a code for scripts, the cause, and the next step.

use serde::Serialize;
use std::fmt::Display;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ErrorCode {
    Usage,
    NotARepository,
    BadConfig,
    BadKey,
    BadInput,
    UnknownCheck,
    UnknownRevision,
    UnknownReceipt,
    AmbiguousName,
    EvidenceMissing,
    SyncFailed,
    GitFailed,
    Io,
}

#[derive(Clone, Debug, Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub code: ErrorCode,
    pub message: String,
    pub hint: String,
}

impl Error {
    pub fn new(code: ErrorCode, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            hint: hint.into(),
        }
    }

    pub fn usage(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ErrorCode::Usage, message, hint)
    }
}

/// Names what was being done when a file operation failed.
pub trait During<T> {
    fn during(self, action: impl Display) -> Result<T>;
}

impl<T> During<T> for std::io::Result<T> {
    fn during(self, action: impl Display) -> Result<T> {
        use std::io::ErrorKind::{PermissionDenied, QuotaExceeded, StorageFull};
        self.map_err(|cause| {
            let hint = match cause.kind() {
                StorageFull | QuotaExceeded => "free some disk space and try again",
                PermissionDenied => "check the owner and the permissions of that path",
                _ => "mend that and try again",
            };
            Error::new(ErrorCode::Io, format!("could not {action}: {cause}"), hint)
        })
    }
}

/// For a failure that the caller can do without, and that someone who is debugging wants to see.
pub trait OrLog<T> {
    /// Like `ok()`, but it writes the error to the debug log. A file that does not exist is not logged.
    fn or_log(self, action: impl Display) -> Option<T>;
}

impl<T, E: std::error::Error + 'static> OrLog<T> for Result<T, E> {
    fn or_log(self, action: impl Display) -> Option<T> {
        if let Err(cause) = &self {
            let io_error = (cause as &dyn std::error::Error).downcast_ref::<std::io::Error>();
            if io_error.is_none_or(|cause| cause.kind() != std::io::ErrorKind::NotFound) {
                log::debug!("could not {action}: {cause}");
            }
        }
        self.ok()
    }
}
