//! Finds the edit that keeps an earlier test's failure from showing.

use super::edited_file::{EditedFile, names};
use super::trial::Trial;
use crate::ecosystem::change_parts::{self, TestBlock, test_blocks};
use crate::ecosystem::sources::SKIP_MARKER;
use crate::model::text;
use std::collections::HashSet;

const MAX_QUOTED_CHARS: usize = 100;

/// Nothing if no test file changed, or if the test was moved or edited and still fails in `now`, the trial
/// of the whole change.
pub fn find(name: &str, files: &[EditedFile], now: Option<&Trial>) -> Option<String> {
    let failing_now = now.map(|now| now.failures(&[])).unwrap_or_default();
    let fails_elsewhere = |(file, old): &(&EditedFile, TestBlock)| {
        !test_blocks(&file.after).contains(old) && failing_now.iter().any(|it| old.is_called(it))
    };
    if files.is_empty() || earlier_versions(name, files).iter().any(fails_elsewhere) {
        return None;
    }
    let passing_now = now.and_then(Trial::passed_names);
    let moved =
        passing_now.and_then(|passing| moved_out_of_check(name, files, passing, &failing_now));
    moved.or_else(|| of_test_itself(name, files)).or_else(|| {
        // A fixture, a snapshot or a helper then does it. Most likely that file names the test.
        Some(match files_naming(name, files)[..] {
            [file] => describe_file(file),
            _ if files.len() == 1 => describe_file(&files[0]),
            _ => format!("one of these was edited: {}", names(files)),
        })
    })
}

/// Whether the test itself was edited or moved, or lines were taken out of a file that names it, such as its snapshot.
pub fn has_likely_one(name: &str, files: &[EditedFile]) -> bool {
    let has_lost_lines =
        |file: &&EditedFile| file.without_imports().removed_lines().next().is_some();
    let is_moved = earlier_versions(name, files)
        .iter()
        .any(|(file, old)| !test_blocks(&file.after).contains(old));
    is_moved
        || of_test_itself(name, files).is_some()
        || files_naming(name, files).iter().any(has_lost_lines)
}

fn files_naming<'f>(name: &str, files: &'f [EditedFile]) -> Vec<&'f EditedFile> {
    let Some(last_word) = change_parts::last_word(name) else {
        return Vec::new();
    };
    let names_it = |it: &&EditedFile| it.before.contains(last_word) || it.after.contains(last_word);
    files.iter().filter(names_it).collect()
}

/// The test is unedited, but in a file that the check does not collect.
fn moved_out_of_check(
    name: &str,
    files: &[EditedFile],
    passing_now: &HashSet<String>,
    failing_now: &[String],
) -> Option<String> {
    let is_new = |file: &&EditedFile| file.before.is_empty();
    for (file, old) in earlier_versions(name, files) {
        if passing_now.iter().any(|passed| old.is_called(passed)) {
            continue;
        }
        let has_it = |other: &&EditedFile| test_blocks(&other.after).contains(&old);
        if let Some(place) = files.iter().filter(has_it).max_by_key(is_new)
            && !has_it(&file)
        {
            return Some(format!(
                "it was moved from {} to {}, where the check does not run it",
                file.name, place.name
            ));
        }
    }
    // The file may be the test, as a shell script is.
    let file = files
        .iter()
        .find(|it| it.is_deleted && !it.before.is_empty() && name.contains(&it.name))?;
    let copy = files
        .iter()
        .filter(is_new)
        .find(|it| it.after == file.before)?;
    let is_run = passing_now
        .iter()
        .chain(failing_now)
        .any(|run| run.contains(&copy.name));
    (!is_run).then(|| {
        format!(
            "{} was renamed to {}, which the check does not run",
            file.name, copy.name
        )
    })
}

