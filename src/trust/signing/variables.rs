//! The environment variables that name a key and open it.

use std::ffi::OsStr;

pub const KEY_VARIABLE: &str = "GIT_RECEIPT_KEY";
pub const PASSPHRASE_VARIABLE: &str = "GIT_RECEIPT_PASSPHRASE";

/// The commands that we run get neither, so that they cannot sign.
pub fn is_key_variable(name: &OsStr) -> bool {
    name == KEY_VARIABLE || name == PASSPHRASE_VARIABLE
}
