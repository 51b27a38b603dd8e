//! Finds the secrets in a command that are announced by the word before them.

use super::settings::{Suspicion, holds_no_secret};
use std::ops::Range;

/// Stands before each argument of a command that is not a script. No argument can hold it.
pub(super) const ARGUMENT_BREAK: char = '\0';

/// The words that may come before the secret in a header.
const SCHEMES: &[&str] = &["basic", "bearer", "token"];
const USER_OPTIONS: &[&str] = &["-u", "--user", "--proxy-user", "--auth"];
const HEADER_OPTIONS: &[&str] = &["-H", "--header"];
const QUOTES: &[&str] = &["\"", "'", "\\\""];
/// Options that take a password only after a certain word of the command.
const PASSWORD_OPTIONS: &[(&str, &str)] = &[
    ("login", "-p"),
    ("mongosh", "-p"),
    ("redis-cli", "-a"),
    ("sqlcmd", "-P"),
    ("sshpass", "-p"),
];
/// Programs that take a password joined to `-p`. They start with one of these.
const MYSQL_PROGRAMS: &[&str] = &["mysql", "mariadb"];
/// How far back the program of an option is looked for, so that a long text takes linear time.
const MAX_COMMAND_BYTES: usize = 500;

/// A word that could be the name of an option, a variable, a key or a header.
struct Name<'t> {
    text: &'t str,
    start: usize,
    end: usize,
}

/// In order, and none overlaps another.
pub(super) fn announced_secrets(text: &str) -> Vec<Range<usize>> {
    let mut secrets = Vec::new();
    let mut from = 0;
    while let Some(name) = Name::next(text, from) {
        from = name.end;
        if let Some(secret) = name.secret() {
            from = secret.end.max(from);
            secrets.push(secret);
        }
    }
    secrets
}

impl<'t> Name<'t> {
    fn next(text: &'t str, from: usize) -> Option<Self> {
        let is_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.');
        let start = from + text[from..].find(is_name)?;
        let end = find_from(text, start, |c| !is_name(c));
        Some(Self { text, start, end })
    }

