//! Puts lines back in the notes of a ref, even one whose objects are partly gone.

use super::inspect::{Inspection, Note, NotesProblem};
use super::notes::{Additions, Notes};
use super::refs::NotesRef;
use crate::model::error::{During, OrLog, Result};
use crate::model::ids::ObjectId;
use crate::storage::ledger::LockedLedger;
use crate::sys::git::{Place, Repo};
use std::{fs, mem};

/// Lines are written out whenever this many bytes of them wait.
const MAX_WAITING_BYTES: usize = 16 << 20;

pub struct Restorer<'r> {
    repo: &'r Repo,
    notes_ref: NotesRef,
    /// The tree that the ref has now, if all of it can be read.
    intact: Option<ObjectId>,
    root: ObjectId,
    waiting: Additions,
    waiting_bytes: usize,
}

impl<'r> Restorer<'r> {
    /// Starts from the local ref, or from all that can still be read of it. Asking for the ledger
    /// ensures that the caller holds the lock.
    pub fn open(repo: &'r Repo, notes_ref: NotesRef, _lock: &LockedLedger) -> Result<Self> {
        let inspection = Inspection { repo };
        if inspection.is_broken(notes_ref) {
            let aside = repo
                .state_dir()
                .join(format!("broken-{}-ref", notes_ref.leaf()));
            fs::rename(repo.common_dir().join(notes_ref.local()), aside)
                .during("move a broken ref aside")?;
        }

        let tip = repo.tip(notes_ref.local());
        let mut problems = Vec::new();
        let notes = match tip {
            Some(tip) => inspection.notes(tip, &mut problems),
            None => Vec::new(),
        };
        let lacks_a_tree = problems
            .iter()
            .any(|problem| matches!(problem, NotesProblem::Unreadable(_)));
        let is_readable = |note: &Note| inspection.each_line(note.blob, &mut |_, _| ()).is_ok();

        let mut restorer = Self {
            repo,
            notes_ref,
            intact: None,
            root: repo.format().empty_tree(),
            waiting: Additions::new(),
            waiting_bytes: 0,
        };
        if !lacks_a_tree && notes.iter().all(is_readable) {
            restorer.root = repo.tree_of(tip)?;
            restorer.intact = Some(restorer.root);
        } else {
            for note in notes {
                restorer.copy_readable_lines(&inspection, note)?;
            }
        }
        Ok(restorer)
    }

    pub(super) fn is_intact(&self) -> bool {
        self.intact.is_some()
    }

    fn copy_readable_lines(&mut self, inspection: &Inspection, note: Note) -> Result<()> {
        let mut added = Ok(());
        let read = inspection.each_line(note.blob, &mut |_, line| {
            if added.is_ok() {
                added = self.add(note.name, line);
            }
        });
        read.or_log("read a note to restore from");
        added
    }

    pub fn add(&mut self, name: ObjectId, line: Vec<u8>) -> Result<()> {
        self.waiting_bytes += line.len();
        self.waiting.entry(name).or_default().push(line);
        if self.waiting_bytes > MAX_WAITING_BYTES {
            self.flush()?;
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        self.root = Notes::new(self.repo).add(self.root, &mem::take(&mut self.waiting))?;
        self.waiting_bytes = 0;
        self.repo.write_tree(self.root, Place::Repository)?;
        Ok(())
    }

    /// The commit has no parent, so that the next write merges the remote's tip again and goes on
    /// top of it.
    pub fn finish(mut self) -> Result<()> {
        self.flush()?;
        if Some(self.root) == self.intact {
            return Ok(());
        }
        let tip = self
            .repo
            .write_commit(self.root, None, "Restore receipts", Place::Repository)?;
        self.repo.set_ref(self.notes_ref.local(), tip)
    }
}
