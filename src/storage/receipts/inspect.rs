//! Reads notes trees for the audit, which must see what other readers skip, and go on past damage.

use super::note_lines::each_line;
use super::notes::{MAX_TREE_BYTES, NotesEntry, PendingFolder, oversized_tree};
use super::refs::{NotesRef, RefTip};
use crate::model::error::{OrLog, Result};
use crate::model::ids::ObjectId;
use crate::sys::git::{BString, Item, Repo};
use std::collections::{HashMap, HashSet};
use std::iter;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Note {
    /// The tree or commit that it is a note on.
    pub name: ObjectId,
    pub blob: ObjectId,
}

pub enum NotesProblem {
    /// Why git cannot give an object.
    Unreadable(String),
    /// Something that has no place in a notes tree.
    Stray(String),
}

pub struct Inspection<'r> {
    pub repo: &'r Repo,
}

impl Inspection<'_> {
    /// The local ref, then every fetched one.
    pub fn refs(&self, notes_ref: NotesRef) -> Result<Vec<RefTip>> {
        let mut refs: Vec<RefTip> = notes_ref.fetched(self.repo)?.collect();
        if let Some(tip) = self.repo.tip(notes_ref.local()) {
            let name = notes_ref.local().to_owned();
            refs.insert(0, RefTip { name, tip });
        }
        Ok(refs)
    }

    /// Whether the local ref's file is there and names nothing, as after a power cut.
    pub fn is_broken(&self, notes_ref: NotesRef) -> bool {
        self.repo.common_dir().join(notes_ref.local()).is_file()
            && self.repo.tip(notes_ref.local()).is_none()
    }

    /// Every note of the commit `tip`.
    pub fn notes(&self, tip: ObjectId, problems: &mut Vec<NotesProblem>) -> Vec<Note> {
        match self.repo.commit(tip) {
            Ok(commit) => self.differing(commit.tree, None, problems),
            Err(cause) => {
                problems.push(NotesProblem::Unreadable(cause.message));
                Vec::new()
            }
        }
    }

    /// The notes that the last `depth` commits of `tip` replaced or removed.
    pub fn replaced(&self, tip: ObjectId, depth: usize) -> Vec<Note> {
        let read = |commit| self.repo.commit(commit).or_log("read the store's history");
        let commits = iter::successors(read(tip), |commit| read(*commit.parents.first()?));
        let roots: Vec<ObjectId> = commits
            .map(|commit| commit.tree)
            .take(depth.saturating_add(1))
            .collect();

        let mut notes = Vec::new();
        for &[newer, older] in roots.array_windows() {
            notes.extend(self.differing(older, Some(newer), &mut Vec::new()));
        }
        notes
    }

    /// The notes of `root` that `other` lacks, or has with other content.
    fn differing(
        &self,
        root: ObjectId,
        other: Option<ObjectId>,
        problems: &mut Vec<NotesProblem>,
    ) -> Vec<Note> {
        let mut notes = Vec::new();
        let mut pending = vec![PendingFolder::root(root, other)];
        // A crafted tree can name one subtree billions of times.
        let mut visited = HashSet::new();
        while let Some(folder) = pending.pop() {
            if !visited.insert(folder.tree) {
                continue;
            }
            let entries = match self.entries(folder.tree) {
                Ok(entries) => entries,
                Err(problem) => {
                    problems.push(problem);
                    continue;
                }
            };

            // Where the other tree cannot be read, every note differs.
            let theirs: HashMap<BString, Item> = match folder.other.map(|other| self.entries(other))
            {
                Some(Ok(entries)) => entries.into_iter().collect(),
                _ => HashMap::new(),
            };
            for (name, item) in entries {
                let their_item = theirs.get(&name);
                if their_item == Some(&item) {
                    continue;
                }
                match NotesEntry::of(self.repo, &folder.prefix, &name, item) {
                    NotesEntry::Note { name, blob } => notes.push(Note { name, blob }),
                    NotesEntry::Folder { prefix, tree } => {
                        let other = their_item.and_then(|item| item.as_tree());
                        pending.push(PendingFolder {
                            prefix,
                            tree,
                            other,
                        });
                    }
                    NotesEntry::Stray(what) => problems.push(NotesProblem::Stray(what)),
                }
            }
        }
        notes
    }

    fn entries(&self, tree: ObjectId) -> Result<Vec<(BString, Item)>, NotesProblem> {
        if self.repo.size_of(tree) > Some(MAX_TREE_BYTES) {
            return Err(NotesProblem::Stray(oversized_tree(tree)));
        }
        self.repo
            .entries(tree)
            .map_err(|cause| NotesProblem::Unreadable(cause.message))
    }

    /// Visits each line that is not empty, with its number. An oversized one is cut just past the
    /// limit.
    pub fn each_line(&self, blob: ObjectId, visit: &mut dyn FnMut(u64, Vec<u8>)) -> Result<()> {
        each_line(self.repo, blob, visit)
    }
}
