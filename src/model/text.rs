//! Small helpers for wording, shared by every layer.

use std::borrow::Cow;

/// `1 file`, `2 files`.
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    match number.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        number => format!("{number} {noun}s"),
    }
}

/// The first few of `total` names, and how many more there are.
pub fn some_of(names: &[impl AsRef<str>], total: usize) -> String {
    const SHOWN: usize = 5;
    let shown: Vec<&str> = names.iter().take(SHOWN).map(AsRef::as_ref).collect();
    match total.saturating_sub(shown.len()) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

pub fn list(names: &[impl AsRef<str>]) -> String {
    some_of(names, names.len())
}

/// Makes someone else's text safe to show on one line: no escapes, no reordering.
pub fn printable(text: &str) -> Cow<'_, str> {
    let steers =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(steers) {
        return Cow::Borrowed(text);
    }
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if steers(c) {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    Cow::Owned(safe)
}

/// The same for HTML or XML, in an element or in a quoted attribute.
pub fn markup(text: &str) -> String {
    const NOT_ALLOWED_IN_XML: [char; 2] = ['\u{fffe}', '\u{ffff}'];

    let allowed = printable(text).replace(NOT_ALLOWED_IN_XML, "\u{fffd}");
    quick_xml::escape::escape(allowed).into_owned()
}

/// At most `limit` characters, with an ellipsis where something was cut.
pub fn clip(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// The candidate that `word` is most likely a misspelling of.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    candidates
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(word, candidate), candidate))
        .filter(|(likeness, _)| *likeness > 0.75)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// A path as receipts hold it: itself if that is unambiguous, else in git's quoted form.
pub fn path_name(path: &[u8]) -> String {
    match std::str::from_utf8(path) {
        Ok(text) if !text.starts_with('"') => text.to_owned(),
        _ => {
            let mut quoted = String::from('"');
            for &byte in path {
                match byte {
                    b'"' | b'\\' => quoted.extend(['\\', byte as char]),
                    b'\t' => quoted.push_str("\\t"),
                    b'\n' => quoted.push_str("\\n"),
                    b' '..=b'~' => quoted.push(byte as char),
                    _ => quoted.push_str(&format!("\\{byte:03o}")),
                }
            }
            quoted + "\""
        }
    }
}

/// The text of a file or an input as people save it: UTF-8, or whatever its byte order mark says.
/// A malformed byte becomes U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    decode_and_check(bytes).0
}

/// The same, and whether any byte was malformed.
pub fn decode_and_check(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    (text, is_malformed)
}

/// The text of what a program printed. It may be a piece from the middle of a stream, so bytes at
/// its start that look like a byte order mark are not taken for one.
pub fn decode_output(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode_without_bom_handling(bytes).0
}

/// `"a", "b"`, to be pasted into an array in a TOML file.
pub fn as_toml_strings(values: &[String]) -> String {
    let quoted: Vec<String> = values
        .iter()
        .map(|value| toml::Value::from(value.as_str()).to_string())
        .collect();
    quoted.join(", ")
}

/// Whether `text` has `words`, and not only as a part of a longer word.
pub fn has_word(text: &str, words: &str) -> bool {
    let is_in_word = |it: Option<char>| it.is_some_and(|it| it.is_alphanumeric() || it == '_');
    text.match_indices(words).any(|(at, _)| {
        !is_in_word(text[..at].chars().next_back())
            && !is_in_word(text[at + words.len()..].chars().next())
    })
}
