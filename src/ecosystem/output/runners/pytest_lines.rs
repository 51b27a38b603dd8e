//! The forms of the single lines that pytest prints.

use super::phrases::{counted, is_duration, split_digits};
use crate::ecosystem::output::counts::OutcomeCounts;
use crate::model::receipt::TestOutcome;

/// `a.py::test PASSED`, or with xdist `[gw0] [ 50%] PASSED a.py::test`.
pub(super) fn verbose_result(text: &str) -> Option<(&str, TestOutcome)> {
    let row = before_percentage(text).unwrap_or(text);
    let (name, word) = name_and_result(row)?;
    let outcome = match word {
        "PASSED" | "XPASS" => TestOutcome::Passed,
        "FAILED" | "ERROR" => TestOutcome::Failed,
        "SKIPPED" | "XFAIL" => TestOutcome::Skipped,
        _ => return None,
    };
    // An inherited test is followed by ` <- ` and the file that defines it.
    Some((name.split(" <- ").next()?, outcome))
}

fn name_and_result(row: &str) -> Option<(&str, &str)> {
    if row.starts_with("[gw") {
        let (_worker, rest) = row.split_once("%] ")?;
        let (word, name) = rest.split_once(' ')?;
        return Some((name, word));
    }
    if !row.split(' ').next()?.contains("::") {
        return None;
    }

    for word_with_reason in [" SKIPPED (", " XFAIL (", " XPASS ("] {
        if let Some((name, _reason)) = row.split_once(word_with_reason) {
            return Some((name, word_with_reason.trim_matches([' ', '('])));
        }
    }
    row.rsplit_once(' ')
}

/// How many tests will run, from `5 items / 2 deselected / 3 selected` or `5 items`.
pub(super) fn tests_to_run(collected: &str) -> Option<u64> {
    let mut parts = collected.split(" / ").filter_map(counted);
    let selected = parts.clone().find(|(_, what)| *what == "selected");
    let (count, _) = selected.or(parts.next())?;
    Some(count)
}

/// The marks in `test_a.py ..F [ 50%]`, where the file and the percentage may be missing.
pub(super) fn marks_in(text: &str) -> Option<&str> {
    let before = before_percentage(text);
    let row = before.unwrap_or(text);
    let marks = match row.rsplit_once(' ') {
        Some((file, marks)) if file.ends_with(".py") || before.is_some() => marks,
        _ => row,
    };
    if !are_marks(marks) {
        return None;
    }
    Some(marks)
}

/// `None` for the marks of reruns and subtests, which are not tests of their own.
pub(super) fn outcome_of_mark(mark: u8) -> Option<TestOutcome> {
    match mark {
        b'.' | b'X' => Some(TestOutcome::Passed),
        b'F' | b'E' => Some(TestOutcome::Failed),
        b's' | b'x' => Some(TestOutcome::Skipped),
        _ => None,
    }
}

pub(super) fn are_marks(text: &str) -> bool {
    let is_mark = |byte| {
        matches!(
            byte,
            b'.' | b'F' | b'E' | b's' | b'x' | b'X' | b'R' | b'u' | b','
        )
    };
    !text.is_empty() && text.bytes().all(is_mark)
}

/// The row in `row [ 50%]`.
pub(super) fn before_percentage(text: &str) -> Option<&str> {
    let (row, _percentage) = text.strip_suffix("%]")?.rsplit_once('[')?;
    Some(row.trim_end())
}

/// The title in `=== title ===`.
pub(super) fn banner(text: &str, rule: char) -> Option<&str> {
    let inside = text.strip_prefix(rule)?.strip_suffix(rule)?;
    inside
        .trim_matches(rule)
        .strip_prefix(' ')?
        .strip_suffix(' ')
}

#[derive(Default)]
pub(super) struct PytestSummary {
    pub counts: OutcomeCounts,
    /// Errors in collection and in fixtures. They are not part of `counts`.
    pub errors: u64,
    pub has_reruns: bool,
}

impl PytestSummary {
    /// `1 failed, 2 passed in 0.12s`
    pub fn parse(text: &str) -> Option<Self> {
        let mut summary = Self::default();
        // Other programs print counts and a time too, so one of pytest's words must be there.
        let mut has_known_word = false;
        for part in before_seconds(text)?.split(", ") {
            if part.starts_with("no tests ") || part.contains(" collected") {
                has_known_word |= part.contains("test");
                continue;
            }
            match counted(part)? {
                (count, "passed" | "xpassed") => summary.counts.passed += count,
                (count, "failed" | "subtests failed") => summary.counts.failed += count,
                (count, "skipped" | "xfailed") => summary.counts.skipped += count,
                (count, "error" | "errors") => summary.errors += count,
                (_, "rerun") => summary.has_reruns = true,
                (_, "deselected" | "warning" | "warnings") => {}
                _ => continue,
            }
            has_known_word = true;
        }

        if !has_known_word {
            return None;
        }
        Some(summary)
    }
}

/// The list of counts before ` in 0.12s` or ` in 61.50s (0:01:01)`.
fn before_seconds(text: &str) -> Option<&str> {
    let starts_with_count = match split_digits(text) {
        ("", _) => text.starts_with("no tests "),
        (_, rest) => rest.starts_with([' ', '/']),
    };
    if !starts_with_count || !text.ends_with(['s', ')']) {
        return None;
    }

    let (list, time) = text.rsplit_once(" in ")?;
    let seconds = time.split(" (").next()?;
    if !is_duration(seconds) || !seconds.contains('.') || seconds.ends_with("ms") {
        return None;
    }
    Some(list)
}
