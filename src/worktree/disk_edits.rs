//! Finds the edits that lead from one state of the disk to a later one.

use super::Fingerprint;
use super::converted::{self, ConvertedFiles};
use super::disk_state::DiskState;
use super::location::{absolute, inspect};
use super::raw::{self, item_of};
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::receipt::{Bytes, Edit, FileState};
use crate::model::repo_path::RepoPath;
use crate::sys::git::{ByteSlice, Index, IndexEntry, Item, Mode, Repo};
use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io;
use std::time::{SystemTime, UNIX_EPOCH};

/// File times come from a clock that can lag this much.
const CLOCK_LAG_MS: i64 = 20;

impl DiskState {
    /// What happened on disk between this and `later`, which was just made from `fingerprint`.
    pub fn edits_until(
        &self,
        repo: &Repo,
        later: &Self,
        fingerprint: &Fingerprint,
    ) -> Result<Vec<Edit>> {
        let comparison = Comparison {
            repo,
            earlier: self,
            later,
            index: &fingerprint.index,
            entries: OnceCell::new(),
            converted: OnceCell::new(),
        };
        comparison.edits()
    }
}

/// Something as the earlier state has it, and as the later one has it.
struct Sides<T> {
    before: Option<T>,
    after: Option<T>,
}

struct Comparison<'a> {
    repo: &'a Repo,
    earlier: &'a DiskState,
    later: &'a DiskState,
    /// That of the later state.
    index: &'a Index,
    // These two are costly in a large repository, and most comparisons find nothing to use them on.
    entries: OnceCell<Vec<IndexEntry<'a>>>,
    converted: OnceCell<Sides<ConvertedFiles>>,
}

impl<'a> Comparison<'a> {
    fn edits(&self) -> Result<Vec<Edit>> {
        let candidates = self.candidates()?;
        let repositories = self.earlier_repositories(&candidates);

        let mut edits = Vec::new();
        for (path, items) in candidates {
            let before = items.before.map(|item| self.state_before(&path, item));
            let after = self.state_after(&path, items.after);

            // A file that only came into git's sight was not created.
            let was_ignored = before.is_none()
                && (self.earlier.ignores(&path)
                    || path.folders().any(|folder| repositories.contains(&folder)));
            if was_ignored && self.is_untouched(&path)? {
                continue;
            }

            if !FileState::same_on_disk(before.as_ref(), after.as_ref()) {
                edits.push(Edit {
                    path,
                    order: 0,
                    before,
                    after,
                    was_ignored,
                    ..Edit::default()
                });
            }
        }

        self.mark_moved_in(&mut edits)?;
        self.earlier
            .ignored_files
            .mark_copies(self.repo, &mut edits);
        Ok(edits)
    }

    /// The paths that may have changed, with what the two trees have there.
    fn candidates(&self) -> Result<BTreeMap<RepoPath, Sides<Item>>> {
        let mut candidates = BTreeMap::new();
        for change in self.repo.diff(self.earlier.tree, self.later.tree)? {
            let items = Sides {
                before: change.before,
                after: change.after,
            };
            candidates.insert(RepoPath::new(&change.path), items);
        }

        // Raw bytes and permissions can change while the trees stay the same.
        for path in self.paths_with_other_details() {
            if !candidates.contains_key(path) {
                let item = self.later_item(path);
                candidates.insert(
                    path.clone(),
                    Sides {
                        before: item,
                        after: item,
                    },
                );
            }
        }
        Ok(candidates)
    }

    fn paths_with_other_details(&self) -> Vec<&RepoPath> {
        let mut paths = differing_keys(&self.earlier.hashed, &self.later.hashed);
        paths.extend(differing_keys(
            &self.earlier.permissions,
            &self.later.permissions,
        ));

        if self.earlier.converted_list != self.later.converted_list
            && let Some(before) = &self.converted().before
            && let Some(after) = &self.converted().after
        {
            paths.extend(differing_keys(before, after));
        }
        paths
    }

    fn later_item(&self, path: &RepoPath) -> Option<Item> {
        if let Some(state) = self.later.hashed.get(path)
            && let Some(item) = item_of(self.repo, state)
        {
            return Some(item);
        }
        Some(self.index_entry(path)?.item)
    }