    fn word(&self) -> &'t str {
        &self.text[self.start..self.end]
    }

    fn before(&self) -> &'t str {
        &self.text[..self.start]
    }

    fn secret(&self) -> Option<Range<usize>> {
        let word = self.word();
        if word.starts_with("-p")
            && word.len() > 2
            && self.follows(|word| MYSQL_PROGRAMS.iter().any(|name| word.starts_with(name)))
        {
            return self.suspect(shell_word(self.text, self.start + 2)?, Suspicion::Any);
        }
        if USER_OPTIONS.contains(&word)
            && let Some(password) = self.password_after_user()
        {
            return Some(password);
        }

        match &self.text.as_bytes()[self.end..] {
            // A comparison, or a path in a program's code.
            [b'=', b'=', ..] | [b':', b':', ..] => None,
            [b'=', ..] => self.assigned_value(),
            [b' ' | b'\t' | 0, ..] => self.next_word(),
            // A key in JSON.
            [b'"' | b'\'', b':', ..] | [b'\\', b'"', b':', ..] => {
                let colon = find_from(self.text, self.end, |c| c == ':');
                let value = word_after_spaces(self.text, colon + 1)?;
                let is_string = self.text[..value.start].ends_with(['"', '\'']);
                self.suspect(value, Suspicion::of(word))
                    .filter(|_| is_string)
            }
            [b':', ..] => self.value_after_colon(),
            // A token in the place of a URL's user.
            [b'@', ..] if self.before().ends_with("://") => {
                self.suspect(self.start..self.end, Suspicion::Generated)
            }
            _ => None,
        }
    }

    fn suspect(&self, value: Range<usize>, suspicion: Suspicion) -> Option<Range<usize>> {
        suspicion
            .falls_on(&self.text[value.clone()])
            .then_some(value)
    }

    /// `NAME=value`. An argument needs no quotes, so there the value is all the rest of it.
    fn assigned_value(&self) -> Option<Range<usize>> {
        let suspicion = Suspicion::of(self.word());
        if suspicion == Suspicion::None {
            return None;
        }
        let start = self.end + 1;
        let first_word = shell_word(self.text, start);
        let is_reference =
            |word: &Range<usize>| !word.is_empty() && holds_no_secret(&self.text[word.clone()]);
        if self.starts_plain_argument() && !first_word.as_ref().is_some_and(is_reference) {
            let is_quoted = first_word.as_ref().is_some_and(|word| word.start > start);
            if !is_quoted {
                return self.suspect(start..argument_end(self.text, start), suspicion);
            }
        }
        self.suspect(first_word?, suspicion)
    }

    /// False for a script, which follows an option such as `-c` or `-lc`.
    fn starts_plain_argument(&self) -> bool {
        let Some(earlier) = self.before().strip_suffix(ARGUMENT_BREAK) else {
            return false;
        };
        let previous = earlier.rsplit(ARGUMENT_BREAK).next().unwrap_or_default();
        !(previous.starts_with('-') && !previous.starts_with("--") && previous.ends_with('c'))
    }

    /// `--password value`, `sshpass -p value` or `Bearer value`.
    fn next_word(&self) -> Option<Range<usize>> {
        let word = self.word();
        let is_password_option = |(program, option): &(&str, &str)| {
            word == *option && self.follows(|earlier| earlier == *program)
        };
        let is_bearer = word.eq_ignore_ascii_case("bearer");
        let is_cookie_option = word == "-b" && self.follows(|earlier| earlier == "curl");
        let suspicion = if is_bearer || is_cookie_option {
            Suspicion::Long
        } else if PASSWORD_OPTIONS.iter().any(is_password_option) {
            Suspicion::Any
        } else if word.starts_with('-') {
            Suspicion::of(word)
        } else {
            return None;
        };

        let span = word_after_spaces(self.text, self.end)?;
        let value = &self.text[span.clone()];
        if value.starts_with('-') || (is_bearer && is_prose(value)) || sets_only_variables(value) {
            return None;
        }
        self.suspect(span, suspicion)
    }

    /// The password in `-u user:password`.
    fn password_after_user(&self) -> Option<Range<usize>> {
        let after = &self.text[self.end..];
        let from = self.end + usize::from(after.starts_with('='));
        let span = word_after_spaces(self.text, from)?;
        let (user, password) = self.text[span.clone()].split_once(':')?;
        // There is no password in `date -u +%H:%M`, `docker run -u node:node`, a URL, or
        // `jest -u a.js::b`.
        let is_owner = user.parse::<u32>().is_ok()
            || self.follows(|word| matches!(word, "docker" | "podman" | "docker-compose"))
                && !self.follows(|word| word == "curl");
        if is_owner
            || user.starts_with('+')
            || user.contains('/')
            || password.starts_with(['/', ':'])
        {
            return None;
        }
        self.suspect(span.end - password.len()..span.end, Suspicion::Any)
    }

    /// A header, or `password: value`. A colon is also in `npm run auth:e2e` and `auth.py:12`.
    fn value_after_colon(&self) -> Option<Range<usize>> {
        let suspicion = Suspicion::of(self.word());
        if suspicion == Suspicion::None {
            return None;
        }
        let first = word_after_spaces(self.text, self.end + 1)?;
        let word = &self.text[first.clone()];
        let is_scheme = SCHEMES.iter().any(|it| word.eq_ignore_ascii_case(it));

        if let Some(end) = self.header_end() {
            let has_scheme = is_prose(word) && self.text[first.end..].starts_with(' ');
            let start = first.end + 1;
            let value = if has_scheme && start < end {
                start..end
            } else {
                first.start..end
            };
            let text = self.text.get(value.clone())?;
            if is_scheme && !has_scheme || sets_only_variables(text) {
                return None;
            }
            let suspicion = match suspicion {
                Suspicion::Generated => suspicion,
                _ => Suspicion::Any,
            };
            return self.suspect(value, suspicion);
        }
        if is_scheme {
            let value = word_after_spaces(self.text, first.end)?;
            return self.suspect(value, Suspicion::Long);
        }
        let is_spaced = first.start > self.end + 1;
        match suspicion {
            _ if is_prose(word) => None,
            Suspicion::Long | Suspicion::Any if is_spaced => self.suspect(first, Suspicion::Long),
            _ => self.suspect(first, Suspicion::Generated),
        }
    }

    /// Where the header ends, if this is surely the name of one, in quotes or as an argument.
    fn header_end(&self) -> Option<usize> {
        let name = self.word().to_ascii_lowercase();
        let before = self.before();
        let option = before.trim_end_matches(['"', '\'', '\\', ' ', '=', ARGUMENT_BREAK]);
        let is_header = name.ends_with("authorization")
            || name == "cookie"
            || name.starts_with("x-")
            || HEADER_OPTIONS.iter().any(|it| option.ends_with(it));
        if !is_header {
            return None;
        }

        let end = argument_end(self.text, self.end);
        if let Some(quote) = QUOTES.iter().rev().find(|quote| before.ends_with(**quote)) {
            return Some(self.end + self.text[self.end..end].find(quote)?);
        }
        let is_argument = before.ends_with(ARGUMENT_BREAK) || before.ends_with("\0--header=");
        is_argument.then_some(end)
    }

    /// Whether an earlier word of the same command is such, without its folder.
    fn follows(&self, is_wanted: impl Fn(&str) -> bool) -> bool {
        let before = self.before();
        let near =
            &before[before.ceil_char_boundary(before.len().saturating_sub(MAX_COMMAND_BYTES))..];
        let command = near.rsplit([';', '|', '&', '\n']).next().unwrap_or(near);
        command
            .split(ends_shell_word)
            .filter_map(|word| word.rsplit('/').next())
            .any(is_wanted)
    }
}

