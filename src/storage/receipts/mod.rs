//! Receipts as git notes. Readers take the union of the local ref and whatever was fetched.

mod catalog;
mod commit_notes;
mod inspect;
mod notes;
mod restore;
mod write;

pub use catalog::Catalog;
pub use commit_notes::line as commit_note;
pub use inspect::{Inspection, Note, Trouble};
pub use notes::Walk;
pub use restore::Restorer;
pub use write::Writer;

use crate::model::error::Result;
use crate::model::receipt::{Digest, MAX_LINE_BYTES, Signed};
use crate::sys::git::{ObjectId, Repo};
use crate::trust::signing::{self, Signature};
use notes::Notes;
use rayon::prelude::*;
use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

const TRACKING_PREFIX: &str = "refs/receipts-remote/";

/// One of the two refs that are shared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NotesRef {
    /// Notes on trees, holding the receipts.
    Store,
    /// Notes on commits, for `git log`. No verdict reads them.
    Notes,
}

impl NotesRef {
    pub const ALL: [Self; 2] = [Self::Store, Self::Notes];

    pub fn local(self) -> &'static str {
        match self {
            Self::Store => "refs/receipts/store",
            Self::Notes => "refs/receipts/notes",
        }
    }

    fn leaf(self) -> &'static str {
        &self.local()["refs/receipts/".len()..]
    }

    pub fn tracking(self, remote: &str) -> String {
        format!("{TRACKING_PREFIX}{remote}/{}", self.leaf())
    }

    /// What was last fetched, from every remote.
    fn fetched(self, repo: &Repo) -> Result<Vec<ObjectId>> {
        let is_mine = |(name, _): &(String, ObjectId)| name.rsplit('/').next() == Some(self.leaf());
        Ok(repo
            .refs_under(TRACKING_PREFIX)?
            .into_iter()
            .filter(is_mine)
            .map(|(_, tip)| tip)
            .collect())
    }
}

/// A glob, so that a remote with no receipts breaks no fetch, into a namespace that `--prune` may empty.
pub fn fetch_refspec(remote: &str) -> String {
    format!("+refs/receipts/*:{TRACKING_PREFIX}{remote}/*")
}

pub struct Store<'r> {
    repo: &'r Repo,
    notes: Notes<'r>,
    /// The notes trees that are read, the local one first.
    roots: Vec<ObjectId>,
    last_read: RefCell<HashMap<ObjectId, Rc<[Signed]>>>,
}

impl<'r> Store<'r> {
    /// How many notes stay decoded.
    pub const REMEMBERED_NOTES: usize = 64;

    pub fn open(repo: &'r Repo) -> Result<Self> {
        Ok(Self::at(
            repo,
            repo.tip(NotesRef::Store.local())
                .into_iter()
                .chain(NotesRef::Store.fetched(repo)?),
        ))
    }

    /// On a server: the store with what a push is bringing, given as its refs and their new tips.
    pub fn with_pushed<'a>(
        repo: &'r Repo,
        mut pushed: impl Iterator<Item = (&'a str, Option<ObjectId>)>,
    ) -> Self {
        let incoming =
            pushed.find_map(|(name, tip)| tip.filter(|_| name == NotesRef::Store.local()));
        Self::at(
            repo,
            repo.tip(NotesRef::Store.local())
                .into_iter()
                .chain(incoming),
        )
    }

    /// The store as these commits have it.
    pub fn at(repo: &'r Repo, tips: impl IntoIterator<Item = ObjectId>) -> Self {
        let mut store = Self {
            repo,
            notes: Notes::new(repo),
            roots: Vec::new(),
            last_read: RefCell::default(),
        };
        for tip in tips {
            match repo.commit(tip) {
                Ok(commit) if store.roots.contains(&commit.tree) => {}
                Ok(commit) => store.roots.push(commit.tree),
                Err(cause) => store.notes.report(cause.message),
            }
        }
        store
    }

