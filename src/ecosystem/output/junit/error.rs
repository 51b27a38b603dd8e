//! Why a JUnit file cannot be used, and the limits that it must stay within.

use std::io;

const MIB: usize = 1024 * 1024;

pub(super) const MAX_DEPTH: usize = 256;
/// For one tag or one stretch of text. The file as a whole can be of any size.
pub(super) const MAX_PIECE_BYTES: usize = 256 * MIB;

#[derive(Debug, thiserror::Error)]
pub enum JunitError {
    #[error("it could not be read: {0}")]
    Unreadable(io::Error),
    #[error("its encoding, {0}, is not supported; write it as UTF-8")]
    Encoding(String),
    #[error("it is empty or holds no XML")]
    Empty,
    #[error("it is not JUnit XML: it starts with <{0}>, not <testsuites> or <testsuite>")]
    OtherFormat(String),
    #[error("it is not well-formed XML near byte {offset}: {cause}")]
    Malformed { offset: u64, cause: String },
    #[error("it ends before its last element does; the runner may have been stopped")]
    Truncated,
    #[error("its elements are nested more than {MAX_DEPTH} deep")]
    TooDeep,
    #[error("one of its elements holds more than {} MiB of text", MAX_PIECE_BYTES / MIB)]
    TooLarge,
}

impl JunitError {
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
}
