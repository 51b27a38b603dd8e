//! Finds the worktrees that a call names. A client may report the session's first folder as `cwd`,
//! wherever the command goes.

use crate::agent::protocols::event::{Call, Reach};
use crate::worktree::location::Destination;
use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};

/// A command may hold a whole file, and each word costs a look at the disk.
const MAX_WORDS: usize = 500;

/// Those of `roots` that hold a path of `call`, which starts in `directory`.
pub fn named_worktrees<'r>(
    call: &Call,
    directory: &Path,
    roots: &'r [PathBuf],
) -> BTreeSet<&'r PathBuf> {
    let paths = match &call.reach {
        Reach::None => Vec::new(),
        Reach::Files(names) => names.iter().map(|name| directory.join(name)).collect(),
        Reach::Any => paths_in(&call.target, directory),
    };
    // A worktree may lie inside another, so the longest root is the one that holds the path.
    let holder = |path: &PathBuf| {
        let around = roots
            .iter()
            .filter(|root| Destination::of(root, path).target.is_some());
        around.max_by_key(|root| root.as_os_str().len())
    };
    paths.iter().filter_map(holder).collect()
}

/// What the words of `command` would mean as paths, where they lead to something.
fn paths_in(command: &str, directory: &Path) -> Vec<PathBuf> {
    let words = shell_words::split(command)
        .unwrap_or_else(|_| command.split_whitespace().map(str::to_owned).collect());
    let mut folder = directory.to_owned();
    let mut follows_cd = false;
    let mut paths = Vec::new();
    for word in words
        .iter()
        .take(MAX_WORDS)
        .flat_map(|word| pieces(word, directory))
    {
        let path = folder.join(with_home_expanded(word));
        // A file that is about to be made has only its folder.
        let has_folder = word.contains('/') && path.parent().is_some_and(Path::is_dir);
        if has_folder || path.exists() {
            if follows_cd {
                folder.clone_from(&path);
            }
            paths.push(path);
        }
        follows_cd = matches!(word, "cd" | "pushd");
    }
    paths
}

/// Operators need no spaces around them, and a quoted word may be a script, or a path with spaces.
fn pieces<'w>(word: &'w str, directory: &Path) -> Vec<&'w str> {
    let mut pieces = Vec::new();
    for piece in word.split([';', '&', '|', '(', ')', '<', '>', '=', '"', '\'']) {
        if piece.contains(' ')
            && directory.join(piece).parent().is_some_and(Path::is_dir)
            && piece.starts_with(['.', '/'])
        {
            pieces.push(piece);
        }
        pieces.extend(piece.split_whitespace().take(MAX_WORDS));
    }
    pieces.truncate(MAX_WORDS);
    pieces
}

fn with_home_expanded(word: &str) -> PathBuf {
    let in_home = ["~/", "$HOME/", "${HOME}/"]
        .iter()
        .find_map(|home| word.strip_prefix(home));
    match (in_home, env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => PathBuf::from(word),
    }
}
