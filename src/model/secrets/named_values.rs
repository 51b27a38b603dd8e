//! Finds the secrets that follow a name: `TOKEN=x`, `"password": "x"`, `Authorization: Bearer x`.

use super::place::Place;
use super::secret_variables::is_secret_name;
use super::settings::{Suspicion, holds_no_secret};
use super::shell::Word;

/// The words that may come before the secret in a header.
const SCHEMES: &[&str] = &["apikey", "basic", "bearer", "token"];
/// A longer run of letters is hardly a word of a sentence.
const MAX_PROSE_LETTERS: usize = 15;
const MAX_PASSWORD_BYTES: usize = 256;
/// How much of a list is looked at for each name in it, so that a long one takes linear time.
const MAX_LIST_PARTS: usize = 8;
/// Words that start an expression.
const CODE_WORDS: &[&str] = &[
    "args", "await", "config", "env", "function", "lambda", "new", "nil", "not", "os", "self",
    "this",
];
/// For each such name the rest of its word is read. After so many, that rest is masked unread.
const MAX_SECRET_NAMES: usize = 1000;

/// A part of a word that could be the name of an option, a variable, a key or a header.
struct Name<'w> {
    words: &'w [Word],
    place: Place,
    /// Only names and `=` precede it in its word, as in `--env=TOKEN`.
    leads: bool,
    /// Its word is read again, and what lies deeper in it is found then.
    is_read_again: bool,
}

/// The secrets that the names in `words[index]` announce, in that word or a later one.
pub(super) fn named_values(words: &[Word], index: usize, is_read_again: bool) -> Vec<Place> {
    let text = &*words[index].text;
    let end_of_run = |from: usize, is_part: &dyn Fn(char) -> bool| {
        let length = text[from..].find(|c| !is_part(c));
        length.map_or(text.len(), |length| from + length)
    };
    let lead = end_of_run(0, &|c| is_name_character(c) || c == '=');

    let mut values = Vec::new();
    let mut from = 0;
    let mut secret_names = 0;
    while let Some(gap) = text[from..].find(is_name_character) {
        let span = from + gap..end_of_run(from + gap, &is_name_character);
        from = span.end;
        let name = Name {
            words,
            leads: span.start < lead,
            place: Place { word: index, span },
            is_read_again,
        };
        secret_names += usize::from(Suspicion::of(name.text()) != Suspicion::None);
        if secret_names > MAX_SECRET_NAMES {
            values.extend(Place::at(words, index, from));
            break;
        }
        if let Some(value) = name.secret() {
            if value.word == index {
                from = from.max(value.span.end);
            }
            values.push(value);
        }
    }
    values
}

/// The secret in `header`, which is known to be one whole header.
pub(super) fn header_value(words: &[Word], header: Place) -> Option<Place> {
    let header = header.until(words, &['\n']);
    let text = header.text(words);
    let (name, value) = text.split_once(':')?;
    let value = match value.trim_start().split_once(' ') {
        Some((scheme, rest)) if is_prose(scheme) => rest.trim_start(),
        _ => value.trim_start(),
    };
    let suspicion = match Suspicion::of(name) {
        _ if is_scheme(value) => Suspicion::None,
        Suspicion::Long => Suspicion::Any,
        suspicion => suspicion,
    };
    let value = header.after(text.len() - value.len());
    value.if_secret(words, suspicion)
}