    /// The receipts in the note on `tree`, newest first. The name is only an index: their signed fields decide.
    pub fn filed_under(&self, tree: ObjectId) -> Result<Rc<[Signed]>> {
        if let Some(receipts) = self.last_read.borrow().get(&tree) {
            return Ok(Rc::clone(receipts));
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
                std::mem::swap(later, kept);
            }
            same
        });
        let receipts: Rc<[Signed]> = receipts.into();
        let mut last_read = self.last_read.borrow_mut();
        if last_read.len() > Self::REMEMBERED_NOTES {
            last_read.clear();
        }
        last_read.insert(tree, Rc::clone(&receipts));
        Ok(receipts)
    }

    /// The notes on these trees, which are about to be asked for again.
    pub fn read_ahead(&self, trees: impl Iterator<Item = ObjectId>) -> Result<Vec<Rc<[Signed]>>> {
        self.last_read.borrow_mut().clear();
        trees.map(|tree| self.filed_under(tree)).collect()
    }

    fn decode(
        &self,
        name: ObjectId,
        blobs: impl IntoIterator<Item = ObjectId>,
    ) -> Result<Vec<Signed>> {
        let texts = blobs
            .into_iter()
            .map(|blob| self.notes.text(blob))
            .collect::<Result<Vec<_>>>()?;
        let mut skipped = 0;
        let mut plausible = |line: &&[u8]| {
            let fits = (128..=MAX_LINE_BYTES).contains(&line.len());
            skipped += usize::from(!fits);
            fits
        };
        let mut lines: Vec<&[u8]> = texts
            .iter()
            .flat_map(|text| notes::lines(text))
            .filter(&mut plausible)
            .collect();
        lines.sort_unstable();
        lines.dedup();
        let decode = |line: &&[u8]| Signed::decode(line).ok();
        let receipts: Vec<Signed> = if lines.len() > 200 {
            lines.par_iter().filter_map(decode).collect()
        } else {
            lines.iter().filter_map(decode).collect()
        };
        skipped += lines.len() - receipts.len();
        if skipped > 0 {
            self.notes.report(format!(
                "{} in the note on {name} could not be read",
                crate::model::text::count(skipped, "line")
            ));
        }
        Ok(receipts)
    }

    /// Visits the receipts in each note of `root` that differs from `old`, with the note's name.
    fn changed(
        &self,
        old: Option<ObjectId>,
        root: ObjectId,
        visit: &mut dyn FnMut(ObjectId, Signed),
    ) -> Result<()> {
        let mut visited = HashSet::new();
        self.notes
            .changed(old, root, Walk::Quick, &mut |name, blob| {
                if visited.insert(blob) {
                    self.decode(name, [blob])?
                        .into_iter()
                        .for_each(|signed| visit(name, signed));
                }
                Ok(())
            })
    }

    /// The receipts that `other` does not hold, as they stand and under the same trees.
    pub fn missing_from(&self, other: &Store, walk: Walk) -> Result<BTreeSet<Digest>> {
        let mut missing = BTreeSet::new();
        for root in &self.roots {
            self.notes.changed(
                other.roots.first().copied(),
                *root,
                walk,
                &mut |name, blob| {
                    let theirs = other.filed_under(name)?;
                    let theirs: HashMap<Digest, &Signed> =
                        theirs.iter().map(|signed| (signed.id(), signed)).collect();
                    let lacks = |mine: &Signed| match theirs.get(&mine.id()) {
                        Some(kept) => {
                            kept.line != mine.line
                                && signing::verify(kept) != Signature::Good
                                && signing::verify(mine) == Signature::Good
                        }
                        None => true,
                    };
                    missing.extend(
                        self.decode(name, [blob])?
                            .iter()
                            .filter(|mine| lacks(mine))
                            .map(Signed::id),
                    );
                    Ok(())
                },
            )?;
        }
        Ok(missing)
    }

    /// The default remote, if this store is empty and a plain fetch would leave it so.
    pub fn never_fetched_from(&self) -> Option<String> {
        let remote = self
            .roots
            .is_empty()
            .then(|| crate::trust::config::default_remote(self.repo))??;
        (!self
            .repo
            .settings(&format!("remote.{remote}.fetch"))
            .contains(&fetch_refspec(&remote)))
        .then_some(remote)
    }

    /// What was skipped as malformed so far.
    pub fn take_problems(&self) -> Vec<String> {
        self.notes.take_problems()
    }
}
