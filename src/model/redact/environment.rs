//! Picks the secrets out of an environment.

use super::shapes::{is_base64, looks_random, url_password};
use std::ffi::OsString;

/// Masking anything shorter would riddle ordinary output with holes.
const MIN_VALUE_BYTES: usize = 8;
/// A line of a longer value is masked by itself from this length on.
const MIN_LINE_BYTES: usize = 20;

/// A word of the name ends in one of these, as in `PGPASSWORD`.
const SECRET_ENDINGS: &[&str] = &[
    "ACCESSKEY",
    "APIKEY",
    "CREDENTIAL",
    "CREDENTIALS",
    "PASSPHRASE",
    "PASSWD",
    "PASSWORD",
    "PRIVATEKEY",
    "SECRET",
    "SECRETKEY",
    "SECRETS",
    "SSHPASS",
    "TOKEN",
];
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
const HARMLESS_KEYS: &[&str] = &[
    "CACHE_KEY",
    "GIT_CONFIG_KEY",
    "GIT_RECEIPT_KEY",
    "PROJECT_KEY",
    "PUBLIC_KEY",
];
/// Stand-ins that are also ordinary words of a log.
const TRIVIAL_VALUES: &[&str] = &[
    "changeme",
    "database",
    "disabled",
    "localhost",
    "optional",
    "password",
    "placeholder",
    "postgres",
    "required",
    "undefined",
];

/// Every form in which a secret of this environment is likely to be printed.
pub(super) fn secret_values(
    environment: impl IntoIterator<Item = (OsString, OsString)>,
) -> Vec<Vec<u8>> {
    let mut forms = Vec::new();
    for (name, value) in environment {
        let value = value.as_encoded_bytes().trim_ascii();
        let whole = (is_secret_name(&name.to_string_lossy()) && !is_path(value)).then_some(value);
        for secret in whole.into_iter().chain(url_password(value)) {
            if !is_trivial(secret) {
                forms.extend(printed_forms(secret));
            }
        }
    }
    forms.sort();
    forms.dedup();
    forms
}

pub(super) fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let words = || name.split(|c: char| !c.is_ascii_alphabetic());
    let is_secret_word = |word: &str| {
        SECRET_WORDS.contains(&word) || SECRET_ENDINGS.iter().any(|end| word.ends_with(end))
    };
    // Vault's `SECRET_ID` is a password, unlike `ACCESS_KEY_ID`.
    let is_descriptive = !name.ends_with("SECRET_ID")
        && (words().next_back()).is_some_and(|last| DESCRIPTIVE_WORDS.contains(&last));
    words().any(is_secret_word)
        && name != "PWD"
        && !is_descriptive
        && !HARMLESS_KEYS.iter().any(|key| name.contains(key))
}

pub(super) fn is_path(value: &[u8]) -> bool {
    match value {
        [b'.' | b'~', b'/', ..] | [b'.', b'.', b'/', ..] => true,
        // One base64 key in 64 starts with a slash.
        [b'/', rest @ ..] => {
            let top = rest.split(|&byte| byte == b'/').next().unwrap_or(rest);
            let is_folder = top.len() >= 3 && top[1..].iter().all(u8::is_ascii_lowercase);
            is_folder || !(looks_random(value) && value.iter().all(|&byte| is_base64(byte)))
        }
        _ => false,
    }
}

pub(super) fn is_trivial(value: &[u8]) -> bool {
    value.len() < MIN_VALUE_BYTES
        || value.iter().all(|&byte| byte == value[0])
        || (TRIVIAL_VALUES.iter()).any(|word| word.as_bytes().eq_ignore_ascii_case(value))
}

fn printed_forms(value: &[u8]) -> Vec<Vec<u8>> {
    let rewritten = |rewrite: fn(u8, &mut Vec<u8>)| {
        let mut form = Vec::with_capacity(value.len());
        value.iter().for_each(|&byte| rewrite(byte, &mut form));
        form
    };
    let mut forms = vec![
        value.to_vec(),
        rewritten(through_terminal),
        rewritten(in_quoted_string),
        rewritten(percent_encoded),
    ];
    // Lines are printed with an indent or a prefix as often as they are printed together.
    let lines = value.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let telling = |line: &&[u8]| line.len() >= MIN_LINE_BYTES && !line.starts_with(b"-----");
    forms.extend(lines.filter(telling).map(<[u8]>::to_vec));
    forms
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
