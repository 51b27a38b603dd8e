//! Secrets that are typed into a command, told by what stands before them.

use super::MASK;
use super::environment::{is_path, is_secret_name, is_trivial};
use super::shapes::is_placeholder;
use std::ops::Range;

const SCHEMES: &[&str] = &["basic", "bearer", "token"];

pub fn mask_arguments(command: &str) -> String {
    let is_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-');
    let (mut masked, mut rest) = (Vec::new(), command);
    while let Some(start) = rest.find(is_name) {
        let end = rest[start..]
            .find(|c| !is_name(c))
            .map_or(rest.len(), |length| start + length);
        let secret = secret_after(&rest[start..end], &rest[end..]);
        let span = secret.clone().unwrap_or(0..0);
        masked.extend_from_slice(&rest.as_bytes()[..end + span.start]);
        masked.extend_from_slice(secret.map_or(b"", |_| MASK));
        rest = &rest[end + span.end..];
    }
    masked.extend_from_slice(rest.as_bytes());
    String::from_utf8_lossy(&masked).into_owned()
}

/// Where in `text` the secret lies that the word `name` announces.
fn secret_after(name: &str, text: &str) -> Option<Range<usize>> {
    let after_spaces = |from: usize| text.len() - text[from..].trim_start_matches(' ').len();
    let is_prose = |span: &Range<usize>| {
        text[span.clone()]
            .bytes()
            .all(|byte| byte.is_ascii_alphabetic())
    };
    // `--password-stdin` and `--no-auth` take no secret.
    let ends_in_secret = || {
        is_secret_name(name)
            && name.rsplit(['-', '_']).next().is_some_and(is_secret_name)
            && !name.starts_with("--no-")
    };
    let mut is_password = name.to_ascii_uppercase().contains("PASS");
    let span = match text.as_bytes() {
        [b' ' | b'=', ..] if matches!(name, "-u" | "--user" | "--proxy-user") => {
            let span = value(text, after_spaces(1))?;
            let (user, password) = text[span.clone()].split_once(':')?;
            // Not `date -u +%H:%M`, `docker run -u 1000:1000`, or a URL.
            is_password = true;
            let is_other =
                user.starts_with('+') || user.parse::<u32>().is_ok() || password.starts_with("//");
            (!is_other).then(|| span.end - password.len()..span.end)?
        }
        [b'=', b'=', ..] | [b':', b':', ..] => return None,
        [b'=', ..] if is_secret_name(name) => value(text, 1)?,
        [b' ', ..] if name.starts_with("--") && ends_in_secret() => {
            value(text, after_spaces(1)).filter(|span| !text[span.clone()].starts_with('-'))?
        }
        [b' ', ..] if name.eq_ignore_ascii_case("bearer") => {
            value(text, after_spaces(1)).filter(|it| !is_prose(it))?
        }
        // A key in JSON.
        [b'"' | b'\'', b':', ..] | [b'\\', b'"', b':', ..] if ends_in_secret() => {
            value(text, after_spaces(text.find(':')? + 1))?
        }
        // A header.
        [b':', ..] if ends_in_secret() => {
            is_password = false;
            let first = value(text, after_spaces(1))?;
            match SCHEMES
                .iter()
                .any(|scheme| text[first.clone()].eq_ignore_ascii_case(scheme))
            {
                true => value(text, after_spaces(first.end))?,
                false => Some(first).filter(|span| !is_prose(span))?,
            }
        }
        _ => return None,
    };
    let secret = text[span.clone()].as_bytes();
    (!is_placeholder(secret) && !is_path(secret) && (is_password || !is_trivial(secret)))
        .then_some(span)
}

/// The shell word at `from`, without its quotes.
fn value(text: &str, from: usize) -> Option<Range<usize>> {
    let rest = &text[from..];
    let span = match ["\"", "'", "\\\""]
        .into_iter()
        .find(|quote| rest.starts_with(quote))
    {
        Some(quote) => from + quote.len()..from + quote.len() + rest[quote.len()..].find(quote)?,
        None => {
            from..from
                + rest
                    .find(|c: char| c.is_whitespace() || "\"'`;&|<>".contains(c))
                    .unwrap_or(rest.len())
        }
    };
    // A quote with a space after it closes a string, as in `grep "TOKEN=" .env`.
    Some(span).filter(|span| !text[span.clone()].starts_with(' '))
}
