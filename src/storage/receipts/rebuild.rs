//! Rebuilds the local refs, unasked, when objects of theirs have gone. `git gc --prune=now` does that
//! to a write that it runs beside.

use super::inspect::Inspection;
use super::refs::NotesRef;
use super::restore::Restorer;
use super::unstored::note_names;
use crate::model::error::{OrLog, Result};
use crate::model::receipt::Signed;
use crate::storage::ledger::{Ledger, LockedLedger};
use crate::sys::git::Repo;
use crate::sys::notice;
use std::time::Duration;

/// A reader has an answer without the repair, and its own process may hold the lock.
const READERS_WAIT: Duration = Duration::from_secs(2);

/// For a reader. Says whether the refs are worth reading again.
pub fn repair_local_refs(repo: &Repo) -> bool {
    let repair = || rebuild_damaged(repo, &Ledger::of(repo).lock_within(READERS_WAIT)?);
    // Without the lock, its holder may just have done it.
    repair().or_log("rebuild the refs").unwrap_or(true)
}

/// Keeps what can still be read, and adds the ledger's receipts. Says whether anything was damaged.
pub fn rebuild_damaged(repo: &Repo, lock: &LockedLedger) -> Result<bool> {
    let mut was_damaged = false;
    for notes_ref in NotesRef::ALL {
        let has_tip = repo.tip(notes_ref.local()).is_some();
        if !has_tip && !(Inspection { repo }).is_broken(notes_ref) {
            continue;
        }
        let mut restorer = Restorer::open(repo, notes_ref, lock)?;
        if has_tip && restorer.is_intact() {
            continue;
        }

        was_damaged = true;
        if notes_ref == NotesRef::Store {
            let finishes = Ledger::of(repo).finishes();
            for signed in finishes
                .filter_map(|it| Signed::open(it.line).or_log("read a receipt in the ledger"))
            {
                for name in note_names(repo, &signed, None) {
                    restorer.add(name, signed.encode())?;
                }
            }
        }
        restorer.finish()?;
        notice::warn(&format!(
            "objects of {} had gone, so it was rebuilt from the ledger; `git receipt audit` checks the result",
            notes_ref.local()
        ));
    }
    Ok(was_damaged)
}