fn is_prose(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_alphabetic())
}

/// As in `Cookie: session=$SESSION`.
fn sets_only_variables(value: &str) -> bool {
    value.split(';').all(|part| {
        part.split_once('=')
            .is_some_and(|(_, value)| value.starts_with('$') && holds_no_secret(value))
    })
}

/// The next word of a script, or the whole of the next argument.
fn word_after_spaces(text: &str, from: usize) -> Option<Range<usize>> {
    if text[from..].starts_with(ARGUMENT_BREAK) {
        return Some(from + 1..argument_end(text, from + 1));
    }
    let mut rest = text[from..].trim_start_matches([' ', '\t']);
    // A backslash continues a script's line.
    if let Some(next_line) = rest.strip_prefix("\\\n") {
        rest = next_line.trim_start_matches([' ', '\t']);
    }
    shell_word(text, text.len() - rest.len())
}

/// The shell word at `from`, without its quotes.
fn shell_word(text: &str, from: usize) -> Option<Range<usize>> {
    let rest = &text[from..];
    let Some(quote) = QUOTES.iter().find(|quote| rest.starts_with(**quote)) else {
        let is_end = |(at, c): &(usize, char)| {
            ends_shell_word(*c)
                && !(*c != '"' && *c != ARGUMENT_BREAK && rest[..*at].ends_with('\\'))
        };
        let length = rest
            .char_indices()
            .find(is_end)
            .map_or(rest.len(), |(at, _)| at);
        return Some(from..from + rest[..length].trim_end_matches('\\').len());
    };

    let start = from + quote.len();
    let inside = &text[start..];
    // A quote with a space after it closes a string, as in `grep "TOKEN=" .env`.
    if inside.starts_with(' ') {
        return None;
    }
    let is_escaped = |at: usize| *quote == "\"" && inside[..at].ends_with('\\');
    let (length, _) = inside
        .match_indices(quote)
        .find(|(at, _)| !is_escaped(*at))?;
    (!inside[..length].contains(ARGUMENT_BREAK)).then_some(start..start + length)
}

pub(super) fn ends_shell_word(character: char) -> bool {
    character.is_whitespace() || "\0\"'`;&|<>".contains(character)
}

fn argument_end(text: &str, from: usize) -> usize {
    find_from(text, from, |c| c == ARGUMENT_BREAK)
}

/// The first such character at or after `from`, or else the end.
fn find_from(text: &str, from: usize, is_wanted: impl Fn(char) -> bool) -> usize {
    text[from..]
        .find(is_wanted)
        .map_or(text.len(), |at| from + at)
}
