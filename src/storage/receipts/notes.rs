//! Git notes trees whose notes are sets of lines. Whatever came from a remote is untrusted input.

use super::note_lines::{MAX_LOADED_BYTES, ReceiptFilter, lines};
use crate::model::error::{During, Error, ErrorCode, OrLog, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::MAX_LINE_BYTES;
use crate::model::text;
use crate::sys::git::{BString, ByteSlice, Item, Place, Repo};
use parking_lot::Mutex;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::mem;
use std::sync::Arc;

pub const MAX_TREE_BYTES: u64 = 16 << 20;
/// The hex digits in the name of a folder.
const FOLDER_DIGITS: usize = 2;
/// The most hex digits of a note's name that folders may spell.
const MAX_PREFIX: usize = 16;
/// Far more entries than any honest push changes.
const MAX_VISITS: usize = 2_000_000;
const MAX_PROBLEMS: usize = 1000;
const MAX_CACHED_TREES: usize = 1024;
/// A tree with more entries than this has the cache to itself.
const LARGE_TREE_ENTRIES: usize = 1024;
const MAX_SHOWN_NAME_CHARS: usize = 70;

/// How to walk a tree. A crafted one can name one subtree billions of times.
#[derive(Clone, Copy, PartialEq)]
pub enum Walk {
    /// Looks at each subtree once, wherever else it stands.
    Quick,
    /// Looks at every path, or fails.
    Exhaustive,
}

/// Lines to add, by the name of their note.
pub type Additions = BTreeMap<ObjectId, Vec<Vec<u8>>>;
type Entries = BTreeMap<BString, Item>;
/// The union of each pair of trees that has been merged.
type Merged = HashMap<(ObjectId, ObjectId), ObjectId>;

/// What an entry of a notes tree is.
pub enum NotesEntry {
    Note {
        name: ObjectId,
        blob: ObjectId,
    },
    Folder {
        prefix: String,
        tree: ObjectId,
    },
    /// Neither, with a sentence that says so.
    Stray(String),
}

impl NotesEntry {
    /// `prefix` is the hex digits that the folders above it spell.
    pub fn of(repo: &Repo, prefix: &str, name: &BString, item: Item) -> Self {
        let hex = format!("{prefix}{name}");
        match (repo.format().parse(&hex), item.as_blob(), item.as_tree()) {
            (Some(name), Some(blob), _) => Self::Note { name, blob },
            (None, _, Some(tree)) if name.len() == FOLDER_DIGITS && prefix.len() < MAX_PREFIX => {
                Self::Folder { prefix: hex, tree }
            }
            _ => {
                let shown = text::clip(&hex, MAX_SHOWN_NAME_CHARS);
                Self::Stray(format!("`{shown}` is not a note"))
            }
        }
    }
}

/// A folder of a notes tree that is still to be read, and the one that it is compared with.
pub struct PendingFolder {
    pub prefix: String,
    pub tree: ObjectId,
    pub other: Option<ObjectId>,
}

impl PendingFolder {
    pub fn root(tree: ObjectId, other: Option<ObjectId>) -> Self {
        Self {
            prefix: String::new(),
            tree,
            other,
        }
    }
}

pub fn oversized_tree(tree: ObjectId) -> String {
    format!("tree {tree} is over {} MiB", MAX_TREE_BYTES >> 20)
}

pub struct Notes {
    repo: Repo,
    trees: Mutex<HashMap<ObjectId, Arc<Entries>>>,
    problems: Mutex<BTreeSet<String>>,
}

impl Notes {
    pub fn new(repo: &Repo) -> Self {
        Self {
            repo: repo.clone(),
            trees: Mutex::default(),
            problems: Mutex::default(),
        }
    }

    /// Remembers something that was skipped.
    pub fn report(&self, problem: String) {
        let mut problems = self.problems.lock();
        if problems.len() < MAX_PROBLEMS {
            problems.insert(problem);
        }
    }

    pub fn take_problems(&self) -> Vec<String> {
        mem::take(&mut *self.problems.lock()).into_iter().collect()
    }

    /// An oversized tree counts as empty. A missing one is an error: merging past it would drop
    /// receipts.
    fn entries(&self, tree: ObjectId) -> Result<Arc<Entries>> {
        if let Some(entries) = self.trees.lock().get(&tree) {
            return Ok(Arc::clone(entries));
        }

        let entries = if self.repo.size_of(tree) > Some(MAX_TREE_BYTES) {
            self.report(oversized_tree(tree));
            Arc::default()
        } else {
            Arc::new(Entries::from_iter(self.repo.entries(tree)?))
        };

        let mut trees = self.trees.lock();
        if trees.len() > MAX_CACHED_TREES || entries.len() > LARGE_TREE_ENTRIES {
            trees.clear();
        }
        trees.insert(tree, Arc::clone(&entries));
        Ok(entries)
    }

    /// The blobs of the note on `name`, under any fan-out.
    pub fn blobs(&self, root: ObjectId, name: ObjectId) -> Result<Vec<ObjectId>> {
        let hex = name.to_string();
        let mut blobs = Vec::new();
        let mut tree = root;
        for prefix_length in (0..=MAX_PREFIX).step_by(FOLDER_DIGITS) {
            let rest = &hex.as_bytes()[prefix_length..];
            let entries = self.entries(tree)?;
            blobs.extend(entries.get(rest.as_bstr()).and_then(|item| item.as_blob()));

            let folder = entries.get(rest[..FOLDER_DIGITS].as_bstr());
            match folder.and_then(|item| item.as_tree()) {
                Some(subtree) => tree = subtree,
                None => break,
            }
        }
        Ok(blobs)
    }

    /// A note's text. Of a very large one, only the receipts are kept.
    pub fn text(&self, blob: ObjectId) -> Result<Vec<u8>> {
        if self.repo.size_of(blob) <= Some(MAX_LOADED_BYTES) {
            return self.repo.blob(blob);
        }

        let mut filter = ReceiptFilter::default();
        let read = self
            .repo
            .stream_blob(blob, |stream| filter.read(stream).during("read a note"));
        if filter.has_skipped {
            // Git fails when its output is not read to the end, so `read` says nothing here.
            self.report(format!(
                "note {blob} holds oversized lines or lines that are not receipts"
            ));
        } else {
            read?;
        }
        Ok(filter.kept)
    }

    /// Visits the name and the blob of each note that `new` has and `old` has not, or has with
    /// other content. What is not a note is reported.
    pub fn changed(
        &self,
        old: Option<ObjectId>,
        new: ObjectId,
        walk: Walk,
        visit: &mut dyn FnMut(ObjectId, ObjectId) -> Result<()>,
    ) -> Result<()> {
        let mut pending = vec![PendingFolder::root(new, old)];
        let mut visited = HashSet::new();
        let mut visits = 0;
        while let Some(folder) = pending.pop() {
            if folder.other == Some(folder.tree) {
                continue;
            }
            if walk == Walk::Quick && !visited.insert(folder.tree) {
                continue;
            }

            let entries = self.entries(folder.tree)?;
            visits += entries.len();
            if walk == Walk::Exhaustive && visits > MAX_VISITS {
                return Err(Error::new(
                    ErrorCode::BadInput,
                    "too much of the store changes to tell that no receipt is lost",
                    "push with `git receipt push`, which only adds",
                ));
            }

            let before = folder
                .other
                .and_then(|old| self.entries(old).or_log("read an earlier notes tree"))
                .unwrap_or_default();
            for (name, item) in entries.iter() {
                let old_item = before.get(name);
                if old_item == Some(item) {
                    continue;
                }
                match NotesEntry::of(&self.repo, &folder.prefix, name, *item) {
                    NotesEntry::Note { name, blob } => visit(name, blob)?,
                    NotesEntry::Folder { prefix, tree } => {
                        let other = old_item.and_then(|item| item.as_tree());
                        pending.push(PendingFolder {
                            prefix,
                            tree,
                            other,
                        });
                    }
                    NotesEntry::Stray(problem) => self.report(problem),
                }
            }
        }
        Ok(())
    }

    /// `root` with these lines added to each note.
    pub fn add(&self, root: ObjectId, additions: &Additions) -> Result<ObjectId> {
        let mut edits = Vec::new();
        for (name, new_lines) in additions {
            let texts = self.texts(self.blobs(root, *name)?)?;
            let known: BTreeSet<&[u8]> = texts.iter().flat_map(|text| lines(text)).collect();
            let new_lines = new_lines.iter().map(Vec::as_slice);
            if new_lines.clone().all(|line| known.contains(line)) {
                continue;
            }

            let note = self.write_note(known.into_iter().chain(new_lines))?;
            edits.push((note_path(*name), note));
        }
        self.repo.edit_tree(
            root,
            edits
                .iter()
                .map(|(path, item)| (path.as_ref(), Some(*item))),
        )
    }

    pub fn texts(&self, blobs: impl IntoIterator<Item = ObjectId>) -> Result<Vec<Vec<u8>>> {
        blobs.into_iter().map(|blob| self.text(blob)).collect()
    }

    fn write_note<'a>(&self, lines: impl Iterator<Item = &'a [u8]>) -> Result<Item> {
        let sorted: BTreeSet<&[u8]> = lines.filter(|line| line.len() <= MAX_LINE_BYTES).collect();
        let mut text = Vec::new();
        for line in sorted {
            text.extend_from_slice(line);
            text.push(b'\n');
        }
        Ok(Item::file(self.repo.write_blob(&text, Place::Repository)?))
    }

    /// The union of two notes trees. Only what `ours` has and `theirs` lacks is read.
    pub fn merge(&self, ours: ObjectId, theirs: ObjectId) -> Result<ObjectId> {
        self.merge_below(ours, theirs, 0, &mut Merged::new())
    }

    fn merge_below(
        &self,
        ours: ObjectId,
        theirs: ObjectId,
        depth: usize,
        merged: &mut Merged,
    ) -> Result<ObjectId> {
        if ours == theirs || ours.is_empty_tree() || depth > MAX_PREFIX / FOLDER_DIGITS {
            return Ok(theirs);
        }
        if let Some(known) = merged.get(&(ours, theirs)) {
            return Ok(*known);
        }

        let mut entries = Entries::clone(&*self.entries(theirs)?);
        for (name, &mine) in self.entries(ours)?.iter() {
            let other = *entries.get(name).unwrap_or(&mine);
            let item = if mine == other {
                mine
            } else if let Some((mine, other)) = mine.as_tree().zip(other.as_tree()) {
                Item::tree(self.merge_below(mine, other, depth + 1, merged)?)
            } else if let Some((mine, other)) = mine.as_blob().zip(other.as_blob()) {
                self.write_note(lines(&self.text(mine)?).chain(lines(&self.text(other)?)))?
            } else {
                fitting_item(name, mine, other)
            };
            entries.insert(name.clone(), item);
        }

        let tree = self.repo.make_tree(entries)?;
        merged.insert((ours, theirs), tree);
        Ok(tree)
    }
}

/// Notes are two folders deep from the start, so that every tree that a write touches stays small.
fn note_path(name: ObjectId) -> BString {
    let hex = name.to_string();
    format!("{}/{}/{}", &hex[..2], &hex[2..4], &hex[4..]).into()
}

/// Of two items of different kinds, the one that belongs under `name`: a folder has a name of two
/// digits, and a note has a longer one.
fn fitting_item(name: &BString, mine: Item, other: Item) -> Item {
    if name.len() == FOLDER_DIGITS {
        other.as_tree().map_or(mine, Item::tree)
    } else {
        other.as_blob().map_or(mine, Item::file)
    }
}
