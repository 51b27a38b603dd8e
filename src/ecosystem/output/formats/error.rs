//! Why a report file cannot be used, and the limits that it must stay within.

use crate::model::text;
use std::io;

const MIB: usize = 1024 * 1024;
const KNOWN_FORMATS: &str = "JUnit, TRX, NUnit, xUnit.net or CTRF";

pub(super) const MAX_DEPTH: usize = 256;
/// For one tag or one stretch of text in XML, and for a whole JSON file.
pub(super) const MAX_PIECE_BYTES: usize = 256 * MIB;

#[derive(Debug, thiserror::Error)]
pub enum ReportError {
    #[error("it could not be read: {0}")]
    Unreadable(io::Error),
    #[error("its encoding, {0}, is not supported; write it as UTF-8")]
    Encoding(String),
    #[error("it is empty or holds no XML or JSON")]
    Empty,
    #[error("it is {0}, not {KNOWN_FORMATS}")]
    OtherFormat(&'static str),
    #[error("it starts with <{0}>, and is not {KNOWN_FORMATS}")]
    UnknownRoot(String),
    #[error("it is not well-formed XML near byte {offset}: {cause}")]
    Malformed { offset: u64, cause: String },
    #[error("it is not CTRF, the only JSON that is read: {0}")]
    NotCtrf(String),
    #[error("it ends before its last element does; the runner may have been stopped")]
    Truncated,
    #[error("its elements are nested more than {MAX_DEPTH} deep")]
    TooDeep,
    #[error("one of its elements holds more than {} MiB of text", MAX_PIECE_BYTES / MIB)]
    TooLarge,
    #[error("it holds more than {} MiB of JSON; leave out screenshots and logs", MAX_PIECE_BYTES / MIB)]
    TooMuchJson,
}

impl ReportError {
    /// `offset` is how far the parser had read.
    pub(super) fn from_xml(error: quick_xml::Error, offset: u64) -> Self {
        match error {
            quick_xml::Error::Io(error) => match error.kind() {
                io::ErrorKind::FileTooLarge => Self::TooLarge,
                kind => Self::Unreadable(io::Error::new(kind, error)),
            },
            other => Self::Malformed {
                offset,
                cause: other.to_string(),
            },
        }
    }

    pub(super) fn from_json(error: serde_json::Error) -> Self {
        /// The parser's message can quote a value of any length.
        const MAX_SHOWN_CHARS: usize = 200;

        match error.io_error_kind() {
            Some(io::ErrorKind::FileTooLarge) => Self::TooMuchJson,
            Some(_) => Self::Unreadable(error.into()),
            None if error.is_eof() => Self::Truncated,
            None => Self::NotCtrf(text::clip(&error.to_string(), MAX_SHOWN_CHARS)),
        }
    }
}
