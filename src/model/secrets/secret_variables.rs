//! Picks the secrets out of an environment.

use super::values::{is_path, is_trivial};
use super::window::first_url_password;
use std::ffi::OsString;

/// A line of a longer value is masked by itself from this length on.
const MIN_LINE_BYTES: usize = 20;

/// A word of the name ends in one of these, as in `PGPASSWORD`.
const SECRET_ENDINGS: &[&str] = &[
    "ACCESSKEY",
    "APIKEY",
    "CREDENTIAL",
    "CREDENTIALS",
    "DBPASS",
    "KEYPASS",
    "PASSPHRASE",
    "PASSWD",
    "PASSWORD",
    "PRIVATEKEY",
    "SECRET",
    "SECRETKEY",
    "SECRETS",
    "SSHPASS",
    "STOREPASS",
    "TOKEN",
];

/// A word of the name is one of these, as in `API_KEY`.
const SECRET_WORDS: &[&str] = &[
    "AUTH",
    "AUTHORIZATION",
    "COOKIE",
    "CREDS",
    "JWT",
    "KEY",
    "KEYS",
    "PASS",
    "PAT",
    "PWD",
    "WEBHOOK",
];

/// A name that ends in one of these says something about a secret, and does not hold it.
const DESCRIPTIVE_WORDS: &[&str] = &[
    "BACKEND", "DIR", "DOMAIN", "ENABLED", "ENDPOINT", "FILE", "HELPER", "HOST", "ID", "METHOD",
    "MODE", "NAME", "PATH", "PROVIDER", "SOCK", "TYPE", "USER", "USERNAME",
];

/// A name that contains one of these holds no secret, although it has the word `KEY`.
const HARMLESS_KEYS: &[&str] = &[
    "CACHE_KEY",
    "GIT_CONFIG_KEY",
    "GIT_RECEIPT_KEY",
    "PROJECT_KEY",
    "PUBLIC_KEY",
];

/// Every form in which a secret of this environment is likely to be printed.
pub(super) fn secret_values(
    environment: impl IntoIterator<Item = (OsString, OsString)>,
) -> Vec<Vec<u8>> {
    let mut forms = Vec::new();
    for (name, value) in environment {
        let value = value.as_encoded_bytes().trim_ascii();
        // `PWD` alone is the working directory.
        if name != "PWD"
            && is_secret_name(&name.to_string_lossy())
            && !is_path(value)
            && !is_trivial(value)
        {
            forms.extend(printed_forms(value));
        }
        if let Some(password) = first_url_password(value)
            && !is_trivial(password)
        {
            forms.extend(printed_forms(password));
        }
    }
    forms
}

pub(super) fn is_secret_name(name: &str) -> bool {
    let name = in_capitals(name);
    // At the start, `PW` is Playwright's prefix.
    (words(&name).any(is_secret_word) || name.ends_with("_PW"))
        && !only_describes_secret(&name)
        && !HARMLESS_KEYS.iter().any(|key| name.contains(key))
}

/// `dbPass` becomes `DB_PASS`.
pub(super) fn in_capitals(name: &str) -> String {
    let mut capitals = String::with_capacity(name.len());
    let mut follows_small_letter = false;
    for character in name.chars() {
        if follows_small_letter && character.is_ascii_uppercase() {
            capitals.push('_');
        }
        follows_small_letter = character.is_ascii_lowercase();
        capitals.push(character.to_ascii_uppercase());
    }
    capitals
}

pub(super) fn words(name: &str) -> impl DoubleEndedIterator<Item = &str> {
    name.split(|c: char| !c.is_ascii_alphabetic())
}

pub(super) fn is_secret_word(word: &str) -> bool {
    SECRET_WORDS.contains(&word) || ends_like_secret(word)
}

pub(super) fn ends_like_secret(word: &str) -> bool {
    SECRET_ENDINGS.iter().any(|end| word.ends_with(end))
}

fn only_describes_secret(name: &str) -> bool {
    // Vault's `SECRET_ID` is a password, unlike `ACCESS_KEY_ID`.
    if name.ends_with("SECRET_ID") {
        return false;
    }
    words(name)
        .next_back()
        .is_some_and(|last| DESCRIPTIVE_WORDS.contains(&last))
}

pub(super) fn printed_forms(value: &[u8]) -> Vec<Vec<u8>> {
    let mut forms = vec![
        value.to_vec(),
        rewritten(value, through_terminal),
        rewritten(value, in_quoted_string),
        rewritten(value, percent_encoded),
    ];

    if let Ok(text) = str::from_utf8(value)
        && !text.is_ascii()
    {
        forms.extend([r"\x", r"\u00"].map(|prefix| with_escapes(text, prefix).into_bytes()));
    }

    // The lines of a value are often printed apart, each with an indent or a prefix. The first and
    // last lines of a key, which start with dashes, are not secret.
    for line in value.split(|&byte| byte == b'\n') {
        let line = line.trim_ascii();
        if line.len() >= MIN_LINE_BYTES && !line.starts_with(b"-----") {
            forms.push(line.to_vec());
        }
    }
    forms
}

/// `write` appends the printed form of one byte.
fn rewritten(value: &[u8], write: fn(u8, &mut Vec<u8>)) -> Vec<u8> {
    let mut form = Vec::with_capacity(value.len());
    for &byte in value {
        write(byte, &mut form);
    }
    form
}

/// As pytest names a test, and as JSON may be written. They differ in the `prefix` of one byte.
fn with_escapes(text: &str, prefix: &str) -> String {
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        Ok(byte) => format!("{prefix}{byte:02x}"),
        Err(_) => format!(r"\u{unit:04x}"),
    };
    text.encode_utf16().map(escape).collect()
}

fn through_terminal(byte: u8, form: &mut Vec<u8>) {
    if byte == b'\n' {
        form.push(b'\r');
    }
    form.push(byte);
}

fn in_quoted_string(byte: u8, form: &mut Vec<u8>) {
    match byte {
        b'\n' | b'\r' | b'\t' | b'"' | b'\\' => form.extend(byte.escape_ascii()),
        _ => form.push(byte),
    }
}

fn percent_encoded(byte: u8, form: &mut Vec<u8>) {
    if byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) {
        form.push(byte);
    } else {
        form.extend(format!("%{byte:02X}").bytes());
    }
}
