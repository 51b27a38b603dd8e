//! Git notes trees whose notes are sets of lines. Whatever came from a remote is untrusted input.

use crate::model::error::{During, Error, ErrorCode, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::{MAX_LINE_BYTES, Signed};
use crate::sys::git::{BString, ByteSlice, Item, Place, Repo};
use parking_lot::Mutex;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;

const MAX_TREE_BYTES: u64 = 16 << 20;
/// A larger note is streamed, and only the receipts in it are kept.
const MAX_UNFILTERED_BYTES: u64 = 16 << 20;
/// The most that is kept of one note, and the most that is read of it.
const MAX_NOTE_BYTES: usize = 128 << 20;
const MAX_STREAMED_BYTES: u64 = 4 << 30;

/// The most hex digits of a note's name that folders may spell.
const MAX_PREFIX: usize = 16;
/// Far more entries than any honest push changes.
const MAX_VISITS: usize = 2_000_000;

/// A crafted tree can name one subtree billions of times.
#[derive(Clone, Copy, PartialEq)]
pub enum Walk {
    /// Looks at each subtree once, wherever else it stands.
    Quick,
    /// Looks at every path, or fails.
    Exhaustive,
}

type Entries = BTreeMap<BString, Item>;

pub struct Notes {
    repo: Repo,
    trees: Mutex<HashMap<ObjectId, Arc<Entries>>>,
    problems: Mutex<BTreeSet<String>>,
}

pub fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_str("\n").filter(|line| !line.is_empty())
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
        if problems.len() < 1000 {
            problems.insert(problem);
        }
    }

    pub fn take_problems(&self) -> Vec<String> {
        std::mem::take(&mut *self.problems.lock())
            .into_iter()
            .collect()
    }

    /// An oversized tree counts as empty. A missing one is an error: merging past it would drop receipts.
    fn entries(&self, tree: ObjectId) -> Result<Arc<Entries>> {
        if let Some(entries) = self.trees.lock().get(&tree) {
            return Ok(Arc::clone(entries));
        }
        let entries = if self.repo.size_of(tree) > Some(MAX_TREE_BYTES) {
            self.report(format!("tree {tree} is over {} MiB", MAX_TREE_BYTES >> 20));
            Arc::default()
        } else {
            Arc::new(Entries::from_iter(self.repo.entries(tree)?))
        };
        let mut trees = self.trees.lock();
        if trees.len() > 1024 || entries.len() > 1024 {
            trees.clear();
        }
        trees.insert(tree, Arc::clone(&entries));
        Ok(entries)
    }

    /// The blobs of the note on `name`, under any fan-out.
    pub fn blobs(&self, root: ObjectId, name: ObjectId) -> Result<Vec<ObjectId>> {
        let hex = name.to_string();
        let (mut rest, mut tree, mut blobs) = (hex.as_bytes(), Some(root), Vec::new());
        while let Some(entries) = tree
            .filter(|_| hex.len() - rest.len() <= MAX_PREFIX)
            .map(|tree| self.entries(tree))
            .transpose()?
        {
            blobs.extend(entries.get(rest.as_bstr()).and_then(|item| item.as_blob()));
            tree = entries
                .get(rest[..2].as_bstr())
                .and_then(|item| item.as_tree());
            rest = &rest[2..];
        }
        Ok(blobs)
    }

    /// A note's text, in bounded memory.
    pub fn text(&self, blob: ObjectId) -> Result<Vec<u8>> {
        if self.repo.size_of(blob) <= Some(MAX_UNFILTERED_BYTES) {
            return self.repo.blob(blob);
        }
        let mut kept = Vec::new();
        let mut skipped = false;
        let filtered = self.repo.stream_blob(blob, |stream| {
            keep_receipts(stream, &mut kept, &mut skipped).during("read a note")
        });
        if skipped {
            self.report(format!(
                "note {blob} holds oversized lines or lines that are not receipts"
            ));
        } else {
            filtered?;
        }
        Ok(kept)
    }

    /// Visits each note of `new` that `old` does not have as it stands. What is not a note is reported.
    pub fn changed(
        &self,
        old: Option<ObjectId>,
        new: ObjectId,
        walk: Walk,
        visit: &mut dyn FnMut(ObjectId, ObjectId) -> Result<()>,
    ) -> Result<()> {
        let mut pending = vec![(String::new(), old, new)];
        let (mut visited, mut visits) = (HashSet::new(), 0);
        while let Some((prefix, old, new)) = pending.pop() {
            if old == Some(new) || (walk == Walk::Quick && !visited.insert(new)) {
                continue;
            }
            visits += self.entries(new)?.len();
            if walk == Walk::Exhaustive && visits > MAX_VISITS {
                return Err(Error::new(
                    ErrorCode::BadInput,
                    "too much of the store changes to tell that no receipt is lost",
                    "push with `git receipt push`, which only adds",
                ));
            }
            let before = old
                .and_then(|old| self.entries(old).ok())
                .unwrap_or_default();
            for (name, item) in self
                .entries(new)?
                .iter()
                .filter(|(name, item)| before.get(*name) != Some(item))
            {
                let hex = format!("{prefix}{name}");
                match (
                    self.repo.format().parse(&hex),
                    item.as_blob(),
                    item.as_tree(),
                ) {
                    (Some(name), Some(blob), _) => visit(name, blob)?,
                    (None, _, Some(tree)) if name.len() == 2 && prefix.len() < MAX_PREFIX => {
                        pending.push((hex, before.get(name).and_then(|item| item.as_tree()), tree));
                    }
                    _ => self.report(format!(
                        "`{}` is not a note",
                        crate::model::text::clip(&hex, 70)
                    )),
                }
            }
        }
        Ok(())
    }

    /// `root` with these lines added to each note.
    pub fn add(
        &self,
        root: ObjectId,
        additions: &BTreeMap<ObjectId, Vec<Vec<u8>>>,
    ) -> Result<ObjectId> {
        let mut edits = Vec::new();
        for (name, new_lines) in additions {
            let hex = name.to_string();
            // Two levels from the start: every tree that a write touches stays small for good.
            let path = BString::from(format!("{}/{}/{}", &hex[..2], &hex[2..4], &hex[4..]));
            let present = self.blobs(root, *name)?;
            let texts = present
                .iter()
                .map(|blob| self.text(*blob))
                .collect::<Result<Vec<_>>>()?;
            let known: BTreeSet<&[u8]> = texts.iter().flat_map(|text| lines(text)).collect();
            if !new_lines.iter().all(|line| known.contains(line.as_slice())) {
                edits.push((
                    path,
                    self.write_note(known.into_iter().chain(new_lines.iter().map(Vec::as_slice)))?,
                ));
            }
        }
        self.repo.edit_tree(
            root,
            edits
                .iter()
                .map(|(path, item)| (path.as_ref(), Some(*item))),
        )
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
        self.merge_below(ours, theirs, 0, &mut HashMap::new())
    }

    fn merge_below(
        &self,
        ours: ObjectId,
        theirs: ObjectId,
        depth: usize,
        merged: &mut HashMap<(ObjectId, ObjectId), ObjectId>,
    ) -> Result<ObjectId> {
        if ours == theirs || ours.is_empty_tree() || depth > 8 {
            return Ok(theirs);
        }
        if let Some(known) = merged.get(&(ours, theirs)) {
            return Ok(*known);
        }
        let mut entries = Entries::clone(&*self.entries(theirs)?);
        for (name, &mine) in self.entries(ours)?.iter() {
            let other = *entries.get(name).unwrap_or(&mine);
            let item = match (
                mine.as_tree().zip(other.as_tree()),
                mine.as_blob().zip(other.as_blob()),
            ) {
                _ if mine == other => mine,
                (Some((mine, other)), _) => {
                    Item::tree(self.merge_below(mine, other, depth + 1, merged)?)
                }
                (_, Some((mine, other))) => {
                    self.write_note(lines(&self.text(mine)?).chain(lines(&self.text(other)?)))?
                }
                // One of the two is junk: a folder has a name of two digits, a note a longer one.
                _ if name.len() == 2 => other.as_tree().map_or(mine, Item::tree),
                _ => other.as_blob().map_or(mine, Item::file),
            };
            entries.insert(name.clone(), item);
        }
        let tree = self.repo.make_tree(entries)?;
        merged.insert((ours, theirs), tree);
        Ok(tree)
    }
}

fn keep_receipts(stream: &mut dyn Read, kept: &mut Vec<u8>, skipped: &mut bool) -> io::Result<()> {
    let mut stream = BufReader::with_capacity(1 << 16, stream.take(MAX_STREAMED_BYTES));
    let mut seen = HashSet::new();
    let mut line = Vec::new();
    while stream
        .by_ref()
        .take(MAX_LINE_BYTES as u64 + 1)
        .read_until(b'\n', &mut line)?
        > 0
    {
        if line.len() > MAX_LINE_BYTES && !line.ends_with(b"\n") {
            stream.skip_until(b'\n')?;
            *skipped = true;
        } else if line.len() < 128 || kept.len() > MAX_NOTE_BYTES || Signed::decode(&line).is_err()
        {
            *skipped = true;
        } else if seen.insert(crate::model::receipt::Digest::of(&line)) {
            kept.extend(line.trim_ascii_end().iter().chain(b"\n"));
        }
        line.clear();
    }
    *skipped |= stream.get_ref().limit() == 0;
    Ok(())
}
