//! Finds the worktrees that a call uses. A client may report the session's first folder as `cwd`,
//! wherever the command goes.

use super::visits::Use;
use crate::agent::protocols::event::{Call, Reach};
use crate::agent::shell_line::{self, READERS};
use crate::ecosystem::Topic;
use crate::ecosystem::detect::mentions_topic;
use crate::model::receipt::contained;
use crate::worktree::location::Destination;
use std::collections::{BTreeMap, HashMap};
use std::env;
use std::path::{Path, PathBuf};

/// A command may hold a whole file, and each word costs a look at the disk.
const MAX_WORDS: usize = 500;

/// Options whose value is the folder that a program works in, or a file there.
const FOLDER_OPTIONS: &[&str] = &[
    "-C",
    "--cwd",
    "--dir",
    "--directory",
    "--manifest-path",
    "--prefix",
];
/// Programs that are often given a test's file, and do not run it.
const FILE_TOOLS: &[&str] = &[
    "awk", "chmod", "cp", "git", "mkdir", "mv", "perl", "rm", "sed", "tee", "touch",
];

/// Words that come before a program's name.
const LEADING_WORDS: &[&str] = &[
    "!", "do", "elif", "else", "env", "export", "if", "then", "time", "while", "{",
];

/// How `call`, which starts in `directory`, uses each of `roots` that it concerns.
pub fn worktrees_used<'r>(
    call: &Call,
    directory: &Path,
    roots: &'r [PathBuf],
) -> BTreeMap<&'r PathBuf, Use> {
    let mut walk = Walk {
        folder: directory.to_owned(),
        ..Walk::default()
    };
    match &call.reach {
        Reach::None => {}
        Reach::Files(names) => walk
            .paths
            .extend(names.iter().map(|name| (directory.join(name), Use::Ran))),
        Reach::Any => walk.through(&call.target),
    }

    let mut uses = BTreeMap::new();
    if walk.is_lost {
        // Any edit is then found by measuring.
        uses.extend(roots.iter().map(|root| (root, Use::Entered)));
    }
    for (path, used) in walk.paths {
        // A worktree may lie inside another, so the longest root is the one that holds the path.
        let around = roots
            .iter()
            .filter(|root| Destination::of(root, &path).target.is_some());
        if let Some(root) = around.max_by_key(|root| root.as_os_str().len()) {
            let known = uses.entry(root).or_insert(used);
            *known = used.max(*known);
        }
    }
    uses
}

/// A worktree that `call` adds and removes again, if it also runs tests. Those may have run there.
pub fn tested_and_removed(call: &Call, directory: &Path) -> Option<PathBuf> {
    if call.reach != Reach::Any || !call.target.contains("worktree") {
        return None;
    }
    let mut walk = Walk {
        folder: directory.to_owned(),
        ..Walk::default()
    };
    walk.through(&call.target);
    let runs_tests = walk.paths.iter().any(|(_, used)| *used == Use::Tested);
    walk.removed_worktree.filter(|_| runs_tests)
}

/// `path` without `.` and `..` in it.
fn tidy(path: &Path) -> PathBuf {
    let inside = path.strip_prefix("/").ok().and_then(contained);
    inside.map_or(path.to_owned(), |it| Path::new("/").join(it))
}

/// Follows a command line from folder to folder.
#[derive(Default)]
struct Walk {
    folder: PathBuf,
    /// Where `cd -` and `popd` lead, the latest last.
    earlier_folders: Vec<PathBuf>,
    /// A `cd` went to a folder that only a shell could work out.
    is_lost: bool,
    variables: HashMap<String, String>,
    words_read: usize,
    /// The words of each `git worktree add` as paths, among which is its folder.
    added_worktrees: Vec<PathBuf>,
    removed_worktree: Option<PathBuf>,
    /// The folders that programs ran in, and the paths that they were given.
    paths: Vec<(PathBuf, Use)>,
}

impl Walk {
    fn through(&mut self, line: &str) {
        let mut words = shell_line::words(line).unwrap_or_default();
        words.truncate(MAX_WORDS.saturating_sub(self.words_read));
        self.words_read += words.len();

        let mut outer_folders = Vec::new();
        for piece in words.split_inclusive(|word| shell_line::is_separator(word)) {
            let separator = piece.last().filter(|word| shell_line::is_separator(word));
            self.simple_command(&piece[..piece.len() - usize::from(separator.is_some())]);
            match separator.map(String::as_str) {
                Some("(") => outer_folders.push(self.folder.clone()),
                Some(")") => {
                    self.folder = outer_folders.pop().unwrap_or_else(|| self.folder.clone())
                }
                _ => {}
            }
        }
    }

