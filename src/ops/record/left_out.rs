//! Finds, in the output of a run that saw only its inputs, the paths that it did not have.

use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::text;
use crate::sys::git::{BString, ByteSlice, Repo};
use std::collections::{BTreeSet, HashMap};

const MAX_NAMED: usize = 5;

/// The paths of `tree` that `log` names and that `inputs` lack. The command ran in `directory`.
pub fn named_in(
    repo: &Repo,
    tree: ObjectId,
    inputs: ObjectId,
    directory: &str,
    log: &[u8],
) -> Result<Vec<String>> {
    if log.is_empty() {
        return Ok(Vec::new());
    }
    let absent: Vec<BString> = repo
        .diff(inputs, tree)?
        .into_iter()
        .map(|change| change.path)
        .collect();
    let mut by_name: HashMap<&[u8], Vec<&BString>> = HashMap::new();
    for path in &absent {
        by_name.entry(last_step(path)).or_default().push(path);
    }

    let is_path_character = |c: char| c.is_alphanumeric() || "/._-@+".contains(c);
    let log = text::decode_output(log);
    let words: BTreeSet<&str> = log
        .split(|c| !is_path_character(c))
        .map(|word| word.trim_end_matches('.'))
        .filter(|word| word.contains(['/', '.']))
        .collect();
    let mut named = BTreeSet::new();
    for word in words {
        // Where a relative path starts from is not known, so only its end is compared.
        let end = word.rsplit("./").next().unwrap_or(word);
        let candidates = by_name.get(last_step(end.as_bytes())).into_iter().flatten();
        let matching: Vec<_> = candidates
            .filter(|path| is_end_of(path, end.as_bytes()) || is_end_of(end.as_bytes(), path))
            .collect();
        let is_an_input = repo.item_at(inputs, end)?.is_some()
            || repo
                .item_at(inputs, format!("{directory}/{end}"))?
                .is_some();
        if let Some(best) = matching
            .into_iter()
            .min_by_key(|path| path.len().abs_diff(end.len()))
            && !is_an_input
            && !names_longer_input(repo, inputs, end, best.len())?
        {
            named.insert(widened(repo, inputs, &best.to_str_lossy())?);
        }
    }
    Ok(named.into_iter().take(MAX_NAMED).collect())
}

/// One file of a `src` folder is seldom enough, so the folder is named if all of it is left out.
fn widened(repo: &Repo, inputs: ObjectId, path: &str) -> Result<String> {
    Ok(match path.rsplit_once('/') {
        Some((folder, _))
            if folder.ends_with("/src") && repo.item_at(inputs, folder)?.is_none() =>
        {
            folder.to_owned()
        }
        _ => path.to_owned(),
    })
}

/// Whether an end of the path `word` that is longer than `length` is an input, which explains it.
fn names_longer_input(repo: &Repo, inputs: ObjectId, word: &str, length: usize) -> Result<bool> {
    for (slash, _) in word.match_indices('/') {
        let end = &word[slash + 1..];
        if end.len() > length && repo.item_at(inputs, end)?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

fn last_step(path: &[u8]) -> &[u8] {
    path.rsplit_str("/").next().unwrap_or(path)
}

/// Whether `end` is all of `path`, or its last steps.
fn is_end_of(end: &[u8], path: &[u8]) -> bool {
    path.strip_suffix(end)
        .is_some_and(|start| start.is_empty() || start.ends_with(b"/"))
}
