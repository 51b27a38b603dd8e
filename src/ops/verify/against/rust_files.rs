//! The part of a change that lies in Rust sources, which can hold both code and tests.

use super::edited_file::{EditedFile, MAX_TEXT_BYTES, text_of};
use super::split::Split;
use crate::ecosystem::change_parts::RustSource;
use crate::ecosystem::scripts;
use crate::model::error::Result;
use crate::model::ids::ObjectId;
use crate::model::text;
use crate::sys::git::{BString, Change, Item, Place, Repo};
use crate::worktree::pattern_for;
use std::collections::{BTreeSet, HashSet};

/// One side of a changed file.
struct Version<'c> {
    change: &'c Change,
    item: Item,
    source: RustSource,
}

/// Patterns for the files that `#[cfg(test)] mod name;` declares in either tree.
pub fn test_module_patterns(repo: &Repo, trees: [ObjectId; 2]) -> Result<BTreeSet<String>> {
    // This only spares most files the parser.
    let may_declare = scripts::regex(r"cfg\([^;{]*test[^;{]*\bmod \w+;");
    let mut seen: HashSet<(BString, ObjectId)> = HashSet::new();
    let mut patterns = BTreeSet::new();
    for tree in trees {
        for (path, item) in repo.files(tree)? {
            if path.ends_with(b".rs")
                && seen.insert((path.clone(), item.id))
                && let Some(text) = text_of(repo, Some(item)).filter(|it| may_declare.is_match(it))
                && let Ok(source) = RustSource::parse(&text)
            {
                let paths = source.test_module_paths(&path.to_string());
                patterns.extend(paths.iter().map(|it| pattern_for(it)));
            }
        }
    }
    Ok(patterns)
}

/// Adds each of `changes` to `split`. The error names a file that cannot be taken apart, and why.
pub fn add(repo: &Repo, changes: &[&Change], split: &mut Split) -> Result<Result<(), String>> {
    let (mut deleted, mut added) = (Vec::new(), Vec::new());
    for change in changes {
        let sides = [change.before, change.after]
            .map(|item| item.map(|it| Version::read(repo, change, it)).transpose());
        match sides {
            [Err(cause), _] | [_, Err(cause)] => {
                return Ok(Err(format!("{}: {cause}", text::path_name(&change.path))));
            }
            [Ok(Some(old)), Ok(Some(new))] => add_pair(repo, &old, &new, split)?,
            [Ok(old), Ok(new)] => {
                deleted.extend(old);
                added.extend(new);
            }
        }
    }

    for new in added {
        // A file that was renamed still has some of its tests.
        let shares_a_test = |old: &Version| {
            old.source
                .test_names
                .iter()
                .any(|it| new.source.test_names.contains(it))
        };
        if let Some(position) = deleted.iter().position(shares_a_test) {
            add_pair(repo, &deleted.remove(position), &new, split)?;
            continue;
        }
        split
            .code
            .push(new.as_file(String::new(), new.source.code()));
        if !new.source.test_text().is_empty() {
            split
                .old_tests
                .push(new.with_tests_of(repo, &RustSource::default())?);
            split
                .tests
                .push(new.as_file(String::new(), new.source.test_text()));
            let names = if new.source.has_code {
                &mut split.tests_in_new_code
            } else {
                &mut split.tests_in_new_module
            };
            names.extend(new.source.test_names);
        }
    }
    for old in deleted {
        split
            .code
            .push(old.as_file(old.source.code(), String::new()));
        split.tests_in_deleted_code.extend(old.source.test_names);
    }
    Ok(Ok(()))
}

fn add_pair(repo: &Repo, old: &Version, new: &Version, split: &mut Split) -> Result<()> {
    let code = new.as_file(old.source.code(), new.source.code());
    let tests = new.as_file(old.source.test_text(), new.source.test_text());
    let is_same_code = old.change.path == new.change.path && old.source.has_same_code(&new.source);
    if tests.before == tests.after {
        split.code.push(code);
    } else if is_same_code {
        split.add_test_file(new.change, tests);
    } else {
        split.new_tests.push(old.with_tests_of(repo, &new.source)?);
        split.old_tests.push(new.with_tests_of(repo, &old.source)?);
        split.code.push(code);
        split.tests.push(tests);
    }
    Ok(())
}

impl<'c> Version<'c> {
    fn read(repo: &Repo, change: &'c Change, item: Item) -> Result<Self, String> {
        let too_large = || format!("it is over {} MiB", MAX_TEXT_BYTES >> 20);
        let text = text_of(repo, Some(item)).ok_or_else(too_large)?;
        // A template, or a symlink, need not be Rust, and then has no tests either.
        let source = RustSource::parse(&text).or_else(|cause| {
            if text.contains("test]") || text.contains("(test") {
                Err(cause)
            } else {
                Ok(RustSource::without_tests(&text))
            }
        })?;
        Ok(Self {
            change,
            item,
            source,
        })
    }

    fn as_file(&self, before: String, after: String) -> EditedFile {
        EditedFile {
            before,
            after,
            ..EditedFile::unread(self.change)
        }
    }

    fn with_tests_of(&self, repo: &Repo, other: &RustSource) -> Result<(BString, Option<Item>)> {
        let id = repo.write_blob(
            self.source.with_tests_of(other).as_bytes(),
            Place::Snapshots,
        )?;
        Ok((self.change.path.clone(), Some(Item { id, ..self.item })))
    }
}
