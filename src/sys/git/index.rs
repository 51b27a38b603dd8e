//! Reads the user's index, and never writes it.

use super::error::failed;
use super::repo::OpenedBy;
use super::tree::encode_entry;
use super::{BStr, ByteSlice, Item, Mode, Repo};
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::sys::platform::{FileStat, FileTime};
use gix::index::entry::{Flags, Mode as IndexMode};
use gix::index::extension::Tree as CachedTree;
use std::collections::HashMap;
use std::env;

/// The stage of our side of a conflict. An entry with no conflict has stage zero.
const OUR_STAGE: u32 = 2;

#[derive(Clone, Copy)]
pub struct IndexEntry<'a> {
    /// Ends in a slash for a folder that a sparse index has not expanded.
    pub path: &'a BStr,
    pub item: Item,
    /// Present only if a file with this stat is sure to have the content of `item`.
    pub stat: Option<FileStat>,
    pub skip_worktree: bool,
    /// False for a conflict or an intent to add, which have no place in a tree.
    pub staged: bool,
}

pub struct Index {
    pub(super) state: gix::index::State,
    stat_is_reliable: bool,
}

impl Repo {
    pub fn index(&self) -> Result<Index> {
        // During `git commit -a`, hooks are given the index that is about to be committed.
        let given = match self.opened_by {
            OpenedBy::Discovery => env::var_os("GIT_INDEX_FILE"),
            OpenedBy::Parent | OpenedBy::Path => None,
        };
        let path = given.map_or_else(|| self.git_dir.join("index"), Into::into);
        let file = gix::index::File::at_or_default(
            path,
            self.gix().object_hash(),
            true,
            Default::default(),
        );
        let mut state: gix::index::State = file.map_err(failed("read the index"))?.into();
        if state.is_sparse() {
            self.expand_folders_on_disk(&mut state)?;
        }

        // Under these settings git can record a fresh stat beside a stale id.
        let is_lax = self.flag("core.trustCtime") == Some(false)
            || self.flag("core.ignoreStat") == Some(true)
            || self
                .setting("core.checkStat")
                .is_some_and(|level| level == "minimal");
        Ok(Index {
            state,
            stat_is_reliable: !is_lax,
        })
    }

    /// Replaces each folder of a sparse index that is on disk after all with its files.
    fn expand_folders_on_disk(&self, state: &mut gix::index::State) -> Result<()> {
        let mut folders = Vec::new();
        state.remove_entries(|_, path, entry| {
            let expand = entry.mode.is_sparse() && self.folder_is_on_disk(path);
            if expand {
                folders.push((path.to_owned(), ObjectId(entry.id)));
            }
            expand
        });

        for (folder, tree) in folders {
            for (path, item) in self.files(tree)? {
                let path = [folder.as_bytes(), &path].concat();
                state.dangerously_push_entry(
                    Default::default(),
                    item.id.0,
                    Flags::SKIP_WORKTREE,
                    index_mode(item.mode),
                    path.as_bstr(),
                );
            }
        }
        state.sort_entries();
        state.remove_tree();
        Ok(())
    }

    fn folder_is_on_disk(&self, folder: &BStr) -> bool {
        let name = folder.trim_end_with(|c| c == '/');
        self.path_of(name.as_bstr())
            .is_ok_and(|path| path.symlink_metadata().is_ok())
    }

    /// The tree of the staged entries, reusing the subtrees that git has cached.
    pub fn staged_tree(&self, index: &Index, entries: &[IndexEntry]) -> Result<ObjectId> {
        self.tree_below(entries, 0, index.state.tree())
    }

