//! The one way to write: the ledger first, then the refs. Each write finishes what a crash left undone.

use super::notes::Notes;
use super::{NotesRef, Store, commit_notes};
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::receipt::{Digest, Receipt, Signed};
use crate::storage::ledger::{Event, Finish, Ledger, Locked, Start};
use crate::sys::files;
use crate::sys::git::{Place, Repo};
use crate::trust::signing::Key;
use std::collections::BTreeMap;

pub type Additions = BTreeMap<ObjectId, Vec<Vec<u8>>>;

/// Holds this clone's write lock while it lives.
pub struct Writer<'r> {
    repo: &'r Repo,
    notes: Notes,
    locked: Locked,
}

impl<'r> Writer<'r> {
    pub fn lock(repo: &'r Repo) -> Result<Self> {
        Ok(Self {
            repo,
            notes: Notes::new(repo),
            locked: Ledger::of(repo).lock()?,
        })
    }

    /// Notes an event that is not a receipt.
    pub fn note(&self, event: Event) -> Result<Digest> {
        self.locked.append(event)
    }

    /// Notes that the command in `draft` is about to start.
    pub fn begin(&self, draft: &Receipt) -> Result<Digest> {
        self.note(Event::Start(Start::of(draft)))
    }

    /// Links `receipt` to this clone's previous one, signs it and stores it.
    pub fn issue(&self, mut receipt: Receipt, key: &Key) -> Result<Signed> {
        receipt.previous = self
            .locked
            .ledger
            .finishes()
            .find(|finish| !finish.received)
            .map(|finish| finish.line.id);
        let signed = key.seal(receipt)?;
        self.finish(&signed, signed.receipt.ledger, false)?;
        Ok(signed)
    }

    /// Stores a receipt that was signed elsewhere, in answer to `start` if there was one.
    pub fn receive(&self, signed: &Signed, start: Option<Digest>) -> Result<()> {
        self.finish(signed, start, true)
    }

    fn finish(&self, signed: &Signed, start: Option<Digest>, received: bool) -> Result<()> {
        let head = self.repo.tip("HEAD");
        self.note(Event::Finish(Finish {
            start,
            received,
            head,
            line: signed.line.clone(),
        }))?;
        self.catch_up(&[]).map_err(|mut cause| {
            cause.hint += &format!(
                "; receipt {} is safe in the ledger, and the next write will store it",
                signed.id().short()
            );
            cause
        })
    }

    /// Brings both refs up to date with the ledger and with what was fetched, and annotates `commits` too.
    pub fn catch_up(&self, commits: &[ObjectId]) -> Result<()> {
        let mut fresh = Vec::new();
        self.update(NotesRef::Store, |root| {
            fresh = self.unstored(root)?;
            Ok(self.filing(fresh.iter().map(|signed| (None, signed))))
        })?;
        self.locked.mark_stored();
        let store = Store::open(self.repo)?;
        let progress = commit_notes::Progress::load(self.repo);
        self.update(NotesRef::Notes, |_| {
            progress.additions(&store, &fresh, commits)
        })?;
        progress.save();
        Ok(())
    }

    /// The ledger's last receipts, back to the first that `root` has. Writes are in order, so it has the rest.
    fn unstored(&self, root: ObjectId) -> Result<Vec<Signed>> {
        let mut unstored = Vec::new();
        for finish in self.locked.ledger.finishes() {
            // One that has just been received may have come by a fetch too, and then says nothing of those before it.
            let tells = !(finish.received && unstored.is_empty());
            let Ok(signed) = Signed::open(finish.line) else {
                continue;
            };
            let line = signed.encode();
            for blob in self
                .notes
                .blobs(root, self.names(&signed, None)[0])?
                .into_iter()
                .filter(|_| tells)
            {
                if memchr::memmem::find(&self.notes.text(blob)?, &line).is_some() {
                    return Ok(unstored);
                }
            }
            unstored.push(signed);
        }
        Ok(unstored)
    }

    /// The notes that hold a receipt; at least one.
    fn names(&self, signed: &Signed, found_under: Option<ObjectId>) -> Vec<ObjectId> {
        let format = self.repo.format();
        let names: Vec<ObjectId> = signed
            .receipt
            .filed_under()
            .filter(|tree| format.admits(*tree))
            .collect();
        if names.is_empty() {
            vec![found_under.unwrap_or(format.empty_tree())]
        } else {
            names
        }
    }

    fn filing<'a>(
        &self,
        receipts: impl IntoIterator<Item = (Option<ObjectId>, &'a Signed)>,
    ) -> Additions {
        let mut additions = Additions::new();
        for (found_under, signed) in receipts {
            for name in self.names(signed, found_under) {
                additions.entry(name).or_default().push(signed.encode());
            }
        }
        additions
    }

