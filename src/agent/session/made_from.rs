//! Notices a command that packs or converts an ignored file into a file that git sees, as `tar` or
//! `gzip` does. The content cannot show that, so the words of the command have to.

use crate::agent::shell_line;
use crate::model::receipt::Edit;
use crate::model::repo_path::RepoPath;
use crate::worktree::DiskState;

/// Only these take in every file when they are given `.`.
const ARCHIVERS: &[&str] = &["tar", "zip", "7z"];

/// Sets `made_from` in those of `edits` that the command `line` made, starting from `before`.
pub(super) fn mark(before: &DiskState, line: &str, edits: &mut [Edit]) {
    let words = shell_line::words(line).unwrap_or_default();
    for pipeline in words.split(|word| shell_line::is_separator(word) && word != "|") {
        let takes_all = pipeline.iter().any(|word| word == ".")
            && pipeline.iter().any(|word| ARCHIVERS.contains(&&**word));
        let names = |path: &RepoPath| pipeline.iter().any(|word| may_name(word, path));
        let originals = before.ignored_files.change_times();
        for (original, changed) in originals.filter(|(path, _)| takes_all || names(path)) {
            // `gzip` makes up the new name itself.
            let is_product = |edit: &Edit| {
                edit.path != *original
                    && (names(&edit.path) || edit.path.as_bytes().starts_with(original.as_bytes()))
            };
            for edit in edits.iter_mut().filter(|edit| is_product(edit)) {
                // An exact copy and a file that was moved into sight are known by surer means.
                if edit.after.is_some() && edit.copy_of.is_none() && !edit.was_ignored {
                    edit.made_from.insert(original.clone(), changed);
                }
            }
        }
    }
}

/// Whether `word` can be `path` or a folder of it, seen from any directory.
fn may_name(word: &str, path: &RepoPath) -> bool {
    let word = word.trim_start_matches("../").trim_start_matches("./");
    let word = format!("/{}/", word.trim_matches('/'));
    let path = format!("/{path}/");
    word.len() > "//".len() && (path.contains(&word) || word.ends_with(&path))
}
