//! The error for a key that cannot be used.

use crate::model::error::{Error, ErrorCode};
use std::fmt::Display;
use std::path::Path;

pub const CHOOSE_ANOTHER: &str =
    "restore it, or point git config receipt.key or GIT_RECEIPT_KEY at a minisign or SSH key";

pub fn bad_key(path: &Path, cause: impl Display, hint: &str) -> Error {
    Error::new(
        ErrorCode::BadKey,
        format!("the key {} cannot be used: {cause}", path.display()),
        hint,
    )
}
