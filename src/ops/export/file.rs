//! Writes a report or an attestation to the file that the user named.

use crate::model::error::{During, OrLog, Result};
use crate::ops::context::Context;
use crate::sys::files;
use crate::sys::git::Repo;
use std::path::Path;

pub fn write_file(context: &Context, typed: &Path, content: &str) -> Result<()> {
    let path = context.directory.join(typed);
    // A device or a pipe is written to, where a file would be replaced.
    if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        std::fs::write(&path, content).during(format_args!("write {}", typed.display()))?;
    } else {
        files::replace(&path, content.as_bytes())?;
    }
    if is_fingerprinted(&context.repo, &path).or_log("read the ignore rules") == Some(true) {
        context.sink.warn(
            "that file is now part of the working tree, which no receipt covers; move or ignore it",
        );
    }
    Ok(())
}

fn is_fingerprinted(repo: &Repo, path: &Path) -> Result<bool> {
    let Ok(root) = repo.root() else {
        return Ok(false);
    };
    let Some(path) = path.canonicalize().or_log("resolve the exported file") else {
        return Ok(false);
    };
    let Ok(name) = path.strip_prefix(root) else {
        return Ok(false);
    };
    if path.starts_with(repo.git_dir()) {
        return Ok(false);
    }

    let mut rules = repo.path_rules(&repo.index()?)?;
    let name = name.as_os_str().as_encoded_bytes();
    Ok(!rules.ignores(name.into(), false)?)
}
