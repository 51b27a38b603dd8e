//! Trees: read, edit and compare them without an index.

use super::error::failed;
use super::{BStr, BString, ByteSlice, Place, Repo};
use crate::model::error::{Error, ErrorCode, Result};
use crate::model::ids::ObjectId;
use crate::model::mode::Mode;
use gix::objs::Kind;
use gix::objs::tree::EntryKind;
use rayon::prelude::*;
use std::collections::BTreeMap;

/// Deeper trees are refused, so that a crafted one cannot exhaust the stack.
const MAX_DEPTH: usize = 512;
/// So many folders side by side are read on all cores.
const MANY_FOLDERS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Item {
    pub mode: Mode,
    pub id: ObjectId,
}

impl Item {
    pub fn tree(id: ObjectId) -> Self {
        Self {
            mode: Mode::Tree,
            id,
        }
    }

    pub fn file(id: ObjectId) -> Self {
        Self {
            mode: Mode::File,
            id,
        }
    }

    pub fn is_regular_file(self) -> bool {
        matches!(self.mode, Mode::File | Mode::Executable)
    }

    pub fn as_tree(self) -> Option<ObjectId> {
        match self.mode {
            Mode::Tree => Some(self.id),
            _ => None,
        }
    }

    pub fn as_blob(self) -> Option<ObjectId> {
        match self.mode {
            Mode::Tree | Mode::Submodule => None,
            _ => Some(self.id),
        }
    }
}

/// A name or path, and what stands there.
pub type TreeEntry = (BString, Item);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub path: BString,
    pub before: Option<Item>,
    pub after: Option<Item>,
}

pub(super) fn encode_entry(out: &mut Vec<u8>, name: &[u8], item: Item) {
    for part in [
        item.mode.octal().as_bytes(),
        b" ",
        name,
        b"\0",
        item.id.as_bytes(),
    ] {
        out.extend_from_slice(part);
    }
}

fn malformed(message: String) -> Error {
    Error::new(
        ErrorCode::BadInput,
        message,
        "check the repository with `git fsck`",
    )
}

fn has_name_twice(tree: ObjectId) -> Error {
    malformed(format!("tree {tree} has two entries of one name"))
}

pub(super) fn join(folder: &BStr, name: &BStr) -> BString {
    if folder.is_empty() {
        name.into()
    } else {
        [folder.as_bytes(), b"/", name].concat().into()
    }
}

pub(super) fn ensure_depth(depth: usize) -> Result<()> {
    if depth > MAX_DEPTH {
        return Err(malformed(format!(
            "a tree is nested more than {MAX_DEPTH} folders deep"
        )));
    }
    Ok(())
}

/// For the path of a file that is to go into a tree.
pub fn ensure_path_depth(path: &[u8]) -> Result<()> {
    if path.len() <= MAX_DEPTH {
        return Ok(());
    }
    ensure_depth(memchr::memchr_iter(b'/', path).count()).map_err(|cause| Error {
        hint: format!(
            "remove or ignore what is under {}",
            path.split_str("/").next().unwrap_or_default().as_bstr()
        ),
        ..cause
    })
}

/// Git sorts a folder as if its name ended in a slash.
fn sort_key((name, item): &TreeEntry) -> impl Iterator<Item = &u8> {
    let suffix: &[u8] = if item.mode == Mode::Tree { b"/" } else { b"" };
    name.iter().chain(suffix)
}

impl Repo {
    pub fn entries(&self, tree: ObjectId) -> Result<Vec<TreeEntry>> {
        let bytes = self.read(tree, Kind::Tree)?;
        let entries = gix::objs::TreeRefIter::from_bytes(&bytes, tree.0.kind()).map(|entry| {
            let entry = entry.map_err(failed("read a tree"))?;
            let mode = match entry.mode.kind() {
                EntryKind::Blob => Mode::File,
                EntryKind::BlobExecutable => Mode::Executable,
                EntryKind::Link => Mode::Symlink,
                EntryKind::Commit => Mode::Submodule,
                EntryKind::Tree => Mode::Tree,
            };
            Ok((
                entry.filename.to_owned(),
                Item {
                    mode,
                    id: ObjectId(entry.oid.to_owned()),
                },
            ))
        });
        entries.collect()
    }

