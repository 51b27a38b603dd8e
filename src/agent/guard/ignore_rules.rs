//! Tells from two trees whether a file that seems new may only have been ignored before.
//!
//! Every doubt counts as a yes, since a wrong no would prove a change that never happened.

use crate::model::error::{During, OrLog, Result};
use crate::model::ids::ObjectId;
use crate::model::repo_path::RepoPath;
use crate::model::text;
use crate::sys::git::{Item, Mode, Repo};
use crate::sys::platform::path_from;
use crate::worktree::location::absolute;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use std::fs;

/// Whether `path`, which the tree `earlier` lacks, may have been ignored or in a submodule then.
/// `later` is the fingerprint of the working tree.
pub(super) fn may_have_been_unseen(
    repo: &Repo,
    earlier: ObjectId,
    later: ObjectId,
    path: &RepoPath,
) -> bool {
    search(repo, earlier, later, path)
        .or_log(format_args!("tell whether {path} was ignored"))
        .unwrap_or(true)
}

fn search(repo: &Repo, earlier: ObjectId, later: ObjectId, path: &RepoPath) -> Result<bool> {
    // Where the rest of the path starts, as seen from the root and from each folder.
    let mut starts = vec![0];
    for folder in path.folders() {
        let item = repo.item_at(earlier, folder.as_bytes())?;
        if item.is_some_and(|item| item.mode == Mode::Submodule) {
            return Ok(true);
        }
        starts.push(folder.as_bytes().len() + 1);
    }

    for start in starts {
        let (folder, rest) = path.as_bytes().split_at(start);
        let file = RepoPath::new([folder, b".gitignore"].concat());
        let old = rules_in(&stored_content(repo, earlier, &file)?);
        let new = rules_in(&present_content(repo, later, &file)?);
        let rules = revealing_rules(&old, &new);
        if !rules.is_empty() && may_match(&rules, rest, Case::of(repo)) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Empty if `tree` has no such file.
fn stored_content(repo: &Repo, tree: ObjectId, file: &RepoPath) -> Result<Vec<u8>> {
    match repo.item_at(tree, file.as_bytes())?.and_then(Item::as_blob) {
        Some(id) => repo.blob(id),
        None => Ok(Vec::new()),
    }
}

/// A fingerprint stores no blobs, so an edited file has to be read from disk.
fn present_content(repo: &Repo, fingerprint: ObjectId, file: &RepoPath) -> Result<Vec<u8>> {
    let item = repo.item_at(fingerprint, file.as_bytes())?;
    match item {
        Some(Item {
            mode: Mode::File | Mode::Executable,
            id,
        }) if repo.has(id) => repo.blob(id),
        Some(Item {
            mode: Mode::File | Mode::Executable,
            ..
        }) => fs::read(absolute(repo, file)?).during(format_args!("read {file}")),
        // Git does not follow a symlink to read rules.
        _ => Ok(Vec::new()),
    }
}

fn rules_in(content: &[u8]) -> Vec<String> {
    text::decode(content)
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .map(str::to_owned)
        .collect()
}

/// The rules that can have brought a file into sight: those that were removed, and new exceptions.
/// The last matching rule wins, so if the others have changed places, every exception counts.
fn revealing_rules<'a>(old: &'a [String], new: &'a [String]) -> Vec<&'a str> {
    if old == new {
        return Vec::new();
    }

    let kept_in_old = old.iter().filter(|rule| new.contains(rule));
    let kept_in_new = new.iter().filter(|rule| old.contains(rule));
    let is_reordered = !kept_in_old.eq(kept_in_new);

    let removed = old
        .iter()
        .filter(|rule| !is_exception(rule) && !new.contains(rule));
    let exceptions = new
        .iter()
        .filter(|rule| is_exception(rule) && (is_reordered || !old.contains(rule)));
    removed.chain(exceptions).map(String::as_str).collect()
}

fn is_exception(rule: &str) -> bool {
    rule.starts_with('!')
}

#[derive(Clone, Copy, PartialEq)]
enum Case {
    Matters,
    Ignored,
}

impl Case {
    fn of(repo: &Repo) -> Self {
        if repo.flag("core.ignoreCase") == Some(true) {
            Self::Ignored
        } else {
            Self::Matters
        }
    }
}

/// Whether one of `rules` matches the file at `path`, or a folder that it is in, or might.
fn may_match(rules: &[&str], path: &[u8], case: Case) -> bool {
    let Some(matcher) = matcher(rules, case) else {
        return true;
    };
    let is_folder = false;
    !matcher
        .matched_path_or_any_parents(path_from(path), is_folder)
        .is_none()
}

/// Nothing if one of the rules cannot be matched as git would match it.
fn matcher(rules: &[&str], case: Case) -> Option<Gitignore> {
    let mut builder = GitignoreBuilder::new(".");
    builder
        .case_insensitive(case == Case::Ignored)
        .or_log("set up an ignore matcher")?;
    for rule in rules {
        builder
            .add_line(None, &for_matcher(rule)?)
            .or_log("read an ignore rule")?;
    }
    builder.build().or_log("compile ignore rules")
}

/// Escapes braces, which are plain characters to git and alternatives to the matcher. Gives nothing
/// for what the matcher cannot express: bytes that are not UTF-8, and a class with an escape, a
/// brace or a name such as `[:digit:]` in it.
fn for_matcher(rule: &str) -> Option<String> {
    if rule.contains(char::REPLACEMENT_CHARACTER) {
        return None;
    }

    let mut escaped = String::new();
    let mut rest = rule.chars();
    while let Some(character) = rest.next() {
        match character {
            '\\' => escaped.extend(['\\', rest.next()?]),
            '{' | '}' => escaped.extend(['\\', character]),
            '[' if !is_simple_class(rest.as_str()) => return None,
            _ => escaped.push(character),
        }
    }
    Some(escaped)
}

/// `rest` is what follows an opening bracket.
fn is_simple_class(rest: &str) -> bool {
    let members = rest.strip_prefix(['!', '^']).unwrap_or(rest);
    // A bracket that comes first is a member.
    let members = members.strip_prefix(']').unwrap_or(members);
    members
        .split_once(']')
        .is_some_and(|(members, _)| !members.contains(['\\', '[', '{', '}']))
}

#[cfg(test)]
mod tests {
    use super::{Case, may_match, revealing_rules};

    fn reveals(old: &str, new: &str, path: &str) -> bool {
        let rules = |text: &str| Vec::from_iter(text.lines().map(str::to_owned));
        let old = rules(old);
        let new = rules(new);
        may_match(&revealing_rules(&old, &new), path.as_bytes(), Case::Matters)
    }

    #[test]
    fn a_removed_rule_reveals_what_git_would_have_ignored() {
        for (rule, path) in [
            ("*.log", "a/b.log"),
            ("build/", "a/build/b/c"),
            ("/top", "top/a"),
            ("a**b", "axb"),
            (r"\[id\].js", "[id].js"),
            (r"\#a", "#a"),
            ("{a,b}", "{a,b}"),
            ("[^a]", "b"),
        ] {
            assert!(reveals(rule, "", path), "{rule}");
        }
        for (rule, path) in [
            ("/top", "a/top"),
            ("build/", "build"),
            ("a/*.c", "a/b/c.c"),
            ("{a,b}", "a"),
        ] {
            assert!(!reveals(rule, "", path), "{rule}");
        }
    }

    #[test]
    fn an_exception_reveals_a_file_when_it_is_new_or_has_moved() {
        assert!(reveals("*.log", "*.log\n!a.log", "a.log"));
        assert!(reveals("!a.log\n*.log", "*.log\n!a.log", "a.log"));
        assert!(!reveals("*.log\n!a.log", "*.log\n!a.log\n*.tmp", "a.log"));
    }

    #[test]
    fn a_rule_that_cannot_be_matched_may_match_anything() {
        for rule in ["[[:digit:]]", r"[a\]]", "[z-a]", "caf\u{fffd}"] {
            assert!(reveals(rule, "", "other"), "{rule}");
        }
    }

    #[test]
    fn case_matters_only_where_it_does_to_git() {
        assert!(may_match(&["*.LOG"], b"a.log", Case::Ignored));
        assert!(!may_match(&["*.LOG"], b"a.log", Case::Matters));
    }
}