impl<'w> Name<'w> {
    fn text(&self) -> &'w str {
        self.place.text(self.words)
    }

    fn before(&self) -> &'w str {
        &self.words[self.place.word].text[..self.place.span.start]
    }

    fn after(&self) -> &'w str {
        &self.words[self.place.word].text[self.place.span.end..]
    }

    fn secret(&self) -> Option<Place> {
        let (words, Place { word, span }) = (self.words, &self.place);
        if self.before().ends_with("${") {
            return self.fallback();
        }
        if self.before().ends_with("://") && self.after().starts_with('@') {
            // A token in the place of a URL's user.
            return self.place.clone().if_secret(words, Suspicion::Generated);
        }
        if let Some(password) = self.password_before_socket() {
            return Some(password);
        }
        if self.after().is_empty() && self.text().eq_ignore_ascii_case("bearer") {
            let token = Place::at(words, word + 1, 0).filter(|it| !is_prose(it.text(words)))?;
            return token.if_secret(words, Suspicion::Long);
        }

        let sign = Place::at_or_after(words, *word, span.end)?;
        let value_start = sign.span.start + 1;
        match sign.text(words).as_bytes() {
            // HTTPie's `name==value` and `name:=value`, and the latter in a makefile.
            [b'=' | b':', b'=', _, ..] if sign.word == *word && !self.before().ends_with('$') => {
                let value = Place::at(words, *word, value_start + 1)?;
                let compares = sign.text(words).starts_with("==")
                    && is_prose(value.text(words))
                    && self.text().contains(char::is_lowercase);
                self.unless_code(value).filter(|_| !compares)
            }
            [b':', b'='] => self.unless_code(Place::at(words, sign.word + 1, 0)?),
            // A comparison, or a path in a program's code.
            [b'=', b'=', ..] | [b':', b':', ..] => None,
            [b'=', ..] if sign.word == *word => {
                self.assigned_value(Place::at(words, *word, value_start)?)
            }
            [sign_byte @ (b'=' | b':'), ..] if !self.before().ends_with('$') => {
                let value = Place::at_or_after(words, sign.word, value_start)?;
                if self.starts_header() {
                    header_value(words, Place::at(words, *word, span.start)?)
                } else if value.is_quoted(words) {
                    // A string in JSON, TOML or a program's code.
                    without_scheme(words, value).if_secret(words, Suspicion::of(self.text()))
                } else if self.is_read_again {
                    None
                } else if *sign_byte == b'=' {
                    // A line of a settings file.
                    self.unless_code(value)
                } else if self.is_json_key() {
                    self.unless_code(value.until(words, &[',', '}']))
                } else {
                    self.value_after_colon(value)
                }
            }
            _ => None,
        }
    }

    /// Go's `user:password@tcp(host)/database`.
    fn password_before_socket(&self) -> Option<Place> {
        let after = self.after().strip_prefix(':')?;
        let at = after
            .bytes()
            .take(MAX_PASSWORD_BYTES)
            .rposition(|byte| byte == b'@')?;
        let start = self.place.span.end + 1;
        let password = Place {
            word: self.place.word,
            span: start..start + at,
        };
        let is_socket = ["@tcp(", "@unix(", "@cloudsql("]
            .iter()
            .any(|it| after[at..].starts_with(it));
        password
            .if_secret(self.words, Suspicion::Any)
            .filter(|_| is_socket && !after.starts_with("//"))
    }

    /// `${TOKEN:-value}` or `${TOKEN:=value}`.
    fn fallback(&self) -> Option<Place> {
        let signs = [":-", ":=", "="];
        let sign = signs.iter().find(|it| self.after().starts_with(**it))?;
        let start = self.place.span.end + sign.len();
        let value = Place::at(self.words, self.place.word, start)?.until(self.words, &['}']);
        value.if_secret(self.words, Suspicion::of(self.text()))
    }

    /// `NAME=value`. The value is all the rest of the word, whatever it holds.
    fn assigned_value(&self, value: Place) -> Option<Place> {
        let suspicion = Suspicion::of(self.text());
        let is_deeper = self.is_read_again && !self.leads && !value.is_quoted(self.words);
        if suspicion == Suspicion::None || is_deeper || is_list(value.text(self.words)) {
            return None;
        }
        value.if_secret(self.words, suspicion)
    }

    /// For the signs that also stand between the names of a program, or before a package's version.
    fn unless_code(&self, value: Place) -> Option<Place> {
        let suspicion = Suspicion::of(self.text());
        if suspicion == Suspicion::None
            || (!value.is_quoted(self.words) && is_code(value.text(self.words)))
        {
            return None;
        }
        value.if_secret(self.words, suspicion)
    }

    /// A quote closes between it and its colon.
    fn is_json_key(&self) -> bool {
        let (word, span) = (&self.words[self.place.word], &self.place.span);
        word.has_opening_quote_at(span.start)
            && self.after().starts_with(':')
            && word.source_of(span.start..span.end + 1).len() > 1
    }

    /// Whether its word is surely a whole header, although no option says so.
    fn starts_header(&self) -> bool {
        let name = self.text().to_ascii_lowercase();
        let is_header =
            name.ends_with("authorization") || name == "cookie" || name.starts_with("x-");
        is_header && self.leads && self.after().starts_with(':') && self.after().len() > 1
    }

    /// `password: value`. A colon is also in `npm run auth:e2e` and `auth.py:12`.
    fn value_after_colon(&self, value: Place) -> Option<Place> {
        let (words, name) = (self.words, self.text());
        let suspicion = Suspicion::of(name);
        // Test runners print `PASS: name`.
        if suspicion == Suspicion::None || name == "PASS" {
            return None;
        }
        if is_scheme(value.text(words)) {
            return Place::at(words, value.word + 1, 0)?.if_secret(words, Suspicion::Long);
        }

        let is_spaced = value.word > self.place.word;
        let first = value.clone().until(words, &[',', '}']);
        let first_text = first.text(words).trim_end_matches(['.', ')']);
        if holds_no_secret(first_text) || (is_prose(first_text) && !name.starts_with("X-")) {
            None
        } else if is_spaced && suspicion != Suspicion::Generated {
            value.if_secret(words, Suspicion::Long)
        } else {
            first.if_secret(words, Suspicion::Generated)
        }
    }
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-' | '.')
}

/// `f(x)`, `[1]`, `self.token`, `api_token`, `new`, `$1` or `0.5.1`.
fn is_code(value: &str) -> bool {
    let value = value.trim_end_matches([',', ':', ')', '}']);
    let (name, rest) = value.split_at(value.find(|c| !is_name_character(c)).unwrap_or(value.len()));
    let is_version = name
        .split_once('.')
        .is_some_and(|(major, _)| major.parse::<u16>().is_ok());
    let is_variable =
        name.split('.').any(|part| CODE_WORDS.contains(&part)) || is_secret_name(name);
    let is_plain = !name.contains(|c: char| c.is_ascii_digit());
    value
        .strip_prefix('$')
        .is_some_and(|field| field.parse::<u8>().is_ok())
        || is_version
        || (is_plain && (rest.starts_with(['(', '[', '{']) || (rest.is_empty() && is_variable)))
}

fn is_scheme(word: &str) -> bool {
    SCHEMES
        .iter()
        .any(|it| word.trim().eq_ignore_ascii_case(it))
}

fn without_scheme(words: &[Word], value: Place) -> Place {
    match value.text(words).split_once(' ') {
        Some((first, _)) if is_scheme(first) => value.after(first.len() + 1),
        _ => value,
    }
}

fn is_prose(word: &str) -> bool {
    word.len() <= MAX_PROSE_LETTERS && word.bytes().all(|byte| byte.is_ascii_alphabetic())
}

/// Whether it is a stand-in and then further settings, as after `password=` in the form
/// `password=test&user=bob` or in a connection string.
fn is_list(value: &str) -> bool {
    let mut parts = value.split(['&', ';', ',']).take(MAX_LIST_PARTS);
    parts.next().is_some_and(holds_no_secret)
        && parts.all(|part| part.is_empty() || part.trim_end_matches('=').contains('='))
}