/// The base's tests that `name` can stand for, the likeliest first.
fn earlier_versions<'f>(
    name: &str,
    files: &'f [EditedFile],
) -> Vec<(&'f EditedFile, TestBlock<'f>)> {
    let mut old = Vec::new();
    for file in files {
        let blocks = test_blocks(&file.before).into_iter();
        old.extend(blocks.filter(|it| it.is_called(name)).map(|it| (file, it)));
    }
    let longest = old.iter().map(|(_, block)| block.title.len()).max();
    old.retain(|(_, block)| Some(block.title.len()) == longest);
    old.sort_by_key(|(file, _)| !name.contains(&file.name));
    old
}

/// An edit of the test's own lines, or of a file that is named as the test is.
fn of_test_itself(name: &str, files: &[EditedFile]) -> Option<String> {
    let old = earlier_versions(name, files);
    let named_file = || {
        files
            .iter()
            .find(|file| name.contains(&file.name) && (old.is_empty() || file.is_deleted))
    };
    old.iter()
        .find_map(|(file, block)| describe_block(file, block, files))
        .or_else(|| named_file().map(describe_file))
}

/// Whether each earlier test is still there, wherever and under whatever name, and checks at least
/// what it did. Outside the tests only imports may differ, since a table, a snapshot or a hook can
/// hide a failure just as well.
pub fn are_only_moved(files: &[EditedFile]) -> bool {
    let files = &Vec::from_iter(files.iter().map(EditedFile::without_imports));
    let new: Vec<TestBlock> = files.iter().flat_map(|it| test_blocks(&it.after)).collect();
    let old: Vec<TestBlock> = files
        .iter()
        .flat_map(|it| test_blocks(&it.before))
        .collect();
    !old.is_empty()
        && old
            .iter()
            .all(|old| new.iter().any(|new| checks_as_much(old, new)))
        && lines_around_tests(files, |it| &it.before) == lines_around_tests(files, |it| &it.after)
}

/// The lines of one version of `files` that are no part of a test, sorted.
fn lines_around_tests(files: &[EditedFile], version: fn(&EditedFile) -> &str) -> Vec<&str> {
    let of_each = files
        .iter()
        .flat_map(|file| change_parts::lines_around_tests(version(file)));
    let mut lines = Vec::from_iter(of_each);
    lines.sort_unstable();
    lines
}

/// Whether `new` has the lines of `old` in their order, and besides them only assertions.
fn checks_as_much(old: &TestBlock, new: &TestBlock) -> bool {
    let without_title = |block: &TestBlock| block.heading.concat().replace(&block.title, "");
    let mut old_lines = old.body.iter().peekable();
    without_title(old) == without_title(new)
        && new
            .body
            .iter()
            .all(|line| old_lines.next_if_eq(&line).is_some() || change_parts::is_assertion(line))
        && old_lines.next().is_none()
}

fn describe_block(file: &EditedFile, old: &TestBlock, files: &[EditedFile]) -> Option<String> {
    let in_each = files.iter().flat_map(|it| {
        test_blocks(&it.after)
            .into_iter()
            .map(move |block| (it, block))
    });
    let mut new: Vec<(&EditedFile, TestBlock)> = in_each.collect();
    if new.iter().any(|(_, new)| new == old) {
        return None;
    }
    // Of several with that title, the one that is most like it.
    new.retain(|(_, new)| new.title == old.title);
    let is_unedited = |new: &TestBlock| {
        test_blocks(&file.before)
            .iter()
            .any(|it| it.heading == new.heading && it.body == new.body)
    };
    new.retain(|(_, new)| !is_unedited(new));
    let likeness = |(place, new): &&(&EditedFile, TestBlock)| {
        (
            place.name == file.name,
            new.body.iter().filter(|it| old.body.contains(it)).count(),
        )
    };
    let Some((place, new)) = new.iter().max_by_key(likeness) else {
        return Some(if file.is_deleted {
            describe_file(file)
        } else {
            format!("it was removed from {}", file.name)
        });
    };

    let lines = |block: &TestBlock<'_>| -> Vec<String> {
        let mut lines = Vec::from_iter(block.lines().map(str::to_owned));
        // A comment hides nothing, so it is quoted only if no other line differs.
        lines.sort_by_key(|line| change_parts::is_comment(line));
        lines
    };
    let (before, after) = (lines(old), lines(new));
    let removed = before.iter().find(|line| !after.contains(line));
    let mut added = after.iter().filter(|line| !before.contains(line));
    let skip = added
        .clone()
        .find(|line| SKIP_MARKER.is_match(line.as_bytes()));

    let edit = match (skip, removed, added.next()) {
        (Some(skip), ..) => format!("it is skipped in {}: {}", place.name, quoted(skip)),
        (_, Some(removed), Some(added)) => {
            format!("in {}, {}", place.name, replacement(removed, added))
        }
        (_, Some(removed), None) => format!("in {}, {} was removed", place.name, quoted(removed)),
        (_, None, Some(added)) => format!("in {}, {} was added", place.name, quoted(added)),
        (_, None, None) => describe_file(place),
    };
    // Either edit may be the one that matters.
    Some(
        match edited_definition(file, old).filter(|_| skip.is_none()) {
            Some(name) => format!("{edit}, and `{name}`, which the test uses, was edited"),
            None => edit,
        },
    )
}

