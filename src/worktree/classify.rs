//! Decides what `git add -A` would do with each path that a scan could not confirm, or did not find
//! in the index.

use super::content::{BlobIds, Candidate, blob_ids};
use super::scan::Scan;
use super::sightings::{HashedFile, Sightings};
use crate::model::error::{During, OrLog, Result};
use crate::model::ids::ObjectId;
use crate::sys::git::{
    BString, ByteSlice, Index, IndexEntry, Item, Mode, PathRules, Repo, TreeEntry,
};
use crate::sys::platform::{FileKind, Folder, OnDisk};
use std::io::{self, ErrorKind};
use std::mem;
use std::path::Path;

#[derive(Default)]
pub struct Classified {
    /// How the tracked files differ from the staged tree.
    pub edits: Vec<(BString, Option<Item>)>,
    pub untracked: Vec<TreeEntry>,
    pub absent: Vec<BString>,
    pub dirty_submodules: Vec<BString>,
    pub sightings: Sightings,
}

/// The state of the files of a repository inside this one.
pub struct NestedFiles {
    pub is_dirty: bool,
    pub env_file_places: Vec<BString>,
    pub absent: Vec<BString>,
}

/// Compares the files of a nested repository with the commit at its HEAD.
pub type ExamineNested = fn(&Repo, ObjectId) -> Result<NestedFiles>;

struct Classifier<'a> {
    repo: &'a Repo,
    rules: PathRules<'a>,
    examine_nested: ExamineNested,
    is_sparse: bool,
    /// Paths that the index does not have, and that are still to be looked at.
    pending: Vec<BString>,
    /// Files that have to be hashed.
    candidates: Vec<Candidate<'a>>,
    found: Classified,
}

pub fn classify<'a>(
    repo: &'a Repo,
    index: &Index,
    scan: &Scan<'a>,
    examine_nested: ExamineNested,
) -> Result<Classified> {
    if scan.unconfirmed.is_empty() && scan.unindexed.is_empty() {
        return Ok(Classified::default());
    }

    let mut classifier = Classifier {
        repo,
        rules: repo.path_rules(index)?,
        examine_nested,
        is_sparse: repo.flag("core.sparseCheckout") == Some(true),
        pending: scan.unindexed.clone(),
        candidates: Vec::new(),
        found: Classified::default(),
    };
    for (entry, on_disk) in &scan.unconfirmed {
        classifier.tracked(entry, *on_disk)?;
    }

    // Where names on disk can differ from the index's by case or Unicode form, only git can match
    // them.
    if repo.flag("core.ignoreCase") == Some(true)
        || repo.flag("core.precomposeUnicode") == Some(true)
    {
        classifier.ask_git_for_untracked(index)?;
    }
    classifier.pending.sort_by(|a, b| b.cmp(a));
    while let Some(path) = classifier.pending.pop() {
        classifier.unindexed(path)?;
    }

    classifier.finish()
}

impl<'a> Classifier<'a> {
    fn tracked(&mut self, entry: &'a IndexEntry<'a>, on_disk: Option<OnDisk>) -> Result<()> {
        let path = entry.path.to_owned();
        let Some(file) = on_disk else {
            return self.missing(entry, path);
        };
        match file.kind {
            FileKind::Other => self.found.edits.push((path, None)),
            FileKind::Folder => self.folder_at_tracked_path(entry, path)?,
            FileKind::File { .. } | FileKind::Symlink => self.candidates.push(Candidate {
                path,
                file,
                entry: Some(entry),
            }),
        }
        Ok(())
    }

    fn missing(&mut self, entry: &IndexEntry, path: BString) -> Result<()> {
        if entry.skip_worktree && self.is_sparse {
            self.found.absent.push(path);
        } else if entry.item.mode == Mode::Tree {
            // The path of a folder in a sparse index ends in a slash.
            for (name, _) in self.repo.files(entry.item.id)? {
                let file = [path.as_bytes(), &name].concat();
                self.found.edits.push((file.into(), None));
            }
        } else {
            self.found.edits.push((path, None));
        }
        Ok(())
    }

    fn folder_at_tracked_path(&mut self, entry: &IndexEntry, path: BString) -> Result<()> {
        if let Some(item) = self.nested_head(&path)? {
            self.found.edits.push((path, Some(item)));
        } else if entry.item.mode == Mode::Submodule {
            self.found.edits.push((path.clone(), Some(entry.item)));
            self.found.absent.push(path);
        } else {
            // A folder has taken the place of a file.
            self.found.edits.push((path.clone(), None));
            self.pending.push(path);
        }
        Ok(())
    }

    /// Replaces the pending paths with git's own list. Those that are ignored are noted first.
    fn ask_git_for_untracked(&mut self, index: &Index) -> Result<()> {
        let mut unindexed = mem::take(&mut self.pending);
        while let Some(path) = unindexed.pop() {
            let location = self.repo.path_of(path.as_ref())?;
            let is_folder = location.symlink_metadata().is_ok_and(|it| it.is_dir());
            let is_ignored = self
                .rules
                .ignores(path.as_ref(), is_folder)
                .or_log("apply the ignore rules");
            if is_ignored.unwrap_or(true) && !index.tracks(path.as_ref()) {
                self.found.sightings.ignored.push(path);
            } else if is_folder
                && !location.join(".git").exists()
                && let Some(Some(folder)) = Folder::open(&location).or_log("open a new folder")
            {
                folder
                    .list(|name| unindexed.push(join(&path, name)))
                    .or_log("list a new folder");
            }
        }

        for path in self.repo.untracked_by_git()? {
            self.pending.push(path.trim_end_with(|c| c == '/').into());
        }

        Ok(())
    }

