//! The notes trees as they stand, for readers that must see what others skip, and go on past damage.

use super::NotesRef;
use super::refs::TRACKING_PREFIX;
use crate::model::error::{During, Result};
use crate::model::ids::ObjectId;
use crate::model::receipt::MAX_LINE_BYTES;
use crate::sys::git::Repo;
use std::collections::{HashMap, HashSet};
use std::io::{self, BufRead, BufReader, Read};

/// Larger trees are not read, and larger notes are streamed.
const MAX_LOADED_BYTES: u64 = 16 << 20;
const MAX_STREAMED_BYTES: u64 = 4 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Note {
    /// The tree or commit that it is a note on.
    pub name: ObjectId,
    pub blob: ObjectId,
}

pub enum Trouble {
    /// Why git cannot give an object.
    Unreadable(String),
    /// Something that has no place in a notes tree.
    Stray(String),
}

pub struct Inspection<'r> {
    pub repo: &'r Repo,
}

impl Inspection<'_> {
    /// The local ref and every fetched one, with their tips.
    pub fn refs(&self, notes_ref: NotesRef) -> Result<Vec<(String, ObjectId)>> {
        let mut refs = self.repo.refs_under(TRACKING_PREFIX)?;
        refs.retain(|(name, _)| name.rsplit('/').next() == Some(notes_ref.leaf()));
        refs.splice(
            0..0,
            self.repo
                .tip(notes_ref.local())
                .map(|tip| (notes_ref.local().to_owned(), tip)),
        );
        Ok(refs)
    }

    /// Whether the local ref's file is there and names nothing, as after a power cut.
    pub fn is_broken(&self, notes_ref: NotesRef) -> bool {
        self.repo.common_dir().join(notes_ref.local()).is_file()
            && self.repo.tip(notes_ref.local()).is_none()
    }

    /// Every note of the commit `tip`.
    pub fn notes(&self, tip: ObjectId, troubles: &mut Vec<Trouble>) -> Vec<Note> {
        match self.repo.commit(tip) {
            Ok(commit) => self.differing(commit.tree, None, troubles),
            Err(cause) => {
                troubles.push(Trouble::Unreadable(cause.message));
                Vec::new()
            }
        }
    }

    /// The notes that the last `depth` commits of `tip` replaced or removed.
    pub fn replaced(&self, tip: ObjectId, depth: usize) -> Vec<Note> {
        let line = std::iter::successors(self.repo.commit(tip).ok(), |commit| {
            self.repo.commit(*commit.parents.first()?).ok()
        });
        let roots: Vec<ObjectId> = line
            .map(|commit| commit.tree)
            .take(depth.saturating_add(1))
            .collect();
        roots
            .windows(2)
            .flat_map(|pair| self.differing(pair[1], Some(pair[0]), &mut Vec::new()))
            .collect()
    }

    fn differing(
        &self,
        root: ObjectId,
        other: Option<ObjectId>,
        troubles: &mut Vec<Trouble>,
    ) -> Vec<Note> {
        let fits = |tree: &ObjectId| self.repo.size_of(*tree) <= Some(MAX_LOADED_BYTES);
        let (mut notes, mut pending) = (Vec::new(), vec![(String::new(), root, other)]);
        // A crafted tree can name one subtree billions of times.
        let mut visited = HashSet::new();
        while let Some((prefix, tree, other)) = pending.pop() {
            if !visited.insert(tree) {
                continue;
            }
            if !fits(&tree) {
                troubles.push(Trouble::Stray(format!(
                    "tree {tree} is over {} MiB",
                    MAX_LOADED_BYTES >> 20
                )));
                continue;
            }
            let entries = self
                .repo
                .entries(tree)
                .map_err(|cause| troubles.push(Trouble::Unreadable(cause.message)));
            let theirs: HashMap<_, _> = other
                .filter(fits)
                .and_then(|other| self.repo.entries(other).ok())
                .into_iter()
                .flatten()
                .collect();
            for (name, item) in entries
                .into_iter()
                .flatten()
                .filter(|(name, item)| theirs.get(name) != Some(item))
            {
                let hex = format!("{prefix}{name}");
                match (
                    self.repo.format().parse(&hex),
                    item.as_blob(),
                    item.as_tree(),
                ) {
                    (Some(name), Some(blob), _) => notes.push(Note { name, blob }),
                    (None, _, Some(tree)) if name.len() == 2 && prefix.len() < 16 => {
                        pending.push((
                            hex,
                            tree,
                            theirs.get(&name).and_then(|item| item.as_tree()),
                        ));
                    }
                    _ => troubles.push(Trouble::Stray(format!(
                        "`{}` is not a note",
                        crate::model::text::clip(&hex, 70)
                    ))),
                }
            }
        }
        notes
    }

    /// Visits each line that is not empty, with its number. An oversized one is cut just past the limit.
    pub fn each_line(&self, blob: ObjectId, visit: &mut dyn FnMut(u64, Vec<u8>)) -> Result<()> {
        if self.repo.size_of(blob) <= Some(MAX_LOADED_BYTES) {
            return split(self.repo.blob(blob)?.as_slice(), visit).during("read a note");
        }
        self.repo.stream_blob(blob, |stream| {
            split(
                BufReader::with_capacity(1 << 16, stream.take(MAX_STREAMED_BYTES)),
                visit,
            )
            .during("read a note")
        })
    }
}

fn split(mut text: impl BufRead, visit: &mut dyn FnMut(u64, Vec<u8>)) -> io::Result<()> {
    for number in 1.. {
        let mut line = Vec::new();
        if text
            .by_ref()
            .take(MAX_LINE_BYTES as u64 + 1)
            .read_until(b'\n', &mut line)?
            == 0
        {
            break;
        }
        if line.pop_if(|last| *last == b'\n').is_none() {
            text.skip_until(b'\n')?;
        }
        if !line.is_empty() {
            visit(number, line);
        }
    }
    Ok(())
}
