//! The one way to write: the ledger first, then the refs. Each write finishes what a crash left
//! undone.

use super::commit_notes::{Annotator, without_repeats};
use super::displaced::FetchHistory;
use super::notes::{Additions, Notes};
use super::packing;
use super::rebuild::rebuild_damaged;
use super::refs::NotesRef;
use super::store::Store;
use super::unstored::{self, note_names};
use crate::model::error::{ErrorCode, OrLog, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::{Digest, Receipt, Signed};
use crate::storage::ledger::{Event, Finish, Ledger, LockedLedger, Start};
use crate::sys::files;
use crate::sys::git::{Place, Repo};
use crate::trust::config;
use crate::trust::signing::Key;
use std::collections::BTreeSet;
use std::path::PathBuf;

const MAX_REBUILDS: usize = 3;

/// Where a receipt was signed.
#[derive(PartialEq)]
enum Origin {
    ThisClone,
    Elsewhere,
}

/// Holds this clone's write lock while it lives.
pub struct Writer<'r> {
    repo: &'r Repo,
    notes: Notes,
    pub locked: LockedLedger,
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
        self.finish(&signed, signed.receipt.ledger, Origin::ThisClone)?;
        Ok(signed)
    }

    /// Stores a receipt that was signed elsewhere, in answer to `start` if there was one.
    pub fn receive(&self, signed: &Signed, start: Option<Digest>) -> Result<()> {
        self.finish(signed, start, Origin::Elsewhere)
    }

    fn finish(&self, signed: &Signed, start: Option<Digest>, origin: Origin) -> Result<()> {
        self.note(Event::Finish(Finish {
            start,
            received: origin == Origin::Elsewhere,
            head: self.repo.tip("HEAD"),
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

    /// Brings both refs up to date with the ledger and with what was fetched, and annotates
    /// `commits` too.
    pub fn catch_up(&self, commits: &[ObjectId]) -> Result<()> {
        // The `git gc` that took the objects may still be running.
        for _ in 0..MAX_REBUILDS {
            match self.update_both(commits) {
                Err(cause) if cause.code == ErrorCode::EvidenceMissing => {
                    rebuild_damaged(self.repo, &self.locked).or_log("rebuild the refs");
                }
                outcome => return outcome,
            }
        }
        self.update_both(commits)
    }

    fn update_both(&self, commits: &[ObjectId]) -> Result<()> {
        let history = FetchHistory::update(self.repo)?;
        let fetched = BTreeSet::from_iter(history.tips());

        let mut fresh = Vec::new();
        let unread = self.update(NotesRef::Store, &fetched, |root| {
            fresh = unstored::missing_from(self.repo, &self.notes, root)?;
            let mut additions = Additions::new();
            for signed in &fresh {
                self.file(&mut additions, signed, None);
            }
            Ok(additions)
        })?;
        history
            .note_merged(self.repo, &unread)
            .or_log("note what was merged");
        self.locked.mark_stored();
        unstored::note_all_stored(self.repo);

        let store = Store::open_as_found(self.repo)?;
        let annotator = Annotator::load(self.repo);
        // Notes on commits are taken from the main remote only.
        self.update(NotesRef::Notes, &BTreeSet::new(), |root| {
            without_repeats(
                &self.notes,
                root,
                annotator.additions(&store, &fresh, commits)?,
            )
        })?;
        annotator.save();
        packing::pack_if_due(self.repo).or_log("pack the notes");
        Ok(())
    }

    /// Adds a receipt to each note that should hold it.
    fn file(&self, additions: &mut Additions, signed: &Signed, found_under: Option<ObjectId>) {
        for name in note_names(self.repo, signed, found_under) {
            additions.entry(name).or_default().push(signed.encode());
        }
    }

    /// Merges the main remote's tip and `fetched`, adds lines, and leaves one commit on top of that tip.
    /// Gives the commits that could not be merged.
    fn update(
        &self,
        notes_ref: NotesRef,
        fetched: &BTreeSet<ObjectId>,
        additions: impl FnOnce(ObjectId) -> Result<Additions>,
    ) -> Result<BTreeSet<ObjectId>> {
        let local = self.repo.tip(notes_ref.local());
        let main_tip = config::default_remote(self.repo)
            .map(|remote| {
                config::repository_instead_of(self.repo, &remote).map_or(remote, |it| it.tracking)
            })
            .and_then(|remote| notes_ref.known_tip(self.repo, &remote));
        // A remote's trouble must not stop a local write. The next push reports it.
        let (mut root, parent) = match self
            .union(local, main_tip)
            .or_log("merge the fetched notes")
        {
            Some(root) => (root, main_tip),
            None => (self.repo.tree_of(local)?, None),
        };

        let mut unread = BTreeSet::from_iter(main_tip.filter(|_| parent.is_none()));
        let other_tips =
            Vec::from_iter(fetched.iter().copied().filter(|tip| Some(*tip) != main_tip));
        if !other_tips.is_empty() && !self.has_merged(local, &other_tips) {
            for other in &other_tips {
                match self
                    .take_receipts(root, *other)
                    .or_log("take over the receipts of another remote")
                {
                    Some(merged) => root = merged,
                    None => unread.extend([*other]),
                }
            }
        }

        let root = self.notes.add(root, &additions(root)?)?;
        if root.is_empty_tree() {
            return Ok(unread);
        }

        let tip = self.commit(notes_ref, root, parent, local)?;
        if Some(tip) != local {
            self.repo.set_ref(notes_ref.local(), tip)?;
        }
        if !other_tips.is_empty() && unread.is_empty() {
            self.remember_merged(tip, &other_tips);
        }
        Ok(unread)
    }

    fn merged_marker(&self) -> PathBuf {
        self.repo.state_dir().join("cache/folded")
    }

    /// Whether `local` is known to have the receipts of `others`.
    fn has_merged(&self, local: Option<ObjectId>, others: &[ObjectId]) -> bool {
        let marker = files::read(&self.merged_marker()).or_log("recall the last merge");
        marker.flatten() == Some(describe_merge(local, others))
    }

    fn remember_merged(&self, local: ObjectId, others: &[ObjectId]) {
        files::replace(&self.merged_marker(), &describe_merge(Some(local), others))
            .or_log("remember a merge");
    }

    /// The notes tree that has all the lines of both commits.
    fn union(&self, local: Option<ObjectId>, remote: Option<ObjectId>) -> Result<ObjectId> {
        let ours = self.repo.tree_of(local)?;
        let Some(remote) = remote else {
            return Ok(ours);
        };
        if let Some(local) = local
            && self.repo.commit(local)?.parents.contains(&remote)
        {
            return Ok(ours);
        }
        self.notes.merge(ours, self.repo.commit(remote)?.tree)
    }

    /// From any other remote, such as a fork, only well-formed receipts are taken over.
    fn take_receipts(&self, root: ObjectId, tip: ObjectId) -> Result<ObjectId> {
        let theirs = self.repo.commit(tip)?.tree;
        let mut additions = Additions::new();
        Store::at(self.repo, []).changed(Some(root), theirs, &mut |name, signed| {
            self.file(&mut additions, &signed, Some(name));
        })?;
        self.notes.add(root, &additions)
    }

    /// A commit with the tree `root` on top of `parent`. `parent` itself or `reusable` serves if it
    /// fits.
    fn commit(
        &self,
        notes_ref: NotesRef,
        root: ObjectId,
        parent: Option<ObjectId>,
        reusable: Option<ObjectId>,
    ) -> Result<ObjectId> {
        if let Some(parent) = parent
            && self
                .repo
                .commit(parent)
                .is_ok_and(|commit| commit.tree == root)
        {
            return Ok(parent);
        }
        if let Some(reusable) = reusable
            && let Ok(commit) = self.repo.commit(reusable)
            && commit.tree == root
            && commit.parents.first() == parent.as_ref()
        {
            return Ok(reusable);
        }

        let message = match notes_ref {
            NotesRef::Store => "Add receipts",
            NotesRef::Notes => "Note receipts on commits",
        };
        self.repo
            .write_commit(root, parent, message, Place::Repository)
    }

    /// The commit to push to `remote`: all that is here, on top of its tip as last fetched.
    pub fn outgoing(&self, notes_ref: NotesRef, remote: &str) -> Result<Option<ObjectId>> {
        let Some(local) = self.repo.tip(notes_ref.local()) else {
            return Ok(None);
        };
        let theirs = notes_ref.known_tip(self.repo, remote);
        self.commit(
            notes_ref,
            self.union(Some(local), theirs)?,
            theirs,
            Some(local),
        )
        .map(Some)
    }
}

fn describe_merge(local: Option<ObjectId>, others: &[ObjectId]) -> Vec<u8> {
    format!("{local:?} {others:?}").into_bytes()
}
