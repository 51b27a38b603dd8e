//! Reads the receipts that are filed under a tree.

use super::displaced::FetchHistory;
use super::lost_refs;
use super::note_lines::{MIN_LINE_BYTES, lines};
use super::notes::{Notes, Walk, oversized_note, oversized_tree};
use super::rebuild::repair_local_refs;
use super::refs::{NotesRef, is_fetched_by_git};
use super::unstored::{self, note_names};
use crate::model::error::{ErrorCode, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::{Digest, MAX_LINE_BYTES, Signed};
use crate::model::text;
use crate::storage::ledger::Ledger;
use crate::sys::git::Repo;
use crate::trust::config;
use crate::trust::signing::{self, Signature};
use parking_lot::Mutex;
use rayon::prelude::*;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::mem;
use std::sync::Arc;
/// More lines than this are decoded on all cores.
const MANY_LINES: usize = 200;

/// The receipts as they were when it was opened.
pub struct Store {
    pub(super) repo: Repo,
    notes: Notes,
    /// The commits that it was opened at.
    tips: Vec<ObjectId>,
    /// The notes trees that are read, the local one first.
    pub(super) roots: Vec<ObjectId>,
    /// What the ledger has and the refs lack.
    pub(super) unstored: Vec<Signed>,
    ledger_length: u64,
    /// Whether an object that has gone is a reason to open it anew, and to rebuild the local refs.
    may_repair: bool,
    /// Why a ref or the ledger could not be read. Any note may then lack receipts.
    unread_source: Option<String>,
    /// The same for a fetched ref that only another fetch can bring back.
    lost_ref: Option<String>,
    /// Why a note could be read only in part.
    unread_notes: Mutex<HashMap<ObjectId, String>>,
    last_read: Mutex<HashMap<ObjectId, Arc<[Signed]>>>,
}

struct ReadNote {
    receipts: Vec<Signed>,
    /// Why they may not be all.
    unread: Option<String>,
}

impl Store {
    /// How many notes stay decoded.
    pub const REMEMBERED_NOTES: usize = 64;

    /// All that this clone has signed or fetched.
    pub fn open(repo: &Repo) -> Result<Self> {
        let mut store = Self::open_as_found(repo)?;
        if store.unread_source.is_some() && repair_local_refs(repo) {
            store = Self::open_as_found(repo)?;
        }
        store.may_repair = true;
        Ok(store)
    }

    /// The same for the holder of the write lock: it repairs nothing.
    pub(super) fn open_as_found(repo: &Repo) -> Result<Self> {
        let ledger_length = Ledger::of(repo).length().unwrap_or(0);
        let local = repo.tip(NotesRef::Store.local());
        let history = FetchHistory::update(repo)?;
        let mut store = Self::at(repo, local.into_iter().chain(history.tips()));
        store.ledger_length = ledger_length;
        if let Some(why) = lost_refs::doubt(repo).or(history.doubt) {
            store.notes.report(why.clone());
            store.lost_ref = Some(why);
        }
        if ledger_length > 0 && !unstored::is_all_stored(repo, local) {
            let found = Ledger::of(repo)
                .ensure_end_is_readable()
                .and_then(|()| repo.tree_of(local))
                .and_then(|root| unstored::missing_from(repo, &store.notes, root));
            match found {
                Ok(unstored) => store.unstored = unstored,
                Err(cause) => store.unread_source = Some(cause.message),
            }
        }
        Ok(store)
    }

    /// Whether no receipt was signed or fetched since it was opened.
    pub fn is_current(&self) -> Result<bool> {
        let repo = &self.repo;
        let local = repo.tip(NotesRef::Store.local());
        let tips = local.into_iter().chain(FetchHistory::update(repo)?.tips());
        Ok(tips.eq(self.tips.iter().copied())
            && self.ledger_length == Ledger::of(repo).length().unwrap_or(0))
    }

    /// The store as these commits have it.
    pub fn at(repo: &Repo, tips: impl IntoIterator<Item = ObjectId>) -> Self {
        let tips = Vec::from_iter(tips);
        let notes = Notes::new(repo);
        let mut roots = Vec::new();
        let mut unread_source = None;
        for tip in &tips {
            match repo.commit(*tip) {
                Ok(commit) if roots.contains(&commit.tree) => {}
                Ok(commit) => roots.push(commit.tree),
                Err(cause) => {
                    // An object of another kind has been read, and holds no receipts.
                    if !repo.has(*tip) {
                        unread_source = Some(cause.message.clone());
                    }
                    notes.report(cause.message);
                }
            }
        }
        Self {
            repo: repo.clone(),
            notes,
            tips,
            roots,
            unstored: Vec::new(),
            ledger_length: 0,
            may_repair: false,
            unread_source,
            lost_ref: None,
            unread_notes: Mutex::default(),
            last_read: Mutex::default(),
        }
    }

    /// The receipts in the note on `tree`, newest first. The name is only an index: their signed
    /// fields decide.
    pub fn filed_under(&self, tree: ObjectId) -> Result<Arc<[Signed]>> {
        if let Some(receipts) = self.last_read.lock().get(&tree) {
            return Ok(Arc::clone(receipts));
        }

        let ReadNote {
            mut receipts,
            unread,
        } = match self.read_note(tree) {
            Err(cause) if cause.code == ErrorCode::EvidenceMissing && self.may_repair => {
                self.read_note_anew(tree)?
            }
            read => read?,
        };
        if let Some(why) = unread {
            self.notes.report(why.clone());
            self.unread_notes.lock().insert(tree, why);
        }
        receipts.sort_unstable_by(Signed::newest_first);
        // A forged signature on the same bytes must not displace the real one.
        receipts.dedup_by(|later, kept| {
            let same = later.id() == kept.id();
            if same && signing::verify(kept) != Signature::Good {
                mem::swap(later, kept);
            }
            same
        });

        let receipts: Arc<[Signed]> = receipts.into();
        let mut last_read = self.last_read.lock();
        if last_read.len() > Self::REMEMBERED_NOTES {
            last_read.clear();
        }
        last_read.insert(tree, Arc::clone(&receipts));
        Ok(receipts)
    }

    /// Why `filed_under` did not give all that there is on `tree`, if it did not.
    pub(super) fn unread_on(&self, tree: ObjectId) -> Option<String> {
        self.unread_notes.lock().get(&tree).cloned()
    }

    fn read_note(&self, tree: ObjectId) -> Result<ReadNote> {
        let mut blobs = BTreeSet::new();
        let mut unread = self.unread_source.clone().or(self.lost_ref.clone());
        for root in &self.roots {
            let located = self.notes.locate(*root, tree)?;
            blobs.extend(located.blobs);
            unread = unread.or(located.oversized.map(|(folder, _)| oversized_tree(folder)));
        }
        let mut note = self.decode(tree, blobs)?;
        note.unread = note.unread.or(unread);
        let is_filed_here = |signed: &&Signed| note_names(&self.repo, signed, None).contains(&tree);
        note.receipts
            .extend(self.unstored.iter().filter(is_filed_here).cloned());
        Ok(note)
    }

    /// For a note with an object that has gone. A later write may have replaced it, and otherwise it
    /// is damage.
    fn read_note_anew(&self, tree: ObjectId) -> Result<ReadNote> {
        let read = || Self::open_as_found(&self.repo)?.read_note(tree);
        if let Ok(note) = read() {
            return Ok(note);
        }
        repair_local_refs(&self.repo);
        Ok(read().unwrap_or_else(|cause| ReadNote {
            receipts: Vec::new(),
            unread: Some(cause.message),
        }))
    }

    /// The notes on these trees, which are about to be asked for again.
    pub fn read_ahead(&self, trees: impl Iterator<Item = ObjectId>) -> Result<Vec<Arc<[Signed]>>> {
        self.last_read.lock().clear();
        trees.map(|tree| self.filed_under(tree)).collect()
    }

    fn decode(
        &self,
        name: ObjectId,
        blobs: impl IntoIterator<Item = ObjectId>,
    ) -> Result<ReadNote> {
        let mut texts = Vec::new();
        let mut unread = None;
        for blob in blobs {
            let text = self.notes.text(blob)?;
            if !text.is_whole {
                unread = Some(oversized_note(blob));
            }
            texts.push(text.bytes);
        }
        let mut candidates = Vec::new();
        let mut skipped = 0;
        for line in texts.iter().flat_map(|text| lines(text)) {
            if (MIN_LINE_BYTES..=MAX_LINE_BYTES).contains(&line.len()) {
                candidates.push(line);
            } else {
                skipped += 1;
            }
        }
        candidates.sort_unstable();
        candidates.dedup();

        let decode = |line: &&[u8]| Signed::decode(line).ok();
        let receipts: Vec<Signed> = if candidates.len() > MANY_LINES {
            candidates.par_iter().filter_map(decode).collect()
        } else {
            candidates.iter().filter_map(decode).collect()
        };

        skipped += candidates.len() - receipts.len();
        if skipped > 0 {
            let skipped = text::count(skipped, "line");
            self.notes
                .report(format!("{skipped} in the note on {name} could not be read"));
        }
        Ok(ReadNote { receipts, unread })
    }

    /// Visits the receipts in each note of `root` that differs from `old`, with the note's name.
    pub(super) fn changed(
        &self,
        old: Option<ObjectId>,
        root: ObjectId,
        visit: &mut dyn FnMut(ObjectId, Signed),
    ) -> Result<()> {
        let mut visited = HashSet::new();
        self.notes
            .changed(old, root, Walk::Quick, &mut |name, blob| {
                if visited.insert(blob) {
                    for signed in self.decode(name, [blob])?.receipts {
                        visit(name, signed);
                    }
                }
                Ok(())
            })
    }

    /// The receipts that `other` does not hold under the same trees, or holds only with a bad
    /// signature.
    pub fn missing_from(&self, other: &Store, walk: Walk) -> Result<BTreeSet<Digest>> {
        let mut missing = BTreeSet::new();
        self.each_missing_from(other, walk, &mut |signed| {
            missing.insert(signed.id());
        })?;
        Ok(missing)
    }

    pub fn each_missing_from(
        &self,
        other: &Store,
        walk: Walk,
        visit: &mut dyn FnMut(&Signed),
    ) -> Result<()> {
        let their_root = other.roots.first().copied();
        for root in &self.roots {
            self.notes
                .changed(their_root, *root, walk, &mut |name, blob| {
                    let theirs = other.filed_under(name)?;
                    let theirs: HashMap<Digest, &Signed> =
                        theirs.iter().map(|signed| (signed.id(), signed)).collect();
                    for mine in self.decode(name, [blob])?.receipts {
                        if theirs
                            .get(&mine.id())
                            .is_none_or(|copy| is_spoiled_copy(copy, &mine))
                        {
                            visit(&mine);
                        }
                    }
                    Ok(())
                })?;
        }
        Ok(())
    }

    /// The default remote, if this store is empty and a plain fetch would leave it so.
    pub fn never_fetched_from(&self) -> Option<String> {
        if !self.roots.is_empty() {
            return None;
        }
        config::default_remote(&self.repo).filter(|remote| !is_fetched_by_git(&self.repo, remote))
    }

    /// What was skipped as malformed so far.
    pub fn take_problems(&self) -> Vec<String> {
        self.notes.take_problems()
    }
}

/// Whether `copy` has lost the good signature that `original` has.
fn is_spoiled_copy(copy: &Signed, original: &Signed) -> bool {
    copy.line != original.line
        && signing::verify(copy) != Signature::Good
        && signing::verify(original) == Signature::Good
}
