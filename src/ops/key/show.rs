//! `key show`.

use crate::model::error::Result;
use crate::ops::context::Context;
use crate::trust::config;

/// The user's public key, which is made if there is none. It needs no repository.
pub fn show(context: Option<&Context>) -> Result<String> {
    let file = match context {
        Some(context) => context.key_file()?,
        None => config::key_file(None)?,
    };
    file.public_or_open()
}
