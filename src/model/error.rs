//! Why the tool could not do its job: a code for scripts, the cause, and the next step.

use crate::model::failure_kind::FailureKind;
use serde::Serialize;
use std::fmt::Display;
use std::sync::Arc;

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
    PublishFailed,
    GitFailed,
    Io,
}

#[derive(Clone, Debug, Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub code: ErrorCode,
    pub message: String,
    pub hint: String,
    /// Set where a caller has to tell this failure from others of its code.
    #[serde(skip)]
    pub kind: Option<FailureKind>,
    /// The error of a library or of the system that led to this one.
    #[serde(skip)]
    #[source]
    pub source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    pub fn new(code: ErrorCode, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            hint: hint.into(),
            kind: None,
            source: None,
        }
    }

    pub fn usage(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ErrorCode::Usage, message, hint)
    }

    pub fn of_kind(self, kind: FailureKind) -> Self {
        Self {
            kind: Some(kind),
            ..self
        }
    }

    pub fn is(&self, kind: FailureKind) -> bool {
        self.kind == Some(kind)
    }

    pub fn caused_by(self, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self {
            source: Some(Arc::new(source)),
            ..self
        }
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
                _ => "fix that and try again",
            };
            Error::new(ErrorCode::Io, format!("could not {action}: {cause}"), hint).caused_by(cause)
        })
    }
}

/// For a failure that the caller can do without, and that someone who is debugging wants to see.
pub trait OrLog<T> {
    /// Like `ok()`, but it writes the error to the debug log. A file that does not exist is not
    /// logged.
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
