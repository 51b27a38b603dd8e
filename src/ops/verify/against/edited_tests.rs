//! Which tests a change adds or edits, going by the text of its test files.

use super::edited_file::EditedFile;
use super::signs_of_chance::has_sign;
use crate::ecosystem::change_parts::{self, TestBlock, test_blocks};
use std::collections::HashSet;

/// What became of the tests that a change adds or edits. A check may skip them, or not collect them.
#[derive(Default)]
pub struct NewTests {
    pub some_ran: bool,
    pub not_run: Vec<String>,
}

impl NewTests {
    pub fn among(passed: &HashSet<String>, files: &[EditedFile]) -> Self {
        let has_passed = |block: &TestBlock| passed.iter().any(|name| block.is_called(name));
        let mut found = Self::default();
        for file in files.iter().filter(|it| !it.is_deleted) {
            // The file may itself be one test, as a shell script is.
            if passed.contains(&file.name) {
                found.some_ran = true;
                continue;
            }
            let (unedited, edited) = unedited_and_edited(file);
            // A test that only uses an edited value may be old, and must not stand in for a new one that was skipped.
            let rewritten = with_new_lines(file);
            found.some_ran |= if !rewritten.is_empty() {
                rewritten.iter().any(has_passed)
            } else if !edited.is_empty() {
                edited.iter().any(has_passed)
            } else {
                unedited.iter().any(has_passed)
            };
            let not_run = edited.into_iter().filter(|it| !has_passed(it));
            found.not_run.extend(not_run.map(|it| it.title));
        }
        found
    }
}

/// The tests that the change adds to `file`, or whose own lines it edits.
pub fn with_new_lines(file: &EditedFile) -> Vec<TestBlock<'_>> {
    let earlier = test_blocks(&file.before);
    let mut tests = test_blocks(&file.after);
    tests.retain(|test| !earlier.contains(test));
    tests
}

fn unedited_and_edited(file: &EditedFile) -> (Vec<TestBlock<'_>>, Vec<TestBlock<'_>>) {
    let earlier = test_blocks(&file.before);
    let tables = edited_tables(file);
    test_blocks(&file.after)
        .into_iter()
        .partition(|test| earlier.contains(test) && !tables.iter().any(|name| test.uses(name)))
}

/// The names of the tables of cases, and other values, that the change edits at the top level of `file`.
fn edited_tables(file: &EditedFile) -> Vec<String> {
    let file = file.without_imports();
    let earlier = change_parts::tables(&file.before);
    let tables = change_parts::tables(&file.after).into_iter();
    let edited = tables.filter(|table| !earlier.contains(table));
    edited.map(|(name, _)| name.to_owned()).collect()
}

/// Whether `files` have got a line that belongs to no test that we can find. It may be a new case, as in Jest's `it.each`.
pub fn have_new_lines_around_tests(files: &[EditedFile]) -> bool {
    files.iter().map(EditedFile::without_imports).any(|file| {
        let mut earlier = change_parts::lines_around_tests(&file.before);
        earlier.sort_unstable();
        let lines = change_parts::lines_around_tests(&file.after);
        lines
            .iter()
            .any(|line| !change_parts::is_comment(line) && earlier.binary_search(line).is_err())
    })
}

/// The earlier tests whose decorators or tables the change edits. Their old cases may run where a new one does not.
pub fn with_edited_cases(files: &[EditedFile]) -> Vec<TestBlock<'_>> {
    let mut found = Vec::new();
    for file in files {
        let earlier = test_blocks(&file.before);
        let tables = edited_tables(file);
        found.extend(test_blocks(&file.after).into_iter().filter(|test| {
            let is_earlier = earlier.iter().any(|it| it.title == test.title);
            let has_same_heading = earlier.iter().any(|it| it.heading == test.heading);
            is_earlier && (!has_same_heading || tables.iter().any(|name| test.uses(name)))
        }));
    }
    found
}

/// Whether a test that the change adds or edits may run only some of its cases.
pub fn some_may_leave_out_cases(files: &[EditedFile]) -> bool {
    files.iter().any(|file| {
        let tables = change_parts::tables(&file.after);
        let edited = unedited_and_edited(file).1;
        let mut lines = edited.iter().flat_map(|test| test.lines_with(&tables));
        lines.any(change_parts::may_leave_out_case)
    })
}

/// Whether a test that the change adds or edits may pass or fail by chance.
pub fn some_may_depend_on_chance(files: &[EditedFile]) -> bool {
    let looks_unsteady = |file: &EditedFile| {
        let edited = unedited_and_edited(file).1.into_iter();
        edited
            .map(|block| block.title)
            .chain([file.name.clone()])
            .any(|name| has_sign(&name, &file.name, &file.after))
    };
    files.iter().any(looks_unsteady)
}

/// A test that the change adds or edits.
pub struct NewTest {
    pub title: String,
    pub fails_without: bool,
}

/// `failures` are those on the base's code.
pub fn with_outcomes(failures: &[String], files: &[EditedFile]) -> Vec<NewTest> {
    let mut found = Vec::new();
    for file in files {
        // A runner may report the whole file as one test.
        let has_file_failed = failures.contains(&file.name);
        found.extend(
            unedited_and_edited(file)
                .1
                .into_iter()
                .map(|block| NewTest {
                    fails_without: has_file_failed
                        || failures.iter().any(|name| block.is_called(name)),
                    title: block.title,
                }),
        );
    }
    found
}

/// Tells by a test's name whether the change adds or edits it. The files are read once, since a suite has many names.
pub fn added_or_edited(files: &[EditedFile]) -> impl Fn(&str) -> bool {
    let tests = Vec::from_iter(files.iter().map(|file| (file, unedited_and_edited(file))));
    move |name| {
        tests.iter().any(|(file, (unedited, edited))| {
            // With no test edited, the edit may be in a table that we cannot find, or the file is itself one test.
            if edited.is_empty() {
                name.contains(&file.name) || unedited.iter().any(|it| it.is_called(name))
            } else {
                edited.iter().any(|it| it.is_called(name))
            }
        })
    }
}
