//! Reads the user's index, and never writes it.

use super::command::quoted_path;
use super::error::failed;
use super::repo::OpenedBy;
use super::tree::encode_entry;
use super::{BStr, BString, ByteSlice, Item, Mode, Repo};
use crate::model::error::{During, Result};
use crate::model::ids::ObjectId;
use crate::sys::platform::FileStat;
use gix::index::entry::{Flags, Mode as IndexMode};
use gix::index::extension::Tree as CachedTree;
use std::collections::HashMap;

#[derive(Clone, Copy)]
pub struct IndexEntry<'a> {
    /// Ends in a slash for a folder that a sparse index has not expanded.
    pub path: &'a BStr,
    pub item: Item,
    /// Only where it vouches for `item`.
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
            OpenedBy::Discovery => std::env::var_os("GIT_INDEX_FILE"),
            OpenedBy::Path => None,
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
        let lax = self.flag("core.trustCtime") == Some(false)
            || self.flag("core.ignoreStat") == Some(true)
            || self
                .setting("core.checkStat")
                .is_some_and(|level| level == "minimal");
        Ok(Index {
            state,
            stat_is_reliable: !lax,
        })
    }

    fn expand_folders_on_disk(&self, state: &mut gix::index::State) -> Result<()> {
        let mut folders = Vec::new();
        state.remove_entries(|_, path, entry| {
            let on_disk = || {
                self.path_of(path.trim_end_with(|c| c == '/').as_bstr())
                    .is_ok_and(|path| path.symlink_metadata().is_ok())
            };
            let expand = entry.mode.is_sparse() && on_disk();
            if expand {
                folders.push((path.to_owned(), ObjectId(entry.id)));
            }
            expand
        });
        for (folder, tree) in folders {
            for (path, item) in self.files(tree)? {
                let mode = IndexMode::from_bits_truncate(
                    u32::from_str_radix(item.mode.octal(), 8).unwrap_or_default(),
                );
                let path = [folder.as_bytes(), &path].concat();
                state.dangerously_push_entry(
                    Default::default(),
                    item.id.0,
                    Flags::SKIP_WORKTREE,
                    mode,
                    path.as_bstr(),
                );
            }
        }
        state.sort_entries();
        state.remove_tree();
        Ok(())
    }

    /// The tree of the staged entries, reusing the subtrees that git has cached.
    pub fn staged_tree(&self, index: &Index, entries: &[IndexEntry]) -> Result<ObjectId> {
        self.tree_below(entries, 0, index.state.tree())
    }

    fn tree_below(
        &self,
        mut entries: &[IndexEntry],
        depth: usize,
        cached: Option<&CachedTree>,
    ) -> Result<ObjectId> {
        if let Some(cached) =
            cached.filter(|cached| cached.num_entries == Some(entries.len() as u32))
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
            match first.path[depth..].split_once_str("/") {
                None if first.staged => encode_entry(&mut bytes, &first.path[depth..], first.item),
                None => {}
                Some((name, b"")) => encode_entry(&mut bytes, name, first.item),
                Some((name, _)) => {
                    let prefix = &first.path[..=depth + name.len()];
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

    /// What `git add` would store for these files, written among the snapshots.
    /// Each comes with what the index has for it, which decides how line endings are treated.
    pub fn clean(&self, files: &[(&BStr, Option<Item>)]) -> Result<HashMap<BString, ObjectId>> {
        std::fs::create_dir_all(self.snapshot_dir()).during("make the folder for snapshots")?;
        let scratch = tempfile::tempdir_in(self.state_dir()).during("make a scratch folder")?;
        let git = |verb: &str| {
            let settings = "-c core.safecrlf=false -c core.splitIndex=false -c core.fsmonitor=false -c core.sparseCheckout=false";
            self.git(&format!(
                "{settings} -c core.ignoreStat=false -c core.hooksPath=/dev/null {verb}"
            ))
            .env("GIT_INDEX_FILE", scratch.path().join("index"))
            .env("GIT_OBJECT_DIRECTORY", self.snapshot_dir())
            .env(
                "GIT_ALTERNATE_OBJECT_DIRECTORIES",
                quoted_path(&self.objects_dir()),
            )
        };
        let (mut known, mut paths) = (Vec::new(), Vec::new());
        for (path, item) in files {
            if let Some(item) = item.filter(|item| item.as_blob().is_some()) {
                known.extend(
                    [
                        format!("{} {}\t", item.mode.octal(), item.id).as_bytes(),
                        path,
                        b"\0",
                    ]
                    .concat(),
                );
            }
            paths.extend([path.as_bytes(), b"\0"].concat());
        }
        if !known.is_empty() {
            git("update-index -z --index-info").input(known).run()?;
        }
        git("update-index --add --remove -z --stdin")
            .input(paths)
            .run()?;
        let listing = git("ls-files --stage -z").run()?;
        let entry = |line: &[u8]| {
            let (fields, path) = line.split_once_str("\t")?;
            Some((
                path.into(),
                ObjectId::parse(fields.split_str(" ").nth(1)?.to_str().ok()?)?,
            ))
        };
        Ok(listing.split_str("\0").filter_map(entry).collect())
    }

    /// Untracked files as git lists them, a nested repository with a slash after its name.
    pub fn untracked_by_git(&self) -> Result<Vec<BString>> {
        let listing = self.git("ls-files --others --exclude-standard -z").run()?;
        Ok(listing
            .split_str("\0")
            .filter(|path| !path.is_empty())
            .map(Into::into)
            .collect())
    }

    /// Ignored files, a wholly ignored folder as one name with a slash after it.
    pub fn ignored(&self) -> Result<Vec<BString>> {
        let listing = self
            .git("ls-files --others --ignored --exclude-standard --directory -z")
            .run()?;
        let mut paths: Vec<BString> = listing
            .split_str("\0")
            .filter(|path| !path.is_empty())
            .map(Into::into)
            .collect();
        paths.dedup_by(|inner, outer| outer.ends_with(b"/") && inner.starts_with(outer));
        Ok(paths)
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
        let hiding = Flags::ASSUME_VALID | Flags::SKIP_WORKTREE;
        let mut entries: Vec<IndexEntry> = Vec::with_capacity(self.state.entries().len());
        for entry in self.state.entries() {
            let path = entry.path(&self.state);
            if entry.stage_raw() != 0 && entries.last().is_some_and(|last| last.path == path) {
                if entry.stage_raw() != 2 {
                    continue;
                }
                entries.pop();
            }
            let mode = match entry.mode {
                IndexMode::FILE_EXECUTABLE => Mode::Executable,
                IndexMode::SYMLINK => Mode::Symlink,
                IndexMode::COMMIT => Mode::Submodule,
                IndexMode::DIR => Mode::Tree,
                _ => Mode::File,
            };
            let stat = FileStat {
                changed: (entry.stat.ctime.secs, entry.stat.ctime.nsecs),
                modified: (entry.stat.mtime.secs, entry.stat.mtime.nsecs),
                inode: entry.stat.ino,
                size: entry.stat.size,
            };
            let staged = entry.stage_raw() == 0 && !entry.flags.contains(Flags::INTENT_TO_ADD);
            // A file from the same clock tick as the index may have changed again within that tick.
            let settled = stat.changed.max(stat.modified) < written;
            // Git zeroes the size of an entry that it found to be stale in that way.
            let smudged = stat.size == 0 && !entry.id.is_empty_blob();
            let vouches = self.stat_is_reliable
                && staged
                && settled
                && !smudged
                && !entry.flags.intersects(hiding);
            entries.push(IndexEntry {
                path,
                item: Item {
                    mode,
                    id: ObjectId(entry.id),
                },
                stat: vouches.then_some(stat),
                skip_worktree: entry.flags.contains(Flags::SKIP_WORKTREE),
                staged,
            });
        }
        entries
    }
}