    /// All of `entries` are in one folder, whose path takes the first `prefix_length` bytes of
    /// theirs.
    fn tree_below(
        &self,
        mut entries: &[IndexEntry],
        prefix_length: usize,
        cached: Option<&CachedTree>,
    ) -> Result<ObjectId> {
        if let Some(cached) = cached
            && cached.num_entries == Some(entries.len() as u32)
        {
            return Ok(ObjectId(cached.id));
        }

        let children: HashMap<&[u8], &CachedTree> = cached
            .iter()
            .flat_map(|cached| &cached.children)
            .map(|child| (child.name.as_slice(), child))
            .collect();
        let mut bytes = Vec::new();
        while let Some(first) = entries.first() {
            let mut taken = 1;
            match first.path[prefix_length..].split_once_str("/") {
                None if first.staged => {
                    encode_entry(&mut bytes, &first.path[prefix_length..], first.item)
                }
                None => {}
                // A folder of a sparse index.
                Some((name, b"")) => encode_entry(&mut bytes, name, first.item),
                Some((name, _)) => {
                    let prefix = &first.path[..=prefix_length + name.len()];
                    taken = entries.partition_point(|entry| entry.path.starts_with(prefix));
                    let subtree = self.tree_below(
                        &entries[..taken],
                        prefix.len(),
                        children.get(name).copied(),
                    )?;
                    if !subtree.is_empty_tree() {
                        encode_entry(&mut bytes, name, Item::tree(subtree));
                    }
                }
            }
            entries = &entries[taken..];
        }
        self.remember_tree(bytes)
    }
}

impl Index {
    pub fn tracks(&self, path: &BStr) -> bool {
        self.state.entry_by_path(path).is_some()
    }

    /// One entry per path, in git's order.
    pub fn entries(&self) -> Vec<IndexEntry<'_>> {
        let written = self.state.timestamp();
        let written = (written.unix_seconds() as u32, written.nanoseconds());

        let mut entries: Vec<IndexEntry> = Vec::with_capacity(self.state.entries().len());
        for entry in self.state.entries() {
            let path = entry.path(&self.state);
            let is_conflict = entry.stage_raw() != 0;
            // Of a conflict, our side is kept, or the first one if there is no such side.
            if is_conflict && entries.last().is_some_and(|last| last.path == path) {
                if entry.stage_raw() != OUR_STAGE {
                    continue;
                }
                entries.pop();
            }

            let staged = !is_conflict && !entry.flags.contains(Flags::INTENT_TO_ADD);
            entries.push(IndexEntry {
                path,
                item: Item {
                    mode: tree_mode(entry.mode),
                    id: ObjectId(entry.id),
                },
                stat: if self.stat_is_reliable && staged {
                    trusted_stat(entry, written)
                } else {
                    None
                },
                skip_worktree: entry.flags.contains(Flags::SKIP_WORKTREE),
                staged,
            });
        }
        entries
    }
}

/// The entry's stat, unless the file could have other content and still have that stat.
fn trusted_stat(entry: &gix::index::Entry, index_written: FileTime) -> Option<FileStat> {
    let stat = FileStat {
        changed: (entry.stat.ctime.secs, entry.stat.ctime.nsecs),
        modified: (entry.stat.mtime.secs, entry.stat.mtime.nsecs),
        inode: entry.stat.ino,
        size: entry.stat.size,
    };

    // A file from the same clock tick as the index may have changed again within that tick.
    let is_too_recent = stat.changed.max(stat.modified) >= index_written;
    // Git zeroes the size of an entry that it found to be stale in that way.
    let is_marked_stale = stat.size == 0 && !entry.id.is_empty_blob();
    let is_unchecked_by_git = entry
        .flags
        .intersects(Flags::ASSUME_VALID | Flags::SKIP_WORKTREE);
    if is_too_recent || is_marked_stale || is_unchecked_by_git {
        None
    } else {
        Some(stat)
    }
}

fn tree_mode(mode: IndexMode) -> Mode {
    match mode {
        IndexMode::FILE_EXECUTABLE => Mode::Executable,
        IndexMode::SYMLINK => Mode::Symlink,
        IndexMode::COMMIT => Mode::Submodule,
        IndexMode::DIR => Mode::Tree,
        _ => Mode::File,
    }
}

fn index_mode(mode: Mode) -> IndexMode {
    match mode {
        Mode::File => IndexMode::FILE,
        Mode::Executable => IndexMode::FILE_EXECUTABLE,
        Mode::Symlink => IndexMode::SYMLINK,
        Mode::Submodule => IndexMode::COMMIT,
        Mode::Tree => IndexMode::DIR,
    }
}
