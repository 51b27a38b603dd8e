//! Fetched refs that are damaged. What they held may be a failure, so no verdict is PROVEN until it
//! has been fetched again.

use super::refs::{NotesRef, TRACKING_PREFIX, excerpt_namespace, push_namespace, tracking_folder};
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

/// Why some fetched receipts may be out of sight, if any may.
pub(super) fn doubt(repo: &Repo) -> Option<String> {
    let unreadable = unreadable_under(repo, TRACKING_PREFIX).into_iter();
    let dropped =
        files::entries(&markers(repo)).filter_map(|it| fs::read_to_string(it.path()).ok());
    let name = unreadable
        .chain(dropped)
        .find(|name| NotesRef::Store.has_copy_named(name))?;
    Some(format!(
        "{name} is damaged, and `git receipt fetch` has not brought it again"
    ))
}

/// Deletes the damaged refs of `remote`, since git fetches nothing while it has one. Says whether
/// that remote has to be fetched whole.
pub fn drop_damaged_refs(repo: &Repo, remote: &str) -> Result<bool> {
    let note_loss = |name: &str| -> Result<()> {
        if NotesRef::Store.has_copy_named(name) {
            files::replace(&marker(repo, remote), name.as_bytes())?;
        }
        Ok(())
    };
    for namespace in [remote, &push_namespace(remote), &excerpt_namespace(remote)] {
        let folder = tracking_folder(namespace);
        for name in unreadable_under(repo, &folder) {
            note_loss(&name)?;
            files::remove_file(&repo.common_dir().join(name));
        }
        for (name, tip) in repo.refs_under(&folder)? {
            if !repo.has(tip) {
                note_loss(&name)?;
                repo.delete_ref(&name)?;
            }
        }
    }
    Ok(marker(repo, remote).exists())
}

pub fn note_whole_fetch(repo: &Repo, remote: &str) {
    files::remove_file(&marker(repo, remote));
}
