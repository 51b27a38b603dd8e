//! Counts and durations, which many runners print alike.

use crate::ecosystem::output::counts::number;

/// Splits `3 passed` into its count and the rest.
#[inline]
pub(super) fn counted(text: &str) -> Option<(u64, &str)> {
    let (digits, rest) = split_digits(text);
    let rest = rest.strip_prefix(' ')?;
    Some((number(digits)?, rest))
}

/// The digits that `text` starts with, if any, and the rest.
#[inline]
pub(super) fn split_digits(text: &str) -> (&str, &str) {
    let end = text.bytes().position(|byte| !byte.is_ascii_digit());
    text.split_at(end.unwrap_or(text.len()))
}

/// `12ms`, `0.5 s` or `1m`.
pub(super) fn is_duration(text: &str) -> bool {
    let unit = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    unit.len() < text.len() && matches!(unit.trim_start(), "ms" | "s" | "m" | "h")
}

/// The name in `name (12ms)`.
pub(super) fn before_duration(text: &str) -> Option<&str> {
    let (name, duration) = text.strip_suffix(')')?.rsplit_once(" (")?;
    if !is_duration(duration) {
        return None;
    }
    Some(name)
}

/// Splits `Failed:   3` into its label and its count.
pub(super) fn labelled(text: &str) -> Option<(&str, u64)> {
    let (label, count) = text.split_once(':')?;
    Some((label, number(count.trim_start())?))
}

/// The text after the number in `2) text`.
pub(super) fn after_list_number(text: &str) -> Option<&str> {
    match split_digits(text) {
        ("", _) => None,
        (_, rest) => rest.strip_prefix(") "),
    }
}
