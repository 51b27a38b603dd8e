//! Copies a few notes out of a remote's store, without fetching the rest of it.

use super::notes::{Additions, Notes, NotesEntry};
use super::refs::{NotesRef, WAITING_PREFIX};
use super::store::Store;
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::ids::ObjectId;
use crate::sys::git::{Place, Repo, SideClone};
use std::collections::BTreeSet;

/// Gives a commit of `repo` that has the receipts which `remote` files under `names`, and those of the
/// commit `earlier`. Nothing if the remote has none.
pub fn fetch_excerpt(
    repo: &Repo,
    remote: &str,
    names: &BTreeSet<ObjectId>,
    earlier: Option<ObjectId>,
) -> Result<Option<ObjectId>> {
    let side = SideClone::new(repo, remote)?;
    // A glob does not fail where the remote has no such ref.
    let refspecs =
        [NotesRef::Store.local(), WAITING_PREFIX].map(|start| format!("+{start}*:{start}*"));
    side.fetch_tips(repo, &refspecs)?;
    let fetched = side.open()?;
    let refs = fetched.refs_under("refs/receipts/")?.into_iter();
    let tips: Vec<ObjectId> = refs
        .filter(|(name, _)| NotesRef::is_store(name))
        .map(|(_, tip)| tip)
        .collect();

    // Each round fetches one level of the folders on the way to those notes.
    let hex_names: Vec<String> = names.iter().map(ObjectId::to_string).collect();
    let mut folders = BTreeSet::new();
    for tip in &tips {
        folders.insert((String::new(), fetched.commit(*tip)?.tree));
    }
    let mut blobs = Vec::new();
    while !folders.is_empty() {
        side.fetch_objects(repo, &Vec::from_iter(folders.iter().map(|(_, tree)| *tree)))?;
        let notes = Notes::new(&fetched);
        for (prefix, tree) in std::mem::take(&mut folders) {
            for (name, item) in notes.entries(tree)?.iter() {
                match NotesEntry::of(&fetched, &prefix, name, *item) {
                    NotesEntry::Note { name, blob } if names.contains(&name) => blobs.push(blob),
                    NotesEntry::Folder { prefix, tree }
                        if hex_names.iter().any(|it| it.starts_with(&prefix)) =>
                    {
                        folders.insert((prefix, tree));
                    }
                    _ => {}
                }
            }
        }
    }
    side.fetch_objects(repo, &blobs)?;

    let store = Store::at(&fetched, tips);
    let mut additions = Additions::new();
    for name in names {
        let receipts = store.filed_under(*name)?;
        if let Some(why) = store.unread_on(*name) {
            return Err(Error::new(ErrorCode::BadInput, why, "fetch without --rev"));
        }
        if !receipts.is_empty() {
            additions.insert(*name, receipts.iter().map(|it| it.encode()).collect());
        }
    }
    if additions.is_empty() {
        return Ok(None);
    }
    let root = Notes::new(repo).add(repo.tree_of(earlier)?, &additions)?;
    repo.write_commit(root, None, "Fetch some receipts", Place::Repository)
        .map(Some)
}
