//! Keeps a crafted tree from steering a write out of its checkout.

use crate::model::error::{Error, ErrorCode, Result};
use crate::sys::git::BString;
use crate::sys::platform;
use std::path::{Path, PathBuf};

/// Where the existing `path` really is. It fails if that is not under `root`.
pub fn resolve_inside(root: &Path, path: &BString) -> Result<PathBuf> {
    match root.join(platform::path_from(path)).canonicalize() {
        Ok(resolved) if resolved.starts_with(root) => Ok(resolved),
        _ => Err(Error::new(
            ErrorCode::BadInput,
            "the tree has a path that leads outside it",
            "check it with `git fsck`",
        )),
    }
}
