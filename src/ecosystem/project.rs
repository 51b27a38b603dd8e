//! A folder of the working tree, as a toolchain sees it while it looks for its manifests.

use super::detected::Note;
use super::{folders, manifest};
use crate::model::error::{OrLog, Result};
use crate::sys::git::{ByteSlice, Index, PathRules, Repo};
use crate::sys::process::{Cancellation, Launch};
use regex::Regex;
use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use walkdir::{DirEntry, WalkDir};

/// Its methods take and give paths from `directory`.
pub struct Project<'r> {
    /// From the root; empty for the root itself.
    pub(super) directory: String,
    tree: Rc<Tree<'r>>,
    notes: Rc<Notes>,
}

#[derive(Default)]
struct Notes {
    left_out: RefCell<Vec<Note>>,
    unreadable: RefCell<Vec<Note>>,
}

/// What all folders of a working tree share.
struct Tree<'r> {
    root: &'r Path,
    index: Index,
    rules: RefCell<PathRules<'r>>,
    files: OnceCell<BTreeSet<String>>,
}

impl<'r> Project<'r> {
    pub fn open(repo: &'r Repo) -> Result<Self> {
        let index = repo.index()?;
        let tree = Tree {
            root: repo.root()?,
            rules: RefCell::new(repo.path_rules(&index)?),
            index,
            files: OnceCell::new(),
        };
        Ok(Self {
            directory: String::new(),
            tree: Rc::new(tree),
            notes: Rc::default(),
        })
    }

    pub fn folder(&self, path: &str) -> Self {
        Self {
            directory: self.path_from_root(path),
            tree: Rc::clone(&self.tree),
            notes: Rc::clone(&self.notes),
        }
    }

    /// The root of the repository.
    pub(super) fn root(&self) -> Self {
        Self {
            directory: String::new(),
            ..self.folder("")
        }
    }

    /// The same folder, for a look whose notes are of no interest.
    pub(super) fn without_notes(self) -> Self {
        Self {
            notes: Rc::default(),
            ..self
        }
    }

    pub(super) fn is_root(&self) -> bool {
        self.directory.is_empty()
    }

    pub(super) fn path_from_root(&self, path: &str) -> String {
        folders::join(&self.directory, path)
    }

    pub(super) fn on_disk(&self, path: &str) -> PathBuf {
        self.tree.root.join(self.path_from_root(path))
    }

    /// A folder's path ends in a slash. As in git, a tracked file is never ignored.
    pub fn is_ignored(&self, path: &str) -> bool {
        self.tree.is_ignored(&self.path_from_root(path))
    }

    pub(super) fn has_file(&self, path: &str) -> bool {
        self.on_disk(path).is_file()
    }

    /// Whether a fresh checkout would have this file.
    pub(super) fn ships(&self, path: &str) -> bool {
        self.on_disk(path).exists() && !self.is_ignored(path)
    }