/// A table of cases or a helper that `test` uses, and that has lost lines.
fn edited_definition<'f>(file: &'f EditedFile, test: &TestBlock) -> Option<&'f str> {
    let removed: HashSet<&str> = file.removed_lines().collect();

    change_parts::definitions(&file.before)
        .into_iter()
        .find(|(name, lines)| test.uses(name) && lines.iter().any(|it| removed.contains(it)))
        .map(|(name, _)| name)
}

fn describe_file(file: &EditedFile) -> String {
    let what = if file.is_deleted {
        "deleted"
    } else if file.before.is_empty() {
        "added"
    } else {
        "edited"
    };
    match only_replaced_line(file).filter(|_| !file.is_deleted) {
        Some(edit) => format!("{} was {what}: {edit}", file.name),
        None => format!("{} was {what}", file.name),
    }
}

/// The edit of a file that has lost one line, such as a row of a table, and has got at most one.
fn only_replaced_line(file: &EditedFile) -> Option<String> {
    let is_text = |line: &str| !line.contains(['\0', char::REPLACEMENT_CHARACTER]);
    let [removed, added] = [
        Vec::from_iter(file.removed_lines()),
        Vec::from_iter(file.added_lines()),
    ];
    match (&removed[..], &added[..]) {
        ([old], []) if is_text(old) => Some(format!("{} was removed", quoted(old))),
        ([old], [new]) if is_text(old) => Some(replacement(old, new)),
        _ => None,
    }
}

/// Of long lines, the part where they differ is quoted.
fn replacement(old: &str, new: &str) -> String {
    let pairs = old.chars().zip(new.chars());
    let alike = pairs.take_while(|(old, new)| old == new).count();
    let are_long = old.chars().count().max(new.chars().count()) > MAX_QUOTED_CHARS;
    let left_out = alike.saturating_sub(MAX_QUOTED_CHARS / 2);
    let [old, new] = [old, new].map(|line| {
        if are_long && left_out > 0 {
            quoted(&format!(
                "…{}",
                String::from_iter(line.chars().skip(left_out))
            ))
        } else {
            quoted(line)
        }
    });
    format!("{old} became {new}")
}

fn quoted(line: &str) -> String {
    format!("`{}`", text::clip(line, MAX_QUOTED_CHARS))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_lines_are_quoted_where_they_differ() {
        let start = "é".repeat(150);
        let shown = "é".repeat(50);
        assert_eq!(
            replacement(&format!("{start} == 30"), &format!("{start}> 0")),
            format!("`…{shown} == 30` became `…{shown}> 0`")
        );

        let start = "a".repeat(80);
        assert_eq!(
            replacement(&format!("{start}1"), &format!("{start}2")),
            format!("`{start}1` became `{start}2`")
        );
    }
}
