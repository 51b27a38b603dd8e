//! Git notes trees whose notes are sets of lines. Whatever came from a remote is untrusted input.

use super::note_lines::{MAX_KEPT_BYTES, MAX_LOADED_BYTES, ReceiptFilter, each_line, lines};
use crate::model::error::{During, Error, ErrorCode, OrLog, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::MAX_LINE_BYTES;
use crate::model::text;
use crate::sys::git::{BString, ByteSlice, Item, Place, Repo};
use parking_lot::Mutex;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::io::{BufWriter, Seek, Write};
use std::mem;
use std::sync::Arc;

pub const MAX_TREE_BYTES: u64 = 16 << 20;
/// The hex digits in the name of a folder.
const FOLDER_DIGITS: usize = 2;
/// Notes are two folders deep from the start, so that every tree that a write touches stays small.
const NOTE_DEPTH: usize = 2;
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

pub fn oversized_note(blob: ObjectId) -> String {
    format!("note {blob} is larger than can be read")
}

fn too_large(what: &str) -> Error {
    Error::new(
        ErrorCode::BadInput,
        format!("{what}, so changing it could drop receipts"),
        "see `git receipt audit` for the ref that has it",
    )
}

/// Where the lines of one note are.
#[derive(Default)]
pub struct Located {
    pub blobs: Vec<ObjectId>,
    /// A folder on the way that is too large to read, and how deep it is.
    pub oversized: Option<(ObjectId, usize)>,
}

pub struct NoteText {
    pub bytes: Vec<u8>,
    pub is_whole: bool,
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

    fn is_oversized(&self, tree: ObjectId) -> bool {
        !self.trees.lock().contains_key(&tree) && self.repo.size_of(tree) > Some(MAX_TREE_BYTES)
    }

    /// A tree that is missing or oversized is an error: going past it would drop receipts.
    pub fn entries(&self, tree: ObjectId) -> Result<Arc<Entries>> {
        if let Some(entries) = self.trees.lock().get(&tree) {
            return Ok(Arc::clone(entries));
        }

        if self.is_oversized(tree) {
            return Err(too_large(&oversized_tree(tree)));
        }
        let entries = Arc::new(Entries::from_iter(self.repo.entries(tree)?));

        let mut trees = self.trees.lock();
        if trees.len() > MAX_CACHED_TREES || entries.len() > LARGE_TREE_ENTRIES {
            trees.clear();
        }
        trees.insert(tree, Arc::clone(&entries));
        Ok(entries)
    }

    /// The note on `name`, under any fan-out.
    pub fn locate(&self, root: ObjectId, name: ObjectId) -> Result<Located> {
        let hex = name.to_string();
        let mut found = Located::default();
        let mut tree = root;
        for prefix_length in (0..=MAX_PREFIX).step_by(FOLDER_DIGITS) {
            if self.is_oversized(tree) {
                self.report(oversized_tree(tree));
                found.oversized = Some((tree, prefix_length / FOLDER_DIGITS));
                break;
            }
            let rest = &hex.as_bytes()[prefix_length..];
            let entries = self.entries(tree)?;
            found
                .blobs
                .extend(entries.get(rest.as_bstr()).and_then(|item| item.as_blob()));

            let folder = entries.get(rest[..FOLDER_DIGITS].as_bstr());
            match folder.and_then(|item| item.as_tree()) {
                Some(subtree) => tree = subtree,
                None => break,
            }
        }
        Ok(found)
    }

    fn is_large(&self, blob: ObjectId) -> bool {
        self.repo.size_of(blob) > Some(MAX_LOADED_BYTES)
    }

    /// Of a very large note, only the receipts are kept, and only up to a limit.
    pub fn text(&self, blob: ObjectId) -> Result<NoteText> {
        if !self.is_large(blob) {
            return Ok(NoteText {
                bytes: self.repo.blob(blob)?,
                is_whole: true,
            });
        }

        let mut filter = ReceiptFilter::default();
        // Left to grow, it would double just past the limit.
        let size = self.repo.size_of(blob).unwrap_or(0) as usize;
        let mut bytes = Vec::with_capacity(size.min(MAX_KEPT_BYTES + MAX_LINE_BYTES) + 1);
        let is_whole = self.copy_receipts(blob, &mut filter, &mut bytes, MAX_KEPT_BYTES)?;
        if !is_whole {
            self.report(oversized_note(blob));
        } else if filter.has_skipped {
            self.report(format!(
                "note {blob} holds oversized lines or lines that are not receipts"
            ));
        }
        Ok(NoteText { bytes, is_whole })
    }

    /// Says whether it read all of the note.
    fn copy_receipts(
        &self,
        blob: ObjectId,
        filter: &mut ReceiptFilter,
        out: &mut dyn Write,
        room: usize,
    ) -> Result<bool> {
        let mut is_whole = true;
        let read = self.repo.stream_blob(blob, |note| {
            is_whole = filter.copy(note, out, room).during("read a note")?;
            Ok(())
        });
        // Git fails when its output is not read to the end, which says nothing of the note.
        if is_whole {
            read?;
        }
        Ok(is_whole)
    }

    pub fn has_line(&self, root: ObjectId, name: ObjectId, line: &[u8]) -> Result<bool> {
        let mut is_found = false;
        for blob in self.locate(root, name)?.blobs {
            if self.is_large(blob) {
                each_line(&self.repo, blob, &mut |_, other| is_found |= other == line)
                    .or_log("search a large note");
            } else {
                is_found |= memchr::memmem::find(&self.repo.blob(blob)?, line).is_some();
            }
        }
        Ok(is_found)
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

            if self.is_oversized(folder.tree) {
                self.report(oversized_tree(folder.tree));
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
            let Located { blobs, oversized } = self.locate(root, *name)?;
            // A folder that cannot be read cannot be written either, so the note goes above it.
            let depth = oversized.map_or(NOTE_DEPTH, |(_, depth)| {
                depth.saturating_sub(1).min(NOTE_DEPTH)
            });
            let new_lines: Vec<&[u8]> = new_lines.iter().map(Vec::as_slice).collect();
            if let Some(note) = self.joined(&blobs, &new_lines)? {
                edits.push((note_path(*name, depth), note));
            }
        }
        self.repo.edit_tree(
            root,
            edits
                .iter()
                .map(|(path, item)| (path.as_ref(), Some(*item))),
        )
    }

    /// A note with the lines of `blobs` and `new_lines`. Nothing if there are new lines and all are known.
    fn joined(&self, blobs: &[ObjectId], new_lines: &[&[u8]]) -> Result<Option<Item>> {
        if blobs.iter().any(|blob| self.is_large(*blob)) {
            return self.joined_in_flat_memory(blobs, new_lines).map(Some);
        }

        let texts: Vec<Vec<u8>> = blobs
            .iter()
            .map(|blob| self.repo.blob(*blob))
            .collect::<Result<_>>()?;
        let mut sorted: BTreeSet<&[u8]> = texts.iter().flat_map(|text| lines(text)).collect();
        if !new_lines.is_empty() && new_lines.iter().all(|line| sorted.contains(line)) {
            return Ok(None);
        }
        sorted.extend(new_lines);
        let mut text = Vec::new();
        for line in sorted.into_iter().filter(|it| it.len() <= MAX_LINE_BYTES) {
            text.extend_from_slice(line);
            text.push(b'\n');
        }
        Ok(Some(Item::file(
            self.repo.write_blob(&text, Place::Repository)?,
        )))
    }

    /// The lines stay in their order, and those that are no receipts are left out.
    fn joined_in_flat_memory(&self, blobs: &[ObjectId], new_lines: &[&[u8]]) -> Result<Item> {
        const ACTION: &str = "write a large note";
        let mut draft =
            BufWriter::new(tempfile::tempfile_in(self.repo.common_dir()).during(ACTION)?);
        let mut filter = ReceiptFilter::default();
        for blob in blobs {
            if !self.copy_receipts(*blob, &mut filter, &mut draft, usize::MAX)? {
                return Err(too_large(&oversized_note(*blob)));
            }
        }
        // The notes on commits have lines of another kind, so the new ones are not filtered.
        for line in new_lines.iter().filter(|line| !filter.has_seen(line)) {
            draft
                .write_all(&[line, &b"\n"[..]].concat())
                .during(ACTION)?;
        }

        let size = draft.stream_position().during(ACTION)?;
        draft.rewind().during(ACTION)?;
        Ok(Item::file(self.repo.write_blob_from(
            draft.get_mut(),
            size,
            Place::Repository,
        )?))
    }

    /// The union of two notes trees. Only what `ours` has and `theirs` lacks is read.
    pub fn merge(&self, ours: ObjectId, theirs: ObjectId) -> Result<ObjectId> {
        if self.is_oversized(theirs) {
            return Err(too_large(&oversized_tree(theirs)));
        }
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
                self.joined(&[other, mine], &[])?
                    .unwrap_or(Item::file(other))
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

fn note_path(name: ObjectId, depth: usize) -> BString {
    let mut path = name.to_string();
    for folders in (1..=depth).rev() {
        path.insert(folders * FOLDER_DIGITS, '/');
    }
    path.into()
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
