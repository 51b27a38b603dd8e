//! Reads the receipts that are filed under a tree.

use super::note_lines::{MIN_LINE_BYTES, lines};
use super::notes::{Notes, Walk};
use super::refs::{NotesRef, fetch_refspec};
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::receipt::{Digest, MAX_LINE_BYTES, Signed};
use crate::model::text;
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
    last_read: Mutex<HashMap<ObjectId, Arc<[Signed]>>>,
}

impl Store {
    /// How many notes stay decoded.
    pub const REMEMBERED_NOTES: usize = 64;

    pub fn open(repo: &Repo) -> Result<Self> {
        Ok(Self::at(repo, current_tips(repo)?))
    }

    /// Whether no receipt was stored or fetched since it was opened.
    pub fn is_current(&self) -> Result<bool> {
        Ok(self.tips == current_tips(&self.repo)?)
    }

    /// On a server: the store with what a push is bringing, given as its refs and their new tips.
    pub fn with_pushed<'a>(
        repo: &Repo,
        mut pushed: impl Iterator<Item = (&'a str, Option<ObjectId>)>,
    ) -> Self {
        let incoming = pushed.find_map(|(name, tip)| {
            if name == NotesRef::Store.local() {
                tip
            } else {
                None
            }
        });
        Self::at(
            repo,
            repo.tip(NotesRef::Store.local())
                .into_iter()
                .chain(incoming),
        )
    }

    /// The store as these commits have it.
    pub fn at(repo: &Repo, tips: impl IntoIterator<Item = ObjectId>) -> Self {
        let tips = Vec::from_iter(tips);
        let notes = Notes::new(repo);
        let mut roots = Vec::new();
        for tip in &tips {
            match repo.commit(*tip) {
                Ok(commit) if roots.contains(&commit.tree) => {}
                Ok(commit) => roots.push(commit.tree),
                Err(cause) => notes.report(cause.message),
            }
        }
        Self {
            repo: repo.clone(),
            notes,
            tips,
            roots,
            last_read: Mutex::default(),
        }
    }

    /// The receipts in the note on `tree`, newest first. The name is only an index: their signed
    /// fields decide.
    pub fn filed_under(&self, tree: ObjectId) -> Result<Arc<[Signed]>> {
        if let Some(receipts) = self.last_read.lock().get(&tree) {
            return Ok(Arc::clone(receipts));
        }

        let mut blobs = BTreeSet::new();
        for root in &self.roots {
            blobs.extend(self.notes.blobs(*root, tree)?);
        }
        let mut receipts = self.decode(tree, blobs)?;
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

    /// The notes on these trees, which are about to be asked for again.
    pub fn read_ahead(&self, trees: impl Iterator<Item = ObjectId>) -> Result<Vec<Arc<[Signed]>>> {
        self.last_read.lock().clear();
        trees.map(|tree| self.filed_under(tree)).collect()
    }

    fn decode(
        &self,
        name: ObjectId,
        blobs: impl IntoIterator<Item = ObjectId>,
    ) -> Result<Vec<Signed>> {
        let texts = self.notes.texts(blobs)?;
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
        Ok(receipts)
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
                    for signed in self.decode(name, [blob])? {
                        visit(name, signed);
                    }
                }
                Ok(())
            })
    }

    /// The receipts that `other` does not hold under the same trees, or holds only with a bad
    /// signature.
    pub fn missing_from(&self, other: &Store, walk: Walk) -> Result<BTreeSet<Digest>> {
        let their_root = other.roots.first().copied();
        let mut missing = BTreeSet::new();
        for root in &self.roots {
            self.notes
                .changed(their_root, *root, walk, &mut |name, blob| {
                    let theirs = other.filed_under(name)?;
                    let theirs: HashMap<Digest, &Signed> =
                        theirs.iter().map(|signed| (signed.id(), signed)).collect();
                    for mine in self.decode(name, [blob])? {
                        if theirs
                            .get(&mine.id())
                            .is_none_or(|copy| is_spoiled_copy(copy, &mine))
                        {
                            missing.insert(mine.id());
                        }
                    }
                    Ok(())
                })?;
        }
        Ok(missing)
    }

    /// The default remote, if this store is empty and a plain fetch would leave it so.
    pub fn never_fetched_from(&self) -> Option<String> {
        if !self.roots.is_empty() {
            return None;
        }
        let remote = config::default_remote(&self.repo)?;
        let refspecs = self.repo.settings(&format!("remote.{remote}.fetch"));
        if refspecs.contains(&fetch_refspec(&remote)) {
            None
        } else {
            Some(remote)
        }
    }

    /// What was skipped as malformed so far.
    pub fn take_problems(&self) -> Vec<String> {
        self.notes.take_problems()
    }
}

fn current_tips(repo: &Repo) -> Result<Vec<ObjectId>> {
    let mut tips = Vec::from_iter(repo.tip(NotesRef::Store.local()));
    tips.extend(NotesRef::Store.fetched(repo)?.map(|fetched| fetched.tip));
    Ok(tips)
}

/// Whether `copy` has lost the good signature that `original` has.
fn is_spoiled_copy(copy: &Signed, original: &Signed) -> bool {
    copy.line != original.line
        && signing::verify(copy) != Signature::Good
        && signing::verify(original) == Signature::Good
}