    fn simple_command(&mut self, mut words: &[String]) {
        while let [first, rest @ ..] = words {
            match first.split_once('=') {
                Some((name, value)) => {
                    drop(self.variables.insert(name.to_owned(), value.to_owned()))
                }
                None if LEADING_WORDS.contains(&first.as_str()) => {}
                None => break,
            }
            words = rest;
        }

        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        match words.as_slice() {
            [] => {}
            ["cd", "-", ..] | ["popd", ..] => {
                if let Some(earlier) = self.earlier_folders.pop() {
                    self.folder = earlier;
                }
            }
            ["cd" | "pushd", arguments @ ..] => {
                let word = arguments.iter().find(|word| !word.starts_with('-'));
                let folder = self.path_of(word.unwrap_or(&"~"));
                self.earlier_folders.push(self.folder.clone());
                if folder.to_string_lossy().contains(['$', '`']) && !folder.exists() {
                    self.is_lost = true;
                } else {
                    self.folder = folder;
                }
            }
            ["sh" | "bash" | "zsh", "-c" | "-lc", script, ..] => {
                let outer = self.folder.clone();
                self.through(script);
                self.folder = outer;
            }
            [program, ..] => self.program(program, &words),
        }
    }

    fn program(&mut self, program: &str, words: &[&str]) {
        let line = words.join(" ");
        self.note_worktrees(words);
        let may_run_tests = !READERS.contains(&program) && !FILE_TOOLS.contains(&program);
        let is_test =
            (may_run_tests && mentions_topic(&line, Topic::Tests)) || line.contains("receipt run");
        let used = if is_test { Use::Tested } else { Use::Ran };

        let pieces: Vec<&str> = words.iter().flat_map(|word| word.splitn(2, '=')).collect();
        let chosen = pieces
            .windows(2)
            .find(|pair| FOLDER_OPTIONS.contains(&pair[0]));
        let folder = chosen.map_or(self.folder.clone(), |pair| self.path_of(pair[1]));
        self.paths.push((folder, used));

        for (position, piece) in pieces.iter().enumerate() {
            let path = self.path_of(piece);
            // A file that is about to be made has only its folder.
            if path.exists() || (piece.contains('/') && path.parent().is_some_and(Path::is_dir)) {
                // A runner tests what it is given, wherever the runner itself is installed.
                let used = if is_test && position > 0 && chosen.is_none() {
                    Use::Tested
                } else {
                    Use::Entered
                };
                self.paths.push((path, used));
            }
        }
    }

    fn note_worktrees(&mut self, words: &[&str]) {
        let is_git_worktree =
            |verb: &str| words[0] == "git" && words.windows(2).any(|it| it == ["worktree", verb]);
        let before_redirection = words[1..].iter().take_while(|word| **word != ">");
        let folders: Vec<PathBuf> = before_redirection
            .filter(|word| !word.starts_with('-') && **word != "worktree")
            .map(|word| tidy(&self.path_of(word)))
            .collect();
        if is_git_worktree("add") {
            self.added_worktrees.extend(folders);
        } else if (words[0] == "rm" || is_git_worktree("remove"))
            && let Some(folder) = folders.into_iter().find(|it| {
                self.added_worktrees
                    .iter()
                    .any(|added| added.file_name() == it.file_name())
            })
        {
            self.removed_worktree = Some(folder);
        }
    }

    /// It expands a variable, or `~`, at the start of the word.
    fn path_of(&self, word: &str) -> PathBuf {
        let (first, rest) = word.split_once('/').unwrap_or((word, ""));
        let name = first
            .strip_prefix('$')
            .map(|name| name.trim_matches(['{', '}']));
        let start = match name {
            Some(name) if self.variables.contains_key(name) => {
                Some(PathBuf::from(&self.variables[name]))
            }
            Some("HOME") => env::home_dir(),
            None if first == "~" => env::home_dir(),
            _ => None,
        };
        self.folder
            .join(start.map_or(PathBuf::from(word), |start| start.join(rest)))
    }
}
