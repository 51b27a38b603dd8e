//! Words the error for a mistake in a policy file, with a hint at its likely cause.

use super::value::InvalidValue;
use crate::model::error::{Error, ErrorCode};
use crate::model::text::{clip, closest};

/// How much of the wrong line a hint quotes.
const MAX_QUOTED_CHARS: usize = 80;

/// `origin` names the file.
pub(super) fn explain(text: &str, origin: &str, invalid: InvalidValue) -> Error {
    let number = line_number_at(text, invalid.span.start);
    let error = |cause: &str, hint: String| {
        Error::new(
            ErrorCode::BadConfig,
            format!("{origin}, line {number}: {cause}"),
            hint,
        )
    };

    if let Some((key, known)) = unknown_key(&invalid.cause) {
        return error(&format!("unknown key `{key}`"), hint_for_key(key, &known));
    }
    let line = text.lines().nth(number - 1).unwrap_or_default();
    error(invalid.cause.trim(), hint_for_line(line))
}

/// The first line is number 1.
pub(super) fn line_number_at(text: &str, offset: usize) -> usize {
    let breaks = text.bytes().take(offset).filter(|byte| *byte == b'\n');
    breaks.count() + 1
}

/// The key and the known keys in serde's message: unknown field `x`, expected one of `a`, `b`.
fn unknown_key(cause: &str) -> Option<(&str, Vec<&str>)> {
    if !cause.starts_with("unknown field") {
        return None;
    }
    let mut quoted = cause.split('`').skip(1).step_by(2);
    let key = quoted.next()?;
    Some((key, quoted.collect()))
}

fn hint_for_key(key: &str, known: &[&str]) -> String {
    match closest(&key.to_lowercase(), known.iter().copied()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("the keys here are {}", known.join(", ")),
    }
}

fn hint_for_line(line: &str) -> String {
    let hint = if line.contains(['“', '”', '‘', '’']) {
        "replace the curly quotes with straight ones"
    } else if line.contains(['\u{a0}', '\u{3000}', '\u{200b}', '\u{feff}']) {
        "the line holds a no-break, wide or invisible space; retype it with plain spaces"
    } else if line.contains('\r') {
        "the lines end in a bare CR; save the file with LF or CRLF"
    } else if line.starts_with("<<<<<<<") {
        "finish resolving the merge conflict in this file"
    } else if line.contains('\\') {
        "write text with backslashes in 'single quotes'"
    } else {
        return format!("fix `{}`", clip(line.trim(), MAX_QUOTED_CHARS));
    };
    hint.to_owned()
}
