//! The environment variables that name a key and open it, and the one that holds a forge's token.

use std::ffi::OsStr;

pub const KEY_VARIABLE: &str = "GIT_RECEIPT_KEY";
pub const PASSPHRASE_VARIABLE: &str = "GIT_RECEIPT_PASSPHRASE";

pub const TOKEN_VARIABLE: &str = "GIT_RECEIPT_TOKEN";

/// The commands that we run get none of them, so that they can neither sign nor post a status.
pub fn is_withheld_variable(name: &OsStr) -> bool {
    name == KEY_VARIABLE || name == PASSPHRASE_VARIABLE || name == TOKEN_VARIABLE
}