    /// Folds in what was fetched, adds lines, and leaves one commit on top of the main remote's tip.
    fn update(
        &self,
        notes_ref: NotesRef,
        additions: impl FnOnce(ObjectId) -> Result<Additions>,
    ) -> Result<()> {
        let local = self.repo.tip(notes_ref.local());
        let main_tip = crate::trust::config::default_remote(self.repo)
            .and_then(|remote| self.repo.tip(&notes_ref.tracking(&remote)));
        // A remote's trouble must not stop a local write. The next push reports it.
        let (mut root, parent) = match self.union(local, main_tip) {
            Ok(root) => (root, main_tip),
            Err(_) => (self.repo.tree_of(local)?, None),
        };
        let others: Vec<ObjectId> = notes_ref
            .fetched(self.repo)?
            .into_iter()
            .filter(|tip| notes_ref == NotesRef::Store && Some(*tip) != main_tip)
            .collect();
        let marker = self.repo.state_dir().join("cache/folded");
        let folded = |tip: Option<ObjectId>| format!("{tip:?} {others:?}").into_bytes();
        if !others.is_empty() && files::read(&marker).ok().flatten() != Some(folded(local)) {
            for other in &others {
                root = self.take_receipts(root, *other).unwrap_or(root);
            }
        }
        let root = self.notes.add(root, &additions(root)?)?;
        if root.is_empty_tree() {
            return Ok(());
        }
        let tip = self.commit(notes_ref, root, parent, local)?;
        if Some(tip) != local {
            self.repo.set_ref(notes_ref.local(), tip)?;
        }
        if !others.is_empty() {
            let _ = files::replace(&marker, &folded(Some(tip)));
        }
        Ok(())
    }

    fn union(&self, local: Option<ObjectId>, remote: Option<ObjectId>) -> Result<ObjectId> {
        let ours = self.repo.tree_of(local)?;
        let has_folded = |remote: &ObjectId| {
            local.is_some_and(|local| {
                self.repo
                    .commit(local)
                    .is_ok_and(|commit| commit.parents.contains(remote))
            })
        };
        match remote.filter(|remote| !has_folded(remote)) {
            Some(remote) => self.notes.merge(ours, self.repo.commit(remote)?.tree),
            None => Ok(ours),
        }
    }

    /// From any other remote, such as a fork, only well-formed receipts are taken over.
    fn take_receipts(&self, root: ObjectId, tip: ObjectId) -> Result<ObjectId> {
        let mut found = Vec::new();
        Store::at(self.repo, []).changed(
            Some(root),
            self.repo.commit(tip)?.tree,
            &mut |name, signed| found.push((name, signed)),
        )?;
        self.notes.add(
            root,
            &self.filing(found.iter().map(|(name, signed)| (Some(*name), signed))),
        )
    }

    fn commit(
        &self,
        notes_ref: NotesRef,
        root: ObjectId,
        parent: Option<ObjectId>,
        reusable: Option<ObjectId>,
    ) -> Result<ObjectId> {
        let has_root = |tip: &ObjectId| {
            self.repo
                .commit(*tip)
                .is_ok_and(|commit| commit.tree == root)
        };
        let has_parent = |tip: &ObjectId| {
            self.repo
                .commit(*tip)
                .is_ok_and(|commit| commit.parents.first() == parent.as_ref())
        };
        match parent
            .filter(has_root)
            .or(reusable.filter(has_root).filter(has_parent))
        {
            Some(tip) => Ok(tip),
            None => {
                let message = if notes_ref == NotesRef::Store {
                    "Add receipts"
                } else {
                    "Note receipts on commits"
                };
                self.repo
                    .write_commit(root, parent, message, Place::Repository)
            }
        }
    }

    /// The commit to push to `remote`: all that is here, on top of its tip as last fetched.
    pub fn outgoing(&self, notes_ref: NotesRef, remote: &str) -> Result<Option<ObjectId>> {
        let Some(local) = self.repo.tip(notes_ref.local()) else {
            return Ok(None);
        };
        let theirs = self.repo.tip(&notes_ref.tracking(remote));
        self.commit(
            notes_ref,
            self.union(Some(local), theirs)?,
            theirs,
            Some(local),
        )
        .map(Some)
    }

    /// Notes that `remote` now has `tip`.
    pub fn pushed(&self, notes_ref: NotesRef, remote: &str, tip: ObjectId) -> Result<()> {
        let tracking = notes_ref.tracking(remote);
        if self.repo.tip(&tracking) == Some(tip) {
            Ok(())
        } else {
            self.repo.set_ref(&tracking, tip)
        }
    }
}
