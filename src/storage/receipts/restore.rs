//! Puts lines back on a shelf, even one whose objects are partly gone.

use super::notes::Notes;
use super::write::Additions;
use super::{Inspection, NotesRef, Trouble, Writer};
use crate::model::error::{During, Result};
use crate::model::ids::ObjectId;
use crate::sys::git::{Place, Repo};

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
    /// Starts from the local ref, or from all that can still be read of it. The writer stands for its lock.
    pub fn open(repo: &'r Repo, notes_ref: NotesRef, _writer: &Writer) -> Result<Self> {
        let (inspection, empty) = (Inspection { repo }, repo.format().empty_tree());
        if inspection.is_broken(notes_ref) {
            let aside = repo
                .state_dir()
                .join(format!("broken-{}-ref", notes_ref.leaf()));
            std::fs::rename(repo.common_dir().join(notes_ref.local()), aside)
                .during("move a broken ref aside")?;
        }
        let (tip, mut troubles) = (repo.tip(notes_ref.local()), Vec::new());
        let notes = tip
            .map(|tip| inspection.notes(tip, &mut troubles))
            .unwrap_or_default();
        let readable = |blob| inspection.each_line(blob, &mut |_, _| ()).is_ok();
        let whole = !troubles
            .iter()
            .any(|trouble| matches!(trouble, Trouble::Unreadable(_)))
            && notes.iter().all(|note| readable(note.blob));
        let intact = whole.then(|| repo.tree_of(tip)).transpose()?;
        let mut restorer = Self {
            repo,
            notes_ref,
            intact,
            root: intact.unwrap_or(empty),
            waiting: Additions::new(),
            waiting_bytes: 0,
        };
        for note in notes.iter().filter(|_| !whole) {
            let mut added = Ok(());
            let _ = inspection.each_line(note.blob, &mut |_, line| {
                added = added.clone().and_then(|()| restorer.add(note.name, line));
            });
            added?;
        }
        Ok(restorer)
    }

    pub fn add(&mut self, name: ObjectId, line: Vec<u8>) -> Result<()> {
        self.waiting_bytes += line.len();
        self.waiting.entry(name).or_default().push(line);
        if self.waiting_bytes > MAX_WAITING_BYTES {
            self.flush()
        } else {
            Ok(())
        }
    }

    fn flush(&mut self) -> Result<()> {
        self.root = Notes::new(self.repo).add(self.root, &std::mem::take(&mut self.waiting))?;
        self.waiting_bytes = 0;
        self.repo.write_tree(self.root, Place::Repository).map(drop)
    }

    /// The commit has no parent, so that the next write folds in the remote's tip afresh and goes on top of it.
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
