//! Fetched refs that are damaged. What they held may be a failure, so no verdict is PROVEN until it
//! has been fetched again.

use super::refs::{NotesRef, TRACKING_PREFIX, remote_of_ref};
use crate::model::error::Result;
use crate::model::receipt::Digest;
use crate::sys::files;
use crate::sys::git::Repo;
use std::fs;
use std::path::PathBuf;

/// It has a file for each remote that must be fetched again, with the name of a ref that was lost.
fn markers(repo: &Repo) -> PathBuf {
    repo.state_dir().join("lost-refs")
}

fn marker(repo: &Repo, remote: &str) -> PathBuf {
    markers(repo).join(Digest::of(remote).short())
}

/// The refs under `prefix` whose files name no object, as a power cut can leave them.
fn unreadable_under(repo: &Repo, prefix: &str) -> Vec<String> {
    let mut names = Vec::new();
    files::walk(&repo.common_dir().join(prefix), &mut |path, _| {
        if let Ok(name) = path.strip_prefix(repo.common_dir())
            && let Some(name) = name.to_str()
            && !name.ends_with(".lock")
            && repo.tip(name).is_none()
            // Another process may just have deleted it.
            && path.exists()
        {
            names.push(name.to_owned());
        }
    });
    names
}

pub(super) fn describe_loss(name: &str) -> String {
    format!(
        "not all that was fetched into {name} can be read, and `git receipt fetch` has not run since"
    )
}

/// Why some fetched receipts may be out of sight, if any may.
pub(super) fn doubt(repo: &Repo) -> Option<String> {
    let mut unreadable = unreadable_under(repo, TRACKING_PREFIX).into_iter();
    if let Some(name) = unreadable.find(|name| NotesRef::Store.has_copy_named(name)) {
        return Some(describe_loss(&name));
    }
    let (marker, name) = files::entries(&markers(repo))
        .filter_map(|it| Some((it.path(), fs::read_to_string(it.path()).ok()?)))
        .find(|(_, name)| NotesRef::Store.has_copy_named(name))?;
    Some(format!(
        "{}; if that remote is gone, delete {}",
        describe_loss(&name),
        marker.display()
    ))
}

/// Notes that receipts of the ref `name` are lost. A fetch from its remote, or else from `remote`, ends the doubt.
pub(super) fn note_loss(repo: &Repo, name: &str, remote: &str) -> Result<()> {
    if !NotesRef::Store.has_copy_named(name) {
        return Ok(());
    }
    let source = remote_of_ref(name).unwrap_or(remote);
    files::replace(&marker(repo, source), name.as_bytes())
}

/// Deletes the damaged refs of every remote, since git fetches nothing while it has one. Says whether
/// `remote` has to be fetched whole.
pub fn drop_damaged_refs(repo: &Repo, remote: &str) -> Result<bool> {
    for name in unreadable_under(repo, TRACKING_PREFIX) {
        note_loss(repo, &name, remote)?;
        files::remove_file(&repo.common_dir().join(name));
    }
    for (name, tip) in repo.refs_under(TRACKING_PREFIX)? {
        if !repo.has(tip) {
            note_loss(repo, &name, remote)?;
            repo.delete_ref(&name)?;
        }
    }
    Ok(marker(repo, remote).exists())
}

pub fn note_whole_fetch(repo: &Repo, remote: &str) {
    files::remove_file(&marker(repo, remote));
}
