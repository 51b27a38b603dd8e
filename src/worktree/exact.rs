//! The working tree as it is on disk: a fingerprint, and what a tree leaves out.

use super::Fingerprint;
use super::raw::{self, ConvertedFiles, Keeper};
use super::sightings::HashedFile;
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::receipt::{Bytes, Edit, FileState, Timestamp};
use crate::model::text::{folders_of, path_bytes, path_name};
use crate::sys::clock;
use crate::sys::git::{BString, ByteSlice, Item, Mode, Repo};
use crate::sys::platform::{self, FileKind, OnDisk};
use serde::{Deserialize, Serialize};
use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::time::{SystemTime, UNIX_EPOCH};

/// File times come from a clock that can lag this much.
const TICK_MS: i64 = 20;

#[derive(Clone, Serialize, Deserialize)]
pub struct Exact {
    pub tree: ObjectId,
    pub folders: BTreeSet<String>,
    /// A file that was last changed before this is one that the fingerprint saw, or could not see.
    pub taken: Timestamp,
    hashed: BTreeMap<String, FileState>,
    umask: u32,
    permissions: BTreeMap<String, u32>,
    /// The outermost ignored paths.
    pub ignored: BTreeSet<String>,
    /// Repositories inside this one that have uncommitted files. With no commit, the tree has no trace of them.
    #[serde(default)]
    repositories: BTreeSet<String>,
    /// None where git converts nothing.
    census: Option<String>,
}

/// `path` and the folders that it is in.
fn lineage(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    folders_of(path).chain([path])
}

/// The keys under which two maps differ.
fn differing<'a, V: PartialEq>(
    a: &'a BTreeMap<String, V>,
    b: &'a BTreeMap<String, V>,
) -> Vec<&'a String> {
    a.keys()
        .chain(b.keys())
        .filter(|name| a.get(*name) != b.get(*name))
        .collect()
}

impl Exact {
    /// Keeps the raw bytes of converted files, so call it before they can change. Gives the bytes written too.
    pub fn keep(repo: &Repo, fingerprint: &Fingerprint) -> Result<(Self, u64)> {
        let (seen, mut keeper) = (&fingerprint.sightings, Keeper::new(repo)?);
        let mut hashed = BTreeMap::new();
        for HashedFile {
            path,
            file,
            item,
            raw,
        } in &seen.hashed
        {
            let bytes = match *raw == item.id {
                true => Bytes::Blob(raw.to_string()),
                false => keeper.converted(&repo.path_of(path.as_ref())?, file.size, *raw, item.id),
            };
            let permissions = (file.kind != FileKind::Symlink).then_some(file.permissions);
            let state = FileState {
                mode: item.mode.octal().to_owned(),
                id: item.id.to_string(),
                permissions,
                bytes,
            };
            hashed.insert(path_name(path), state);
        }
        let index = &fingerprint.index;
        let converts = repo.may_convert(index)
            || seen
                .hashed
                .iter()
                .any(|file| file.path.ends_with(b".gitattributes"));
        let census = converts
            .then(|| keeper.census(&index.entries(), || repo.path_rules(index)))
            .transpose()?;
        let names = |paths: &[BString]| paths.iter().map(|path| path_name(path)).collect();
        let exact = Self {
            tree: fingerprint.tree,
            folders: names(&seen.untracked_folders),
            taken: clock::now(),
            hashed,
            umask: platform::umask(),
            permissions: seen
                .permissions
                .iter()
                .map(|(path, permissions)| (path_name(path), *permissions))
                .collect(),
            ignored: names(&seen.ignored),
            repositories: names(&fingerprint.dirty_submodules),
            census: census.map(|id| id.to_string()),
        };
        Ok((exact, keeper.written))
    }

    /// Nothing if it has been evicted.
    fn census(&self, repo: &Repo) -> Option<ConvertedFiles> {
        self.census
            .as_ref()
            .map_or(Some(ConvertedFiles::new()), |id| {
                raw::read_converted_files(repo, repo.format().parse(id)?)
            })
    }

    pub fn ignores(&self, path: &[u8]) -> bool {
        lineage(path).any(|path| self.ignored.contains(&path_name(path)))
    }

    /// Whether a change at `path` would show in the fingerprint.
    pub fn covers(&self, repo: &Repo, path: &[u8]) -> bool {
        let is_repository = |folder: &[u8]| {
            repo.path_of(folder.as_bstr())
                .is_ok_and(|at| at.join(".git").exists())
        };
        !self.ignores(path) && !lineage(path).any(is_repository)
    }

    fn state(&self, name: &str, item: Item, census: Option<&ConvertedFiles>) -> FileState {
        self.hashed.get(name).cloned().unwrap_or_else(|| {
            let usual = match item.mode {
                Mode::File => Some(0o666 & !self.umask),
                Mode::Executable => Some(0o777 & !self.umask),
                _ => None,
            };
            let as_stored = Bytes::Blob(item.id.to_string());
            FileState {
                mode: item.mode.octal().to_owned(),
                id: item.id.to_string(),
                permissions: usual
                    .map(|usual| self.permissions.get(name).copied().unwrap_or(usual)),
                bytes: census.map_or(Bytes::Unknown, |census| {
                    census.get(name).cloned().unwrap_or(as_stored)
                }),
            }
        })
    }

