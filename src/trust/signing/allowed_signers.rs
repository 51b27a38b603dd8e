//! Reads a line of an `allowed_signers` file as `ssh-keygen -Y verify` does.

use super::ssh::NAMESPACE;
use crate::model::policy::normalise_key;
use crate::model::receipt::Timestamp;
use crate::sys::clock;
use time::macros::format_description;
use time::{Duration, PrimitiveDateTime};

/// When a key's signatures count: from the first moment, and until just before the second.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Validity {
    pub from: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

pub struct AllowedSigner<'l> {
    /// Patterns, with commas between them.
    pub principals: &'l str,
    /// The options, if any, and the key.
    rest: &'l str,
}

impl<'l> AllowedSigner<'l> {
    /// Nothing for a line that starts with its key, as that of a `.pub` file does.
    pub fn parse(line: &'l str) -> Option<Self> {
        if leading_key(line).is_some() {
            return None;
        }
        let (principals, rest) = split_unquoted(line, char::is_whitespace);
        Some(Self {
            principals: principals.trim_matches('"'),
            rest: rest.trim_start(),
        })
    }

    pub fn is_for(&self, name: &str) -> bool {
        matches_list(self.principals, name)
    }

    /// The key that this line lets sign receipts, or why there is none.
    pub fn key(&self) -> Result<(String, Validity), String> {
        if let Some(key) = leading_key(self.rest) {
            return Ok((key, Validity::default()));
        }
        let (options, rest) = split_unquoted(self.rest, char::is_whitespace);
        let key = leading_key(rest).ok_or("has no key after its options")?;
        Ok((key, read_options(options)?))
    }
}

/// A key that is the first thing in `text`. One further on could be part of a comment.
fn leading_key(text: &str) -> Option<String> {
    let words: Vec<&str> = text.split_whitespace().take(2).collect();
    normalise_key(&words.join(" "))
}

fn read_options(mut options: &str) -> Result<Validity, String> {
    let mut validity = Validity::default();
    let mut seen = Vec::new();
    while !options.is_empty() {
        let option;
        (option, options) = split_unquoted(options, |character| character == ',');
        let unreadable = || format!("has an option that ssh-keygen refuses: {option}");
        let (name, quoted) = option.split_once('=').unwrap_or((option, ""));
        let name = name.to_lowercase();
        let value = quoted
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'));

        match (name.as_str(), value) {
            _ if seen.contains(&name) => return Err(unreadable()),
            ("cert-authority", None) => {
                return Err(
                    "is a certificate authority's, which signs no receipt itself".to_owned(),
                );
            }
            ("namespaces", Some(list)) if matches_list(list, NAMESPACE) => {}
            ("namespaces", Some(_)) => {
                return Err(format!("has {option}, which leaves out {NAMESPACE}"));
            }
            ("valid-after", Some(time)) => {
                validity.from = Some(parse_time(time).ok_or_else(unreadable)?);
            }
            ("valid-before", Some(time)) => {
                // For ssh-keygen, the second that is named still counts.
                let last = parse_time(time).ok_or_else(unreadable)?;
                validity.until = Some(Timestamp(last.0.saturating_add(Duration::SECOND)));
            }
            _ => return Err(unreadable()),
        }
        seen.push(name);
    }

    match validity {
        Validity {
            from: Some(from),
            until: Some(until),
        } if until.0 - from.0 <= Duration::SECOND => {
            Err("has a valid-before that is not later than its valid-after".to_owned())
        }
        _ => Ok(validity),
    }
}

/// Splits at the first separator outside double quotes.
fn split_unquoted(text: &str, is_separator: impl Fn(char) -> bool) -> (&str, &str) {
    let mut is_quoted = false;
    let mut previous = ' ';
    let split = text.split_once(|character| {
        is_quoted ^= character == '"' && previous != '\\';
        previous = character;
        !is_quoted && is_separator(character)
    });
    split.unwrap_or((text, ""))
}

/// `YYYYMMDD[HHMM[SS]]`, in local time unless `Z` or `UTC` follows.
fn parse_time(text: &str) -> Option<Timestamp> {
    let text = text.to_uppercase();
    let in_utc = text.strip_suffix('Z').or_else(|| text.strip_suffix("UTC"));
    let digits = in_utc.unwrap_or(&text);
    if ![8, 12, 14].contains(&digits.len()) {
        return None;
    }

    let format = format_description!("[year][month][day][hour][minute][second]");
    let shown = PrimitiveDateTime::parse(&format!("{digits:0<14}"), format).ok()?;
    match in_utc {
        Some(_) => Some(Timestamp(shown.assume_utc())),
        None => clock::from_local(shown),
    }
}

/// Whether some pattern matches, and none that starts with `!` does.
fn matches_list(patterns: &str, name: &str) -> bool {
    let mut is_matched = false;
    for pattern in patterns.split(',') {
        match pattern.strip_prefix('!') {
            Some(negated) if matches(negated, name) => return false,
            Some(_) => {}
            None => is_matched |= matches(pattern, name),
        }
    }
    is_matched
}

/// Only `*` and `?` are special.
fn matches(pattern: &str, name: &str) -> bool {
    let expression = regex::escape(pattern)
        .replace(r"\*", ".*")
        .replace(r"\?", ".");
    regex::Regex::new(&format!("^{expression}$")).is_ok_and(|regex| regex.is_match(name))
}
