//! The receipts that the ledger has and the store lacks, because a write was cut short.

use super::notes::Notes;
use super::refs::NotesRef;
use crate::model::error::{OrLog, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::Signed;
use crate::storage::ledger::Ledger;
use crate::sys::files;
use crate::sys::git::Repo;
use std::fs;
use std::path::PathBuf;

/// The notes that hold a receipt; at least one.
pub fn note_names(repo: &Repo, signed: &Signed, found_under: Option<ObjectId>) -> Vec<ObjectId> {
    let format = repo.format();
    let trees = signed.receipt.filed_under();
    let names: Vec<ObjectId> = trees.filter(|tree| format.admits(*tree)).collect();
    if names.is_empty() {
        vec![found_under.unwrap_or(format.empty_tree())]
    } else {
        names
    }
}

/// The ledger's last receipts, back to the first that `root` has. Writes are in order, so it has the
/// rest.
pub fn missing_from(repo: &Repo, notes: &Notes, root: ObjectId) -> Result<Vec<Signed>> {
    let mut unstored = Vec::new();
    for finish in Ledger::of(repo).finishes() {
        // A receipt that has just been received may have come by a fetch too, so finding it in the
        // store does not show that the earlier ones are there.
        let is_just_received = finish.received && unstored.is_empty();
        let Some(signed) = Signed::open(finish.line).or_log("read a receipt in the ledger") else {
            continue;
        };
        let name = note_names(repo, &signed, None)[0];
        if !is_just_received && notes.has_line(root, name, &signed.encode())? {
            break;
        }
        unstored.push(signed);
    }
    Ok(unstored)
}

/// A file with the store's tip after the last whole write, and the ledger's length then. It spares a
/// reader the search.
fn marker(repo: &Repo) -> PathBuf {
    repo.state_dir().join("cache/stored")
}

/// The caller holds the write lock.
pub fn note_all_stored(repo: &Repo) {
    if let Some(tip) = repo.tip(NotesRef::Store.local())
        && let Some(length) = Ledger::of(repo).length()
    {
        files::replace(&marker(repo), format!("{tip} {length}").as_bytes())
            .or_log("note a whole write");
    }
}

/// Whether the commit `tip` is known to have every receipt of the ledger.
pub fn is_all_stored(repo: &Repo, tip: Option<ObjectId>) -> bool {
    let text = fs::read_to_string(marker(repo)).unwrap_or_default();
    let Some((marked_tip, length)) = text.split_once(' ') else {
        return false;
    };
    tip.is_some_and(|tip| tip.to_string() == marked_tip)
        && length
            .parse()
            .is_ok_and(|length| Ledger::of(repo).has_no_finish_after(length))
}
