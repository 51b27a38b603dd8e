//! Decides what `git add -A` would do with each suspect and each stranger that a scan found.

use super::Fingerprint;
use super::content::{Candidate, blob_ids};
use super::exact::Sightings;
use super::scan::Scan;
use crate::model::error::{During, Result};
use crate::sys::git::{
    BString, ByteSlice, Index, IndexEntry, Item, Mode, PathRules, Repo, TreeEntry,
};
use crate::sys::platform::{FileKind, Folder, OnDisk};

#[derive(Default)]
pub struct Survey {
    /// To the staged tree.
    pub edits: Vec<(BString, Option<Item>)>,
    pub untracked: Vec<TreeEntry>,
    pub absent: Vec<BString>,
    pub dirty_submodules: Vec<BString>,
    pub sightings: Sightings,
}

struct Surveyor<'a> {
    repo: &'a Repo,
    rules: PathRules<'a>,
    found: Survey,
    candidates: Vec<Candidate<'a>>,
}

pub fn survey<'a>(repo: &'a Repo, index: &Index, scan: &Scan<'a>) -> Result<Survey> {
    if scan.suspects.is_empty() && scan.strangers.is_empty() {
        return Ok(Survey::default());
    }
    let mut surveyor = Surveyor {
        repo,
        rules: repo.path_rules(index)?,
        found: Survey::default(),
        candidates: Vec::new(),
    };
    let mut strangers = scan.strangers.clone();
    let sparse = repo.flag("core.sparseCheckout") == Some(true);
    for (entry, on_disk) in &scan.suspects {
        strangers.extend(surveyor.tracked(entry, *on_disk, sparse)?);
    }
    // Where names on disk can differ from the index's by case or Unicode form, only git can match them.
    if repo.flag("core.ignoreCase") == Some(true)
        || repo.flag("core.precomposeUnicode") == Some(true)
    {
        strangers.retain(|path| {
            !index.tracks(path.as_ref())
                && surveyor.rules.ignores(path.as_ref(), true).unwrap_or(true)
        });
        surveyor.found.sightings.ignored = strangers;
        strangers = repo
            .untracked_by_git()?
            .iter()
            .map(|path| path.trim_end_with(|c| c == '/').into())
            .collect();
    }
    strangers.sort_by(|a, b| b.cmp(a));
    while let Some(path) = strangers.pop() {
        surveyor.stranger(path, &mut strangers)?;
    }
    surveyor.finish()
}

impl<'a> Surveyor<'a> {
    /// Gives the path back if a folder has taken the file's place.
    fn tracked(
        &mut self,
        entry: &'a IndexEntry<'a>,
        on_disk: Option<OnDisk>,
        sparse: bool,
    ) -> Result<Option<BString>> {
        let path = entry.path.to_owned();
        match on_disk {
            None if entry.skip_worktree && sparse => self.found.absent.push(path),
            None if entry.item.mode == Mode::Tree => {
                let files = self.repo.files(entry.item.id)?.into_iter();
                self.found.edits.extend(
                    files.map(|(name, _)| ([path.as_bytes(), &name].concat().into(), None)),
                );
            }
            None
            | Some(OnDisk {
                kind: FileKind::Other,
                ..
            }) => self.found.edits.push((path, None)),
            Some(OnDisk {
                kind: FileKind::Folder,
                ..
            }) => match self.nested_head(&path)? {
                Some(item) => self.found.edits.push((path, Some(item))),
                None if entry.item.mode == Mode::Submodule => {
                    self.found.edits.push((path.clone(), Some(entry.item)));
                    self.found.absent.push(path);
                }
                None => {
                    self.found.edits.push((path.clone(), None));
                    return Ok(Some(path));
                }
            },
            Some(file) => self.candidates.push(Candidate {
                path,
                file,
                entry: Some(entry),
            }),
        }
        Ok(None)
    }

    fn stranger(&mut self, path: BString, pending: &mut Vec<BString>) -> Result<()> {
        let location = self.repo.path_of(path.as_ref())?;
        let action = format!("read {}", location.display());
        let Some(file) = OnDisk::at(&location).during(&action)? else {
            return Ok(());
        };
        if file.kind == FileKind::Other
            || self
                .rules
                .ignores(path.as_ref(), file.kind == FileKind::Folder)?
        {
            self.found.sightings.ignored.push(path);
            return Ok(());
        }
        if file.kind != FileKind::Folder {
            self.candidates.push(Candidate {
                path,
                file,
                entry: None,
            });
        } else if let Some(item) = self.nested_head(&path)? {
            self.found.untracked.push((path, item));
        } else if self.repo.nested(path.as_ref()).is_some() {
            // With no commit, git cannot add it at all.
            self.found.dirty_submodules.push(path);
        } else {
            self.found.sightings.untracked_folders.push(path.clone());
            match Folder::open(&location) {
                Ok(Some(folder)) => folder
                    .list(|name| pending.push([&path[..], b"/", name].concat().into()))
                    .during(&action)?,
                // Git passes over an untracked folder that it may not read.
                Err(cause) if cause.kind() == std::io::ErrorKind::PermissionDenied => {}
                other => drop(other.during(&action)?),
            }
        }
        Ok(())
    }

    /// The commit of the repository at `path`, noting whether its files differ from that commit.
    fn nested_head(&mut self, path: &BString) -> Result<Option<Item>> {
        let Some(nested) = self.repo.nested(path.as_ref()) else {
            return Ok(None);
        };
        let Some(commit) = nested.head().commit else {
            return Ok(None);
        };
        let inner = Fingerprint::take(&nested)?;
        if inner.tree != nested.tree_of(Some(commit))? || !inner.dirty_submodules.is_empty() {
            self.found.dirty_submodules.push(path.clone());
        }
        self.found.absent.extend(
            inner
                .absent
                .iter()
                .map(|name| [&path[..], b"/", name].concat().into()),
        );
        Ok(Some(Item {
            mode: Mode::Submodule,
            id: commit,
        }))
    }

    fn finish(mut self) -> Result<Survey> {
        let ids = blob_ids(self.repo, &mut self.rules, &self.candidates)?;
        let (file_mode, symlinks) = (
            self.repo.flag("core.fileMode") != Some(false),
            self.repo.flag("core.symlinks") != Some(false),
        );
        for (candidate, id) in self.candidates.into_iter().zip(ids) {
            let mode = match (
                candidate.file.kind,
                candidate.entry.map(|entry| entry.item.mode),
            ) {
                (FileKind::Symlink, _) => Mode::Symlink,
                (_, Some(Mode::Symlink)) if !symlinks => Mode::Symlink,
                (_, Some(Mode::Executable)) if !file_mode => Mode::Executable,
                (FileKind::File { executable: true }, _) if file_mode => Mode::Executable,
                _ => Mode::File,
            };
            let item = id.map(|(id, _)| Item { mode, id });
            let seen = item
                .zip(id)
                .map(|(item, (_, raw))| (candidate.path.clone(), candidate.file, item, raw));
            self.found.sightings.hashed.extend(seen);
            match candidate.entry {
                Some(entry) if entry.staged && item == Some(entry.item) => {}
                Some(_) => self.found.edits.push((candidate.path, item)),
                None => self
                    .found
                    .untracked
                    .extend(item.map(|item| (candidate.path, item))),
            }
        }
        self.found.untracked.sort_by(|a, b| a.0.cmp(&b.0));
        self.found.absent.sort();
        self.found.dirty_submodules.sort();
        Ok(self.found)
    }
}
