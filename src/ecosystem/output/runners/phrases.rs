//! Counts and durations, which many runners print alike.

use crate::ecosystem::output::counts::number;

/// Splits `3 passed` into its count and the rest.
pub(super) fn counted(text: &str) -> Option<(u64, &str)> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let rest = text[digits..].strip_prefix(' ')?;
    Some((number(&text[..digits])?, rest))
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