    pub fn item_at(&self, tree: ObjectId, path: impl AsRef<[u8]>) -> Result<Option<Item>> {
        let mut item = Some(Item::tree(tree));
        for name in path.as_ref().split_str("/") {
            let Some(tree) = item.and_then(Item::as_tree) else {
                return Ok(None);
            };
            item = self
                .entries(tree)?
                .into_iter()
                .find(|(entry, _)| entry == name)
                .map(|(_, item)| item);
        }
        Ok(item)
    }

    /// Computes a tree in memory. `write_tree` puts it on disk.
    pub fn make_tree(&self, entries: impl IntoIterator<Item = TreeEntry>) -> Result<ObjectId> {
        let mut entries = Vec::from_iter(entries);
        entries.sort_by(|a, b| sort_key(a).cmp(sort_key(b)));
        let mut bytes = Vec::new();
        for (name, item) in entries {
            encode_entry(&mut bytes, &name, item);
        }
        self.remember_tree(bytes)
    }

    pub(super) fn remember_tree(&self, bytes: Vec<u8>) -> Result<ObjectId> {
        let id = self.hash(Kind::Tree, &bytes)?;
        self.unwritten.lock().insert(id, bytes);
        Ok(id)
    }

    /// Writes the computed parts of `tree`, children first. Gives the bytes written.
    pub fn write_tree(&self, tree: ObjectId, place: Place) -> Result<u64> {
        let Some(bytes) = self.unwritten.lock().get(&tree).cloned() else {
            return Ok(0);
        };
        let mut written = 0;
        for child in self
            .entries(tree)?
            .into_iter()
            .filter_map(|(_, item)| item.as_tree())
        {
            written += self.write_tree(child, place)?;
        }

        if place == Place::Repository {
            self.write(Kind::Tree, &bytes, place)?;
            self.unwritten.lock().remove(&tree);
        } else if !self.refresh_snapshot_object(tree) && !self.gix().has_object(tree.0) {
            self.write(Kind::Tree, &bytes, place)?;
            written += bytes.len() as u64;
        }
        Ok(written)
    }

    /// Copies among the snapshots the folders in which `tree` differs from `base`. Git may have them only
    /// for the index's sake, or for a stash's. Gives the bytes written.
    pub fn copy_changed_folders(&self, base: ObjectId, tree: ObjectId) -> Result<u64> {
        if base == tree {
            return Ok(0);
        }
        let mut written = 0;
        let earlier = BTreeMap::from_iter(self.entries(base)?);
        for (name, item) in self.entries(tree)? {
            if let Some(folder) = item.as_tree() {
                let was = earlier.get(&name).and_then(|it| it.as_tree());
                written +=
                    self.copy_changed_folders(was.unwrap_or(self.format().empty_tree()), folder)?;
            }
        }
        if !self.refresh_snapshot_object(tree) {
            let bytes = self.read(tree, Kind::Tree)?;
            self.write(Kind::Tree, &bytes, Place::Snapshots)?;
            written += bytes.len() as u64;
        }
        Ok(written)
    }