    /// The earlier submodules and nested repositories that a candidate may have been in.
    fn earlier_repositories(
        &self,
        candidates: &BTreeMap<RepoPath, Sides<Item>>,
    ) -> BTreeSet<RepoPath> {
        let mut repositories = self.earlier.dirty_repositories.clone();
        for (path, items) in candidates {
            if items
                .before
                .is_some_and(|item| item.mode == Mode::Submodule)
            {
                repositories.insert(path.clone());
            }
        }
        repositories
    }

    fn state_before(&self, path: &RepoPath, item: Item) -> FileState {
        let converted = self.converted().before.as_ref();
        let mut state = self.earlier.file_state(path, item, converted);

        // With no conversion in force, the file was assumed to be its blob. It is not, if it was
        // checked out under a conversion that has been turned off since.
        let is_assumed = state.permissions.is_some()
            && state.bytes == Bytes::Blob(state.id)
            && self.earlier.converted_list.is_none()
            && !self.earlier.hashed.contains_key(path);
        if is_assumed
            && let Some(entry) = self.index_entry(path)
            && entry.item == item
            && let Some(bytes) = converted::left_converted(self.repo, entry)
        {
            state.bytes = bytes;
        }
        state
    }

    fn state_after(&self, path: &RepoPath, item: Option<Item>) -> Option<FileState> {
        match item {
            Some(item) => Some(
                self.later
                    .file_state(path, item, self.converted().after.as_ref()),
            ),
            // A new ignore rule takes a file out of the tree without deleting it.
            None if self.later.ignores(path) => raw::state_on_disk(self.repo, path),
            None => None,
        }
    }

    /// Whether the file was last changed before the earlier state was taken.
    fn is_untouched(&self, path: &RepoPath) -> Result<bool> {
        let file = inspect(&absolute(self.repo, path)?);
        Ok(file.is_some_and(|file| self.precedes_earlier_state(file.stat.changed_millis())))
    }

    /// A file that seems new, and is older than the earlier state, was moved here. Unless it is one
    /// of the other edited files, it came from where git does not look, and may be the only copy.
    fn mark_moved_in(&self, edits: &mut [Edit]) -> Result<()> {
        let earlier_contents: HashSet<ObjectId> = edits
            .iter()
            .filter_map(|edit| edit.before.as_ref())
            .flat_map(FileState::object_ids)
            .collect();

        for edit in edits.iter_mut().filter(|edit| edit.before.is_none()) {
            let Ok(file) = absolute(self.repo, &edit.path)?.symlink_metadata() else {
                continue;
            };

            let may_be_renamed = if self.is_old(file.modified()) {
                let mut contents = edit.after.iter().flat_map(FileState::object_ids);
                contents.any(|id| earlier_contents.contains(&id))
            } else {
                // It was written to as well, so its content does not tell where it came from.
                !earlier_contents.is_empty()
            };
            if self.is_old(file.created()) && !may_be_renamed {
                edit.was_ignored = true;
            }
        }
        Ok(())
    }

    /// False for a time that the file system does not record.
    fn is_old(&self, time: io::Result<SystemTime>) -> bool {
        let Ok(time) = time else {
            return false;
        };
        time.duration_since(UNIX_EPOCH)
            .is_ok_and(|since_epoch| self.precedes_earlier_state(since_epoch.as_millis() as i64))
    }

    fn precedes_earlier_state(&self, unix_millis: i64) -> bool {
        unix_millis + CLOCK_LAG_MS < self.earlier.taken.unix_millis()
    }

    fn index_entry(&self, path: &RepoPath) -> Option<&IndexEntry<'a>> {
        let entries = self.entries.get_or_init(|| self.index.entries());
        let found = entries.binary_search_by(|entry| entry.path.as_bytes().cmp(path.as_bytes()));
        found.ok().map(|position| &entries[position])
    }

    fn converted(&self) -> &Sides<ConvertedFiles> {
        self.converted.get_or_init(|| Sides {
            before: self.earlier.converted_files(self.repo),
            after: self.later.converted_files(self.repo),
        })
    }
}

fn differing_keys<'a, V: PartialEq>(
    one: &'a BTreeMap<RepoPath, V>,
    other: &'a BTreeMap<RepoPath, V>,
) -> Vec<&'a RepoPath> {
    one.keys()
        .chain(other.keys())
        .filter(|path| one.get(*path) != other.get(*path))
        .collect()
}