    /// What happened on disk between this and `later`, which was made from `fingerprint` just now.
    pub fn edits_until(
        &self,
        repo: &Repo,
        later: &Self,
        fingerprint: &Fingerprint,
    ) -> Result<Vec<Edit>> {
        let mut items: BTreeMap<String, [Option<Item>; 2]> = BTreeMap::new();
        for change in repo.diff(self.tree, later.tree)? {
            items.insert(path_name(&change.path), [change.before, change.after]);
        }
        let censuses = LazyCell::new(|| [self.census(repo), later.census(repo)]);
        let mut suspects = differing(&self.hashed, &later.hashed);
        suspects.extend(differing(&self.permissions, &later.permissions));
        if self.census != later.census
            && let [Some(before), Some(after)] = &*censuses
        {
            suspects.extend(differing(before, after));
        }
        let entries = LazyCell::new(|| fingerprint.index.entries());
        let entry = |path: &[u8]| {
            Some(
                entries[entries
                    .binary_search_by(|it| it.path.as_bytes().cmp(path))
                    .ok()?],
            )
        };
        for name in suspects
            .into_iter()
            .filter(|name| !items.contains_key(*name))
            .collect::<Vec<_>>()
        {
            // Both trees have the same here.
            let hashed = later
                .hashed
                .get(name)
                .and_then(|state| item_of(repo, state));
            items.insert(
                name.clone(),
                [hashed.or_else(|| Some(entry(&path_bytes(name))?.item)); 2],
            );
        }

        let was_submodule =
            |[old, _]: &[Option<Item>; 2]| old.is_some_and(|item| item.mode == Mode::Submodule);
        let mut repositories = self.repositories.clone();
        repositories.extend(
            items
                .iter()
                .filter(|(_, sides)| was_submodule(sides))
                .map(|(name, _)| name.clone()),
        );
        let was_in_repository =
            |path: &[u8]| folders_of(path).any(|folder| repositories.contains(&path_name(folder)));

        let mut edits = Vec::new();
        for (name, [old, new]) in items {
            let path = path_bytes(&name);
            let mut before = old.map(|item| self.state(&name, item, censuses[0].as_ref()));
            let mut after = new.map(|item| later.state(&name, item, censuses[1].as_ref()));
            if let Some(state) = &mut before
                && state.permissions.is_some()
                && state.bytes == Bytes::Blob(state.id.clone())
                && self.census.is_none()
                && !self.hashed.contains_key(&name)
                && let Some(entry) = entry(&path).filter(|entry| Some(entry.item) == old)
                && let Some(bytes) = raw::left_converted(repo, &entry)
            {
                state.bytes = bytes;
            }
            // A change of the ignore rules neither deletes a file nor creates one.
            if after.is_none() && later.ignores(&path) {
                after = raw::state_on_disk(repo, path.as_bstr());
            }
            let was_ignored = before.is_none() && (self.ignores(&path) || was_in_repository(&path));
            let untouched = was_ignored && self.is_newer_than(&repo.path_of(path.as_bstr())?);
            if !untouched && !FileState::same_on_disk(before.as_ref(), after.as_ref()) {
                edits.push(Edit {
                    path: name,
                    order: 0,
                    before,
                    after,
                    was_ignored,
                });
            }
        }
        self.mark_arrivals(repo, &mut edits);
        Ok(edits)
    }

    /// A file that seems new may have been moved here from where git does not look, and be the only copy.
    fn mark_arrivals(&self, repo: &Repo, edits: &mut [Edit]) {
        let names = |state: &FileState| match &state.bytes {
            Bytes::Blob(raw) => [state.id.clone(), raw.clone()],
            _ => [state.id.clone(), state.id.clone()],
        };
        let sources: HashSet<String> = edits
            .iter()
            .filter_map(|edit| edit.before.as_ref())
            .flat_map(names)
            .collect();
        let is_earlier = |time: std::io::Result<SystemTime>| {
            let since_epoch = time
                .ok()
                .and_then(|time| time.duration_since(UNIX_EPOCH).ok());
            since_epoch
                .is_some_and(|time| time.as_millis() as i64 + TICK_MS < self.taken.unix_millis())
        };
        for edit in edits.iter_mut().filter(|edit| edit.before.is_none()) {
            let location = repo.path_of(path_bytes(&edit.path).as_bstr()).ok();
            let Some(file) = location.and_then(|location| location.symlink_metadata().ok()) else {
                continue;
            };
            let may_be_renamed = match is_earlier(file.modified()) {
                true => edit
                    .after
                    .iter()
                    .flat_map(names)
                    .any(|name| sources.contains(&name)),
                false => !sources.is_empty(),
            };
            edit.was_ignored |= is_earlier(file.created()) && !may_be_renamed;
        }
    }

    /// Whether the file at `path` was last changed before this was taken.
    fn is_newer_than(&self, path: &std::path::Path) -> bool {
        let file = OnDisk::at(path).ok().flatten();
        file.is_some_and(|file| file.stat.changed_millis() + TICK_MS < self.taken.unix_millis())
    }
}

/// What a tree has for this file.
pub fn item_of(repo: &Repo, state: &FileState) -> Option<Item> {
    Some(Item {
        mode: Mode::from_octal(&state.mode)?,
        id: repo.format().parse(&state.id)?,
    })
}