    /// The first of `paths` that a fresh checkout would have.
    pub(super) fn first_shipped<'p>(&self, paths: &[&'p str]) -> Option<&'p str> {
        paths.iter().copied().find(|path| self.ships(path))
    }

    /// The files that a fresh checkout would have, sorted, without those of submodules.
    pub(super) fn files(&self) -> impl Iterator<Item = &str> {
        let prefix = if self.is_root() {
            String::new()
        } else {
            format!("{}/", self.directory)
        };
        let files = self.tree.files.get_or_init(|| self.tree.list_files());
        files
            .range(prefix.clone()..)
            .map_while(move |path| path.strip_prefix(&prefix))
    }

    /// Whether `path` is one of those files, or a folder with some of them.
    pub(super) fn holds(&self, path: &str) -> bool {
        let files = self.tree.files.get_or_init(|| self.tree.list_files());
        files.contains(&self.path_from_root(path)) || self.holds_folder(path)
    }

    pub(super) fn holds_folder(&self, path: &str) -> bool {
        self.folder(path).files().next().is_some()
    }

    /// The paths of those files and their folders that lie directly in `folder`.
    pub(super) fn entries(&self, folder: &str) -> Vec<String> {
        let place = self.folder(folder);
        let names: BTreeSet<&str> = place
            .files()
            .filter_map(|it| it.split('/').next())
            .collect();
        names
            .iter()
            .map(|name| folders::join(folder, name))
            .collect()
    }

    /// The same as `files`, less fixtures and copies of other people's code.
    pub(super) fn own_files(&self) -> impl Iterator<Item = &str> {
        self.files()
            .filter(|path| !folders::holds_foreign_code(folders::parent(path)))
    }

    /// Whether `program` is on PATH, or is an executable file if it has a slash.
    pub fn can_start(&self, program: &str) -> bool {
        self.locate(program).is_some()
    }

    pub(super) fn locate(&self, program: &str) -> Option<PathBuf> {
        Launch::inherited(&self.on_disk(""), &Cancellation::new()).locate(program)
    }

    pub(super) fn read(&self, path: &str) -> Option<String> {
        manifest::read(&self.on_disk(path))
    }

    pub(super) fn mentions(&self, path: &str, word: &str) -> bool {
        manifest::mentions(&self.on_disk(path), &[word])
    }

    /// Says which of `paths` is the first to match `pattern` outside a comment, and with what.
    pub(super) fn find_mention<'p>(
        &self,
        paths: impl IntoIterator<Item = &'p str>,
        pattern: &Regex,
    ) -> Option<String> {
        paths.into_iter().find_map(|path| {
            let text = self.read(path)?;
            let found = manifest::code_lines(&text).find_map(|line| pattern.find(line))?;
            let path = self.path_from_root(path);
            Some(format!("{path} mentions `{}`", found.as_str()))
        })
    }

    /// Nothing if the file is absent or malformed. A malformed one is noted.
    pub(super) fn parse<T>(&self, path: &str, parser: manifest::Parser<T>) -> Option<T> {
        match parser(&self.read(path)?) {
            Ok(parsed) => Some(parsed),
            Err(cause) => {
                add_note(&self.notes.unreadable, self.path_from_root(path), cause);
                None
            }
        }
    }

    /// Notes something that looks like tests, and is not part of any detected command.
    pub(super) fn leave_out(&self, what: impl Into<String>, why: impl Into<String>) {
        let mut what = what.into();
        if !self.is_root() {
            what = format!("{what} in {}/", self.directory);
        }
        add_note(&self.notes.left_out, what, why.into());
    }

    /// What detection has left out so far, in all folders.
    pub fn left_out(&self) -> Vec<Note> {
        self.notes.left_out.borrow().clone()
    }

    /// The manifests that could not be parsed so far, in all folders.
    pub fn unreadable(&self) -> Vec<Note> {
        self.notes.unreadable.borrow().clone()
    }
}

fn add_note(notes: &RefCell<Vec<Note>>, what: String, why: String) {
    let mut notes = notes.borrow_mut();
    if notes.iter().all(|note| note.what != what) {
        notes.push(Note { what, why });
    }
}

impl Tree<'_> {
    fn is_ignored(&self, path: &str) -> bool {
        let name = path.trim_end_matches('/').as_bytes().as_bstr();
        if self.index.tracks(name) {
            return false;
        }
        let is_folder = path.ends_with('/');
        let ignored = self.rules.borrow_mut().ignores(name, is_folder);
        ignored.or_log(format_args!("tell whether {path} is ignored")) == Some(true)
    }

    fn list_files(&self) -> BTreeSet<String> {
        let mut files = BTreeSet::new();
        let walk = WalkDir::new(self.root).min_depth(1).into_iter();
        for entry in walk.filter_entry(|entry| self.belongs(entry)) {
            if let Some(entry) = entry.or_log("list the working tree")
                && !entry.file_type().is_dir()
            {
                files.extend(self.name_of(&entry).map(str::to_owned));
            }
        }

        // The walk does not enter an ignored folder, which may still hold tracked files.
        for entry in self.index.entries() {
            let path = entry.path.to_str_lossy();
            if !files.contains(path.as_ref()) && self.root.join(path.as_ref()).is_file() {
                files.insert(path.into_owned());
            }
        }
        files
    }

    fn belongs(&self, entry: &DirEntry) -> bool {
        let Some(name) = self.name_of(entry) else {
            return false;
        };
        if !entry.file_type().is_dir() {
            return !self.is_ignored(name);
        }
        let is_repository = name == ".git" || entry.path().join(".git").exists();
        !is_repository && !self.is_ignored(&format!("{name}/"))
    }

    /// Nothing unless it is UTF-8, since no policy file could name it.
    fn name_of<'e>(&self, entry: &'e DirEntry) -> Option<&'e str> {
        let path = entry.path().strip_prefix(self.root);
        path.or_log("name a file of the working tree")?.to_str()
    }
}
