//! Masks the secrets that are typed into a command. They are recognised by the word before them.

use super::MASK;
use super::secret_variables::is_secret_name;
use super::values::{is_path, is_placeholder, is_trivial};
use std::ops::Range;

/// The words that come before the secret in an `Authorization` header.
const SCHEMES: &[&str] = &["basic", "bearer", "token"];
const USER_OPTIONS: &[&str] = &["-u", "--user", "--proxy-user"];
const QUOTES: &[&str] = &["\"", "'", "\\\""];

/// Where a value lies that the word before it announces as a secret.
enum AnnouncedSecret {
    /// It is masked even if it is short or an ordinary word.
    Password(Range<usize>),
    Other(Range<usize>),
}

pub fn mask_arguments(command: &str) -> String {
    let mut masked = String::with_capacity(command.len());
    let mut rest = command;
    while let Some(name) = next_name(rest) {
        let (through_name, after) = rest.split_at(name.end);
        masked.push_str(through_name);
        rest = after;

        if let Some(secret) = secret_after(&through_name[name], after) {
            masked.push_str(&after[..secret.start]);
            masked.push_str(MASK);
            rest = &after[secret.end..];
        }
    }
    masked.push_str(rest);
    masked
}

/// The next word that could be the name of an option, a variable, a key or a header.
fn next_name(text: &str) -> Option<Range<usize>> {
    let is_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    let start = text.find(is_name)?;
    match text[start..].find(|c| !is_name(c)) {
        Some(length) => Some(start..start + length),
        None => Some(start..text.len()),
    }
}

/// Where the secret lies in `text`, which follows the word `name`.
fn secret_after(name: &str, text: &str) -> Option<Range<usize>> {
    let span = match announced_secret(name, text)? {
        AnnouncedSecret::Other(span) if is_trivial(text[span.clone()].as_bytes()) => return None,
        AnnouncedSecret::Password(span) | AnnouncedSecret::Other(span) => span,
    };
    let secret = text[span.clone()].as_bytes();
    if is_placeholder(secret) || is_path(secret) {
        return None;
    }
    Some(span)
}

fn announced_secret(name: &str, text: &str) -> Option<AnnouncedSecret> {
    let span = match text.as_bytes() {
        [b' ' | b'=', ..] if USER_OPTIONS.contains(&name) => {
            return password_after_user(text).map(AnnouncedSecret::Password);
        }
        // A comparison, or a path in a program's code.
        [b'=', b'=', ..] | [b':', b':', ..] => return None,
        [b'=', ..] if is_secret_name(name) => shell_word(text, 1)?,
        [b' ', ..] if name.starts_with("--") && takes_secret(name) => option_value(text)?,
        [b' ', ..] if name.eq_ignore_ascii_case("bearer") => bearer_token(text)?,
        // A key in JSON.
        [b'"' | b'\'', b':', ..] | [b'\\', b'"', b':', ..] if takes_secret(name) => {
            word_after_spaces(text, text.find(':')? + 1)?
        }
        [b':', ..] if takes_secret(name) => return header_value(text).map(AnnouncedSecret::Other),
        _ => return None,
    };

    if name.to_ascii_uppercase().contains("PASS") {
        Some(AnnouncedSecret::Password(span))
    } else {
        Some(AnnouncedSecret::Other(span))
    }
}

/// True for `--password`, and false for `--password-stdin` and `--no-auth`.
fn takes_secret(name: &str) -> bool {
    is_secret_name(name)
        && name.rsplit(['-', '_']).next().is_some_and(is_secret_name)
        && !name.starts_with("--no-")
}

// In the next four functions, `text` starts with the one byte that separates a name from its value.

/// The password in `-u user:password`.
fn password_after_user(text: &str) -> Option<Range<usize>> {
    let span = word_after_spaces(text, 1)?;
    let (user, password) = text[span.clone()].split_once(':')?;
    // There is no password in `date -u +%H:%M`, `docker run -u 1000:1000`, or a URL.
    if user.starts_with('+') || user.parse::<u32>().is_ok() || password.starts_with("//") {
        return None;
    }
    Some(span.end - password.len()..span.end)
}

/// The word after an option, unless it is the next option.
fn option_value(text: &str) -> Option<Range<usize>> {
    word_after_spaces(text, 1).filter(|span| !text[span.clone()].starts_with('-'))
}

fn bearer_token(text: &str) -> Option<Range<usize>> {
    word_after_spaces(text, 1).filter(|span| !is_prose(&text[span.clone()]))
}

/// The secret in `Authorization: Bearer secret` or `X-Api-Key: secret`.
fn header_value(text: &str) -> Option<Range<usize>> {
    let first = word_after_spaces(text, 1)?;
    let word = &text[first.clone()];
    if SCHEMES
        .iter()
        .any(|scheme| word.eq_ignore_ascii_case(scheme))
    {
        word_after_spaces(text, first.end)
    } else if is_prose(word) {
        None
    } else {
        Some(first)
    }
}

fn is_prose(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_alphabetic())
}

fn word_after_spaces(text: &str, from: usize) -> Option<Range<usize>> {
    let start = text.len() - text[from..].trim_start_matches(' ').len();
    shell_word(text, start)
}

/// The shell word at `from`, without its quotes.
fn shell_word(text: &str, from: usize) -> Option<Range<usize>> {
    let rest = &text[from..];
    let Some(quote) = QUOTES.iter().find(|quote| rest.starts_with(**quote)) else {
        let length = rest.find(ends_shell_word).unwrap_or(rest.len());
        return Some(from..from + length);
    };

    let start = from + quote.len();
    // A quote with a space after it closes a string, as in `grep "TOKEN=" .env`.
    if text[start..].starts_with(' ') {
        return None;
    }
    Some(start..start + text[start..].find(quote)?)
}

fn ends_shell_word(character: char) -> bool {
    character.is_whitespace() || "\"'`;&|<>".contains(character)
}