    /// `tree` with each path set or removed. Only the trees along those paths are rebuilt.
    pub fn edit_tree<'a>(
        &self,
        tree: ObjectId,
        edits: impl IntoIterator<Item = (&'a BStr, Option<Item>)>,
    ) -> Result<ObjectId> {
        let mut below: BTreeMap<&BStr, Vec<_>> = BTreeMap::new();
        let mut here = Vec::new();
        for (path, item) in edits {
            match path.split_once_str("/") {
                Some((folder, rest)) => below
                    .entry(folder.as_bstr())
                    .or_default()
                    .push((rest.as_bstr(), item)),
                None => here.push((path, item)),
            }
        }
        if below.is_empty() && here.is_empty() {
            return Ok(tree);
        }

        let empty = self.format().empty_tree();
        let mut entries = BTreeMap::from_iter(self.entries(tree)?);
        // A name can turn from file to folder or back in one edit: remove, then descend, then add.
        for (name, _) in here.iter().filter(|(_, item)| item.is_none()) {
            if entries
                .get(*name)
                .is_some_and(|item| item.mode != Mode::Tree)
            {
                entries.remove(*name);
            }
        }
        for (folder, edits) in below {
            let subtree = entries.get(folder).and_then(|item| item.as_tree());
            let edited = self.edit_tree(subtree.unwrap_or(empty), edits)?;
            if edited != empty {
                entries.insert(folder.into(), Item::tree(edited));
            } else if subtree.is_some() {
                entries.remove(folder);
            }
        }
        for (name, item) in here {
            if let Some(item) = item {
                entries.insert(name.into(), item);
            }
        }
        self.make_tree(entries)
    }

    /// The files that differ, by path. Equal subtrees are not read.
    pub fn diff(&self, before: ObjectId, after: ObjectId) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        self.diff_below("".into(), before, after, 0, &mut changes)?;
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(changes)
    }

    /// Every file of `tree`, by path.
    pub fn files(&self, tree: ObjectId) -> Result<Vec<TreeEntry>> {
        let mut files = self.files_below("".into(), tree, 0)?;
        files.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(files)
    }

    fn files_below(&self, folder: &BStr, tree: ObjectId, depth: usize) -> Result<Vec<TreeEntry>> {
        ensure_depth(depth)?;
        let entries = self.entries(tree)?;
        let mut names = foldhash::HashSet::default();
        if !entries.iter().all(|(name, _)| names.insert(name)) {
            return Err(has_name_twice(tree));
        }
        let (folders, mut files): (Vec<TreeEntry>, Vec<TreeEntry>) = entries
            .iter()
            .map(|(name, item)| (join(folder, name.as_ref()), *item))
            .partition(|(_, item)| item.mode == Mode::Tree);

        let read = |(path, item): &TreeEntry| self.files_below(path.as_ref(), item.id, depth + 1);
        let below: Result<Vec<_>> = if folders.len() >= MANY_FOLDERS {
            folders.par_iter().map(read).collect()
        } else {
            folders.iter().map(read).collect()
        };
        files.extend(below?.into_iter().flatten());
        Ok(files)
    }

    fn diff_below(
        &self,
        folder: &BStr,
        before: ObjectId,
        after: ObjectId,
        depth: usize,
        changes: &mut Vec<Change>,
    ) -> Result<()> {
        if before == after {
            return Ok(());
        }
        ensure_depth(depth)?;

        let mut pairs: BTreeMap<BString, [Option<Item>; 2]> = BTreeMap::new();
        for (side, tree) in [before, after].into_iter().enumerate() {
            for (name, item) in self.entries(tree)? {
                if pairs.entry(name).or_default()[side].replace(item).is_some() {
                    return Err(has_name_twice(tree));
                }
            }
        }

        for (name, pair) in pairs
            .into_iter()
            .filter(|(_, [before, after])| before != after)
        {
            let path = join(folder, name.as_ref());
            let [old_tree, new_tree] = pair.map(|item| {
                item.and_then(Item::as_tree)
                    .unwrap_or(self.format().empty_tree())
            });
            self.diff_below(path.as_ref(), old_tree, new_tree, depth + 1, changes)?;
            let [before, after] = pair.map(|item| item.filter(|item| item.mode != Mode::Tree));
            if before != after {
                changes.push(Change {
                    path,
                    before,
                    after,
                });
            }
        }
        Ok(())
    }
}
