//! Rebuilds the refs from whichever copy survives: the ledger, a fetched ref, another note or an
//! earlier commit.

use super::auditor::{Auditor, OnProgress};
use super::copies::{ALL_NOTES, identity};
use super::recheck::{ALL_COMMITS, audit};
use super::report::{Audit, Repaired};
use super::stored_lines::{distinct_notes, parse_line};
use crate::model::error::{Error, OrLog, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::{Digest, StoreLine};
use crate::ops::context::Context;
use crate::storage::ledger::{Event, Ledger, LineContent};
use crate::storage::receipts::{Inspection, NotesRef, Restorer, Writer};
use crate::sys::git::Repo;
use std::collections::{BTreeSet, HashSet};

/// Repairs, then audits what has come of it. Nothing is deleted, and the ledger is only added to.
pub fn repair(context: &Context, progress: OnProgress) -> Result<Audit> {
    let repaired = repair_refs(context, progress)?;
    Ok(Audit {
        repaired: Some(repaired),
        ..audit(context, progress)?
    })
}

fn repair_refs(context: &Context, progress: OnProgress) -> Result<Repaired> {
    let repo = &context.repo;
    let writer = Writer::lock(repo)?;
    let mut auditor = Auditor::read_record(context, ALL_COMMITS, progress)?;

    let restored = restore_store(repo, &writer, &mut auditor)?;
    Restorer::open(repo, NotesRef::Notes, &writer.locked)?.finish()?;
    writer.catch_up(&commits_to_annotate(repo, &auditor)?)?;

    let set_aside = newly_set_aside(&auditor);
    let repaired = Repaired {
        restored,
        set_aside: set_aside.len(),
    };
    if restored > 0 || !set_aside.is_empty() {
        writer.note(Event::Repair {
            restored,
            set_aside,
        })?;
    }
    Ok(repaired)
}

/// The identities of the harmless findings that no earlier repair has set aside.
fn newly_set_aside(auditor: &Auditor) -> Vec<Digest> {
    auditor
        .ref_findings
        .values()
        .filter(|found| auditor.is_harmless(found))
        .map(|found| found.identity)
        .filter(|identity| !auditor.set_aside.contains(identity))
        .collect()
}

/// Gives how many receipts were put back.
fn restore_store(repo: &Repo, writer: &Writer, auditor: &mut Auditor) -> Result<usize> {
    let mut repair = StoreRepair {
        auditor,
        restorer: Restorer::open(repo, NotesRef::Store, &writer.locked)?,
        restored: HashSet::new(),
        failure: None,
    };

    Ledger::of(repo).each_line(&mut |_, bytes| {
        if let Some(line) = LineContent::of(&bytes).receipt() {
            repair.restore_if_missing(identity(line), line, repo.format().empty_tree());
        }
    })?;

    let inspection = Inspection { repo };
    let refs = inspection.refs(NotesRef::Store)?;
    let notes = distinct_notes(&refs, |store| {
        let mut notes = inspection.notes(store.tip, &mut Vec::new());
        notes.extend(inspection.replaced(store.tip, ALL_COMMITS));
        notes
    });
    for located in notes {
        let read = inspection.each_line(located.note.blob, &mut |_, bytes| {
            if let Some((copy, line)) = parse_line(&bytes) {
                repair.restore_if_missing(copy, &line, located.note.name);
            }
        });
        // The audit that follows reports such a note.
        read.or_log("read a note to restore from");
    }

    if let Some(failure) = repair.failure {
        return Err(failure);
    }
    repair.restorer.finish()?;
    Ok(repair.restored.len())
}

struct StoreRepair<'a> {
    auditor: &'a mut Auditor,
    restorer: Restorer<'a>,
    restored: HashSet<Digest>,
    /// The first write that failed. Nothing is written after it.
    failure: Option<Error>,
}

impl StoreRepair<'_> {
    /// A receipt that names no tree of this repository goes in the note on `found_under`.
    fn restore_if_missing(&mut self, copy: Digest, line: &StoreLine, found_under: ObjectId) {
        let is_unstored_copy = self.auditor.unstored.remove(&copy);
        let Some(sound) = self.auditor.copies.sound(copy) else {
            return;
        };
        let known = sound.receipt;
        let is_missing = is_unstored_copy || known.local == 0 || !known.is_fully_stored();
        if !is_missing || self.failure.is_some() {
            return;
        }

        known.local = ALL_NOTES;
        self.restored.insert(sound.id);

        let bytes = serde_json::to_vec(line).expect("a store line is only strings");
        let trees: &[ObjectId] = if known.trees.is_empty() {
            &[found_under]
        } else {
            &known.trees
        };
        for tree in trees {
            if let Err(failure) = self.restorer.add(*tree, bytes.clone()) {
                self.failure = Some(failure);
                return;
            }
        }
    }
}

/// The commits, on any branch or named by a receipt, whose trees have receipts.
fn commits_to_annotate(repo: &Repo, auditor: &Auditor) -> Result<Vec<ObjectId>> {
    let mut commits =
        BTreeSet::from_iter(repo.list_commits(&["--branches", "--tags", "--remotes"])?);
    commits.extend(repo.tip("HEAD"));
    let mut covered = HashSet::new();
    for known in auditor.copies.receipts.values() {
        commits.extend(known.revision);
        covered.extend(known.covered_tree());
    }

    let is_covered = |commit: &ObjectId| {
        repo.has(*commit)
            && repo
                .commit(*commit)
                .is_ok_and(|commit| covered.contains(&commit.tree))
    };
    Ok(commits.into_iter().filter(is_covered).collect())
}