    fn unindexed(&mut self, path: BString) -> Result<()> {
        let location = self.repo.path_of(path.as_ref())?;
        let Some(file) =
            OnDisk::at(&location).during(format_args!("read {}", location.display()))?
        else {
            return Ok(());
        };

        let is_folder = file.kind == FileKind::Folder;
        if file.kind == FileKind::Other || self.rules.ignores(path.as_ref(), is_folder)? {
            self.found.sightings.ignored.push(path);
        } else if !is_folder {
            self.candidates.push(Candidate {
                path,
                file,
                entry: None,
            });
        } else if self.is_linked_worktree(&path) {
            self.found.sightings.ignored.push(path);
        } else if let Some(item) = self.nested_head(&path)? {
            self.found.untracked.push((path, item));
        } else if self.repo.nested(path.as_ref()).is_some() {
            // With no commit, git cannot add it at all.
            self.found.dirty_submodules.push(path);
        } else {
            self.list_untracked_folder(&path, &location)
                .during(format_args!("read {}", location.display()))?;
            self.found.sightings.untracked_folders.push(path);
        }
        Ok(())
    }

    /// Agents keep theirs inside the project. Its files are another checkout's, and count as ignored.
    fn is_linked_worktree(&self, path: &BString) -> bool {
        self.repo.has_linked_worktrees()
            && self
                .repo
                .nested(path.as_ref())
                .is_some_and(|nested| nested.common_dir() == self.repo.common_dir())
    }

    fn list_untracked_folder(&mut self, path: &BString, location: &Path) -> io::Result<()> {
        match Folder::open(location) {
            Ok(Some(folder)) => folder.list(|name| self.pending.push(join(path, name))),
            Ok(None) => Ok(()),
            // Git passes over an untracked folder that it may not read.
            Err(cause) if cause.kind() == ErrorKind::PermissionDenied => Ok(()),
            Err(cause) => Err(cause),
        }
    }

    /// The commit of the repository at `path`, noting whether its files differ from that commit.
    fn nested_head(&mut self, path: &BString) -> Result<Option<Item>> {
        let Some(nested) = self.repo.nested(path.as_ref()) else {
            return Ok(None);
        };
        let Some(commit) = nested.head().commit else {
            return Ok(None);
        };

        let files = (self.examine_nested)(&nested, commit)?;
        if files.is_dirty {
            self.found.dirty_submodules.push(path.clone());
        }
        for name in &files.env_file_places {
            self.found.sightings.other_env_files.push(join(path, name));
        }
        for name in &files.absent {
            self.found.absent.push(join(path, name));
        }
        Ok(Some(Item {
            mode: Mode::Submodule,
            id: commit,
        }))
    }

    fn finish(mut self) -> Result<Classified> {
        let ids = blob_ids(self.repo, &mut self.rules, &self.candidates)?;
        let modes = ModeSettings::of(self.repo);

        let mut found = self.found;
        for (candidate, ids) in self.candidates.into_iter().zip(ids) {
            match ids {
                Some(ids) => {
                    let mode = modes.mode_of(&candidate);
                    found.add_hashed(candidate, mode, ids);
                }
                // The file has gone since the scan.
                None if candidate.entry.is_some() => found.edits.push((candidate.path, None)),
                None => {}
            }
        }

        found
            .untracked
            .sort_by(|(one, _), (other, _)| one.cmp(other));
        found.absent.sort();
        found.dirty_submodules.sort();
        Ok(found)
    }
}

impl Classified {
    fn add_hashed(&mut self, candidate: Candidate, mode: Mode, ids: BlobIds) {
        let item = Item {
            mode,
            id: ids.stored,
        };
        self.sightings.hashed.push(HashedFile {
            path: candidate.path.clone(),
            file: candidate.file,
            item,
            raw: ids.raw,
        });

        match candidate.entry {
            Some(entry) if entry.staged && item == entry.item => {}
            Some(_) => self.edits.push((candidate.path, Some(item))),
            None => self.untracked.push((candidate.path, item)),
        }
    }
}

/// What git believes the file system can record. For the rest, it keeps the mode that the index
/// has.
struct ModeSettings {
    executable_bit: bool,
    symlinks: bool,
}

impl ModeSettings {
    fn of(repo: &Repo) -> Self {
        Self {
            executable_bit: repo.flag("core.fileMode") != Some(false),
            symlinks: repo.flag("core.symlinks") != Some(false),
        }
    }

    fn mode_of(&self, candidate: &Candidate) -> Mode {
        let indexed = candidate.entry.map(|entry| entry.item.mode);
        match (candidate.file.kind, indexed) {
            (FileKind::Symlink, _) => Mode::Symlink,
            (_, Some(Mode::Symlink)) if !self.symlinks => Mode::Symlink,
            (_, Some(Mode::Executable)) if !self.executable_bit => Mode::Executable,
            (FileKind::File { executable: true }, _) if self.executable_bit => Mode::Executable,
            _ => Mode::File,
        }
    }
}

fn join(folder: &[u8], name: &[u8]) -> BString {
    [folder, b"/", name].concat().into()
}
