//! Notices a copy of an ignored file. No snapshot holds the original, so once that is gone, a rollback
//! that removed the copy would take the only one.

use super::location::{absolute, inspect};
use super::raw::state_on_disk;
use crate::model::receipt::Edit;
use crate::model::repo_path::RepoPath;
use crate::sys::files;
use crate::sys::git::{BStr, BString, ByteSlice, Repo};
use crate::sys::platform::{FileKind, FileTime, OnDisk};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, VecDeque};

/// Each costs a `stat` at every measurement.
const MAX_LOOKED_AT: usize = 200;

/// Each lists all the files that are watched. More new archives at once than this are no backups.
const MAX_ARCHIVES: usize = 20;

/// The ignored files nearest the top, less build products and dependencies. Their content is not read.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct IgnoredFiles(BTreeMap<RepoPath, Stamp>);

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Stamp {
    size: u64,
    changed: FileTime,
}

impl Stamp {
    fn of(file: &OnDisk) -> Self {
        Self {
            size: file.size,
            changed: file.stat.changed,
        }
    }
}

impl IgnoredFiles {
    /// `ignored` are the outermost ignored paths.
    pub fn look(repo: &Repo, ignored: &[BString], is_made_by_tools: fn(&BStr) -> bool) -> Self {
        let mut pending: VecDeque<BString> = ignored.iter().cloned().collect();
        pending
            .make_contiguous()
            .sort_by_key(|path| path.find_iter("/").count());

        let mut found = BTreeMap::new();
        let mut looked_at = 0;
        while let Some(path) = pending.pop_front().filter(|_| looked_at < MAX_LOOKED_AT) {
            let Some(location) = repo
                .path_of(path.as_ref())
                .ok()
                .filter(|_| !is_made_by_tools(path.as_ref()))
            else {
                continue;
            };
            looked_at += 1;
            let Some(file) = inspect(&location) else {
                continue;
            };
            if file.kind == FileKind::Folder && !location.join(".git").exists() {
                let names = files::entries(&location)
                    .take(MAX_LOOKED_AT)
                    .map(|it| it.file_name());
                pending.extend(
                    names.map(|name| [&path, &b"/"[..], name.as_encoded_bytes()].concat().into()),
                );
            } else if matches!(file.kind, FileKind::File { .. }) && file.size > 0 {
                found.insert(RepoPath::new(&path), Stamp::of(&file));
            }
        }
        Self(found)
    }

    /// Each file, with the time of its last change.
    pub fn change_times(&self) -> impl Iterator<Item = (&RepoPath, FileTime)> {
        self.0.iter().map(|(path, it)| (path, it.changed))
    }

    /// Sets `copy_of` in each of `edits` that may have copied one of these files, which were seen before.
    /// A new archive may hold any of them.
    pub fn mark_copies(&self, repo: &Repo, edits: &mut [Edit]) {
        if self.0.is_empty() {
            return;
        }
        let mut archives = 0;
        for edit in edits.iter_mut().filter(|edit| edit.after.is_some()) {
            let Some(size) = stamp_of(repo, &edit.path).map(|it| it.size) else {
                continue;
            };
            // If the original has changed or gone since, its size is all that there is to go by.
            let mut originals = self.0.iter().filter(|(path, was)| {
                was.size == size
                    && **path != edit.path
                    && (stamp_of(repo, path) != Some(**was)
                        || have_same_bytes(repo, path, &edit.path))
            });
            edit.copy_of = originals.next().map(|(path, _)| path.clone());
            if edit.before.is_none()
                && !edit.was_ignored
                && is_archive(&edit.path)
                && archives < MAX_ARCHIVES
            {
                archives += 1;
                let unnamed = self.0.keys().map(|path| (path.clone(), None));
                edit.made_from.extend(unnamed);
            }
        }
    }
}

fn is_archive(path: &RepoPath) -> bool {
    const EXTENSIONS: [&str; 14] = [
        "7z", "age", "b64", "bz2", "enc", "gpg", "gz", "lz4", "rar", "tar", "tgz", "xz", "zip",
        "zst",
    ];
    let extension = path.name().rsplit_once('.').map(|(_, it)| it);
    extension.is_some_and(|it| EXTENSIONS.contains(&it))
}

fn have_same_bytes(repo: &Repo, one: &RepoPath, other: &RepoPath) -> bool {
    let content = |path| state_on_disk(repo, path).map(|state| state.id);
    content(one).is_some_and(|id| Some(id) == content(other))
}

/// Nothing if the file is gone.
pub fn last_change(repo: &Repo, path: &RepoPath) -> Option<FileTime> {
    Some(stamp_of(repo, path)?.changed)
}

fn stamp_of(repo: &Repo, path: &RepoPath) -> Option<Stamp> {
    Some(Stamp::of(&inspect(&absolute(repo, path).ok()?)?))
}
