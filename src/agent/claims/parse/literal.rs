//! Recognises what looks the same in every language: numbers, paths, URLs, names and hashes.

use super::class::*;
use super::grammar::Grammar;
use super::url::{looks_like_url, loopback_url};
use std::ops::RangeInclusive;

const HTTP_STATUSES: RangeInclusive<u64> = 100..=599;
const HTTP_STATUS_DIGITS: usize = 3;
/// From git's shortest abbreviation to a whole SHA-256.
const HASH_DIGITS: RangeInclusive<usize> = 7..=64;
const DIGITS_PER_GROUP: usize = 3;
const MIN_VARIABLE_BYTES: usize = 3;
/// With fewer slashes, an absolute path such as "/sitemap.xml" is taken for a route.
const MIN_SLASHES_IN_ABSOLUTE_PATH: usize = 3;

/// The classes that `text` has by its form alone.
pub fn classify(grammar: &Grammar, text: &str) -> Classes {
    if text.is_empty() || (text.contains(char::is_whitespace) && !text.contains('=')) {
        return 0;
    }

    if let Some(value) = number(text) {
        number_classes(text, value)
    } else if is_fraction(text) {
        SHORTFALL
    } else if is_duration(text) {
        DURATION
    } else if looks_like_url(text) {
        if loopback_url(text).is_some() { URL } else { 0 }
    } else if let Some(classes) = file_classes(grammar, path(text)) {
        classes
    } else if is_test_name(text) {
        // As a piece too, so that rules can tell it from a command that runs only some tests.
        PARTIAL | PIECE
    } else if is_hash(text) {
        HASH
    } else if is_variable(text) {
        NAME
    } else if text.starts_with('/') && !text.contains([':', '{', '<', '[', '*', ' ']) {
        ROUTE
    } else if text.contains('/') {
        SLASHED
    } else {
        0
    }
}

fn number_classes(text: &str, value: u64) -> Classes {
    if value == 0 {
        ZERO
    } else if text.contains('/') {
        NUMBER | ALL
    } else if HTTP_STATUSES.contains(&value) && text.len() == HTTP_STATUS_DIGITS {
        NUMBER | STATUS
    } else if is_hash(text) {
        HASH
    } else {
        NUMBER
    }
}

/// The value of "1,204", "five" or "41-test", or of "12/12", which means all twelve.
pub fn number(text: &str) -> Option<u64> {
    if let Some(value) = spelled_number(text) {
        return Some(value);
    }
    let text = text.strip_suffix("-test").unwrap_or(text);
    let digits = match text.split_once('/') {
        Some((done, all)) if done == all => done,
        _ => text,
    };
    if !digits.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    if digits
        .split(',')
        .skip(1)
        .any(|group| group.len() != DIGITS_PER_GROUP)
    {
        return None;
    }
    digits.replace(',', "").parse().ok()
}

/// "One" is left out, since it is as often a pronoun.
pub fn spelled_number(text: &str) -> Option<u64> {
    const FROM_TWO: [&str; 19] = [
        "two",
        "three",
        "four",
        "five",
        "six",
        "seven",
        "eight",
        "nine",
        "ten",
        "eleven",
        "twelve",
        "thirteen",
        "fourteen",
        "fifteen",
        "sixteen",
        "seventeen",
        "eighteen",
        "nineteen",
        "twenty",
    ];
    (2..)
        .zip(FROM_TWO)
        .find_map(|(value, name)| name.eq_ignore_ascii_case(text).then_some(value))
}

/// "11/12"
fn is_fraction(text: &str) -> bool {
    text.split_once('/')
        .is_some_and(|(done, all)| number(done).is_some() && number(all).is_some())
}

/// "1.5s" or "20ms"
fn is_duration(text: &str) -> bool {
    text.ends_with('s') && text.trim_end_matches(['m', 's']).parse::<f32>().is_ok()
}

/// A path without its `:12`, `:12-30` or `#L12`.
pub fn path(text: &str) -> &str {
    match text.split_once([':', '#']) {
        Some((path, suffix)) if is_line_number(suffix) => path,
        _ => text,
    }
}

fn is_line_number(suffix: &str) -> bool {
    suffix
        .trim_start_matches('L')
        .starts_with(|c: char| c.is_ascii_digit())
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The name in `NAME` or `NAME=value`.
pub fn variable(text: &str) -> &str {
    text.split('=').next().unwrap_or(text)
}

fn is_variable(text: &str) -> bool {
    let name = variable(text);
    text.len() >= MIN_VARIABLE_BYTES
        && name.starts_with(|c: char| c.is_ascii_uppercase())
        && name
            .chars()
            .all(|c| matches!(c, 'A'..='Z' | '0'..='9' | '_'))
}

/// `test_parse`, `TestParse` or `tests/a.py::test_parse`.
fn is_test_name(text: &str) -> bool {
    let name = text.rsplit("::").next().unwrap_or(text);
    let is_camel_case = name
        .strip_prefix("Test")
        .is_some_and(|rest| rest.starts_with(char::is_uppercase));
    (is_camel_case || name.starts_with("test_")) && !name.contains(['.', '('])
}

fn is_hash(text: &str) -> bool {
    HASH_DIGITS.contains(&text.len())
        && text.chars().all(|c| matches!(c, '0'..='9' | 'a'..='f'))
        && text.contains(|c: char| c.is_ascii_digit())
}

/// `None` if `path` does not look like a file.
fn file_classes(grammar: &Grammar, path: &str) -> Option<Classes> {
    if !is_file(grammar, path) {
        return None;
    }

    let name = file_name(path);
    if name.starts_with(".env") || name.ends_with(".env") {
        Some(PATH | ENV_FILE)
    } else if path.split(['/', '.', '_', '-']).any(is_test_word) {
        Some(PATH | TEST_FILE)
    } else {
        Some(PATH)
    }
}

fn is_test_word(word: &str) -> bool {
    matches!(word, "test" | "tests" | "spec") || word.ends_with("Test")
}

fn is_file(grammar: &Grammar, path: &str) -> bool {
    if !is_spelled_like_path(path) || grammar.has_role(path, WordRole::NotFile) {
        return false;
    }

    let name = file_name(path);
    if name.starts_with(".env.") || grammar.has_role(name, WordRole::FileName) {
        return true;
    }

    let Some((stem, extension)) = name.rsplit_once('.') else {
        return false;
    };
    if stem.is_empty() {
        return false;
    }
    if extension.contains(char::is_uppercase) {
        return is_in_folder(path) && matches!(extension, "R" | "Rmd" | "S" | "F90");
    }

    // Under a folder, the extension need not be a listed one.
    let is_plausible =
        extension.starts_with(|c: char| c.is_ascii_lowercase()) && !extension.contains(['_', '(']);
    (is_plausible && is_in_folder(path)) || grammar.has_role(extension, WordRole::Extension)
}

fn is_spelled_like_path(path: &str) -> bool {
    let is_route =
        path.starts_with('/') && path.matches('/').count() < MIN_SLASHES_IN_ABSOLUTE_PATH;
    path.contains(|c: char| c.is_ascii_alphabetic())
        && path
            .chars()
            .all(|c| c.is_alphanumeric() || "._-/+[]()@$".contains(c))
        && !path.starts_with(['@', '-', '$'])
        && !path.contains("...")
        && !is_route
}

/// "example.com/a.b" is an address and "/a/b/c.d" may be a route, so neither is in a folder.
fn is_in_folder(path: &str) -> bool {
    let Some((top, _)) = path.trim_start_matches("./").split_once('/') else {
        return false;
    };
    !top.is_empty() && !top.trim_start_matches('.').contains('.')
}
