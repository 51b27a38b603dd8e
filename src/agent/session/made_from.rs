//! Notices a command that converts an ignored file into a file that git sees, as
//! `base64 .env > env.txt` does. The content cannot show that, so the words of the command have to.

use crate::agent::shell_line;
use crate::model::receipt::Edit;
use crate::model::repo_path::RepoPath;
use crate::worktree::DiskState;

/// Adds to `made_from` in those of `edits` that the command `line` made, starting from `before`.
pub(super) fn mark(before: &DiskState, line: &str, edits: &mut [Edit]) {
    let words = shell_line::words(line).unwrap_or_default();
    for pipeline in words.split(|word| shell_line::is_separator(word) && word != "|") {
        let (mut outputs, mut others) = (Vec::new(), Vec::new());
        for (at, word) in pipeline.iter().enumerate() {
            let is_output = at > 0 && pipeline[at - 1] == ">";
            if is_output { &mut outputs } else { &mut others }.push(word.as_str());
        }

        for (original, changed) in before.ignored_files.change_times() {
            let is_named = any_names(&others, original);
            let is_in_named_folder = others.contains(&".")
                || original.folders().any(|folder| any_names(&others, &folder));
            if !is_named && !is_in_named_folder {
                continue;
            }
            // A new archive has every ignored file in `made_from` already, with no time.
            let is_archive = |edit: &Edit| edit.made_from.contains_key(original);
            let is_written = |edit: &Edit| {
                any_names(&outputs, &edit.path)
                    || (edit.before.is_none() && any_names(&others, &edit.path))
            };
            let is_product = |edit: &Edit| is_archive(edit) || (is_named && is_written(edit));
            // An exact copy and a file that was moved into sight are known by surer means.
            let is_unexplained = |edit: &Edit| edit.copy_of.is_none() && !edit.was_ignored;
            for edit in edits.iter_mut().filter(|it| it.after.is_some()) {
                if is_unexplained(edit) && is_product(edit) {
                    edit.made_from.insert(original.clone(), Some(changed));
                }
            }
        }
    }
}

/// Whether one of `words` can be `path`, seen from any directory. It may follow a `<` or an option's `=`.
fn any_names(words: &[&str], path: &RepoPath) -> bool {
    let path = format!("/{path}");
    words.iter().any(|word| {
        let name = word
            .rsplit(['<', '='])
            .next()
            .unwrap_or(word)
            .trim_end_matches('/');
        let name = format!(
            "/{}",
            name.trim_start_matches("../").trim_start_matches("./")
        );
        path.ends_with(&name) || name.ends_with(&path)
    })
}
