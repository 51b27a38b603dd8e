//! Tests of how a value looks: like a path, like a stand-in for a secret, or like random bytes.

/// Masking anything shorter would hide too much of ordinary output.
const MIN_VALUE_BYTES: usize = 8;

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
    "redacted",
    "required",
    "undefined",
];

/// Short stand-ins, which are not masked even where a short password is.
const SHORT_STAND_INS: &[&str] = &[
    "dummy", "example", "fake", "false", "no", "none", "null", "off", "on", "test", "testing",
    "true", "yes",
];

/// A shorter value can mix letters and digits by chance, as `utf8mb4` does.
const MIN_GENERATED_BYTES: usize = 12;

/// A shorter first part of a path, such as `/a`, is too likely to occur in a random key.
const MIN_FOLDER_BYTES: usize = 3;

/// The longest ending of a file's name, as in `.swift`.
const MAX_ENDING_BYTES: usize = 5;

pub(super) fn is_trivial(value: &[u8]) -> bool {
    value.len() < MIN_VALUE_BYTES
        || value.iter().all(|&byte| byte == value[0])
        || is_stand_in(value)
}

pub(super) fn is_stand_in(value: &[u8]) -> bool {
    let mut words = TRIVIAL_VALUES.iter().chain(SHORT_STAND_INS);
    words.any(|word| word.as_bytes().eq_ignore_ascii_case(value))
}

/// Whether it is one word that goes between digits, small letters and capitals far more often than
/// a name does. A random key does so at almost every second byte, and `MyAppTests2` at few.
pub(super) fn looks_generated(value: &[u8]) -> bool {
    let is_change = |pair: &&[u8]| {
        let (one, next) = (pair[0], pair[1]);
        (one.is_ascii_digit() && next.is_ascii_alphabetic())
            || (one.is_ascii_alphabetic() && next.is_ascii_digit())
            || (one.is_ascii_lowercase() && next.is_ascii_uppercase())
    };
    let changes = value.windows(2).filter(is_change).count();
    value.len() >= MIN_GENERATED_BYTES
        && !value.iter().any(u8::is_ascii_whitespace)
        && changes >= (value.len() / 5).clamp(4, 8)
}

pub(super) fn is_path(value: &[u8]) -> bool {
    match value {
        [b'.' | b'~', b'/', ..] | [b'.', b'.', b'/', ..] => true,
        // One base64 key in 64 starts with a slash.
        [b'/', rest @ ..] => starts_with_folder(rest) || !is_random_base64(value),
        _ => false,
    }
}

/// `tests/a.spec.ts`. A key in base64 may have a slash, but has no dot.
pub(super) fn is_relative_file(value: &str) -> bool {
    let is_in_path = |byte: u8| is_dotted(byte) || byte == b'/';
    value.rsplit_once('.').is_some_and(|(stem, ending)| {
        stem.contains('/')
            && stem.bytes().all(is_in_path)
            && (1..=MAX_ENDING_BYTES).contains(&ending.len())
            && ending.bytes().all(|byte| byte.is_ascii_lowercase())
    })
}

/// Whether the first part of `path` is a word such as `home` or `Users`.
fn starts_with_folder(path: &[u8]) -> bool {
    let top = path.split(|&byte| byte == b'/').next().unwrap_or(path);
    top.len() >= MIN_FOLDER_BYTES && top[1..].iter().all(u8::is_ascii_lowercase)
}

fn is_random_base64(value: &[u8]) -> bool {
    looks_random(value) && value.iter().all(|&byte| is_base64(byte))
}

/// `$PASSWORD`, `${password}` or `***`: a command that holds one has no secret in it.
pub(super) fn is_placeholder(password: &[u8]) -> bool {
    match password {
        [b'$', b'{' | b'(', ..] | [b'{', .., b'}'] => true,
        [b'$', name @ ..] => name
            .iter()
            .all(|&b| is_upper_or_digit(b) || b"_$".contains(&b)),
        _ => password.iter().all(|&byte| byte == b'*'),
    }
}

pub(super) fn looks_random(text: &[u8]) -> bool {
    text.iter().any(u8::is_ascii_uppercase)
        && text.iter().any(u8::is_ascii_lowercase)
        && text.iter().any(u8::is_ascii_digit)
}

pub(super) fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

pub(super) fn is_alphanumeric(byte: u8) -> bool {
    byte.is_ascii_alphanumeric()
}

pub(super) fn is_upper_or_digit(byte: u8) -> bool {
    byte.is_ascii_uppercase() || byte.is_ascii_digit()
}

pub(super) fn is_url_safe(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_')
}

pub(super) fn is_dotted(byte: u8) -> bool {
    is_url_safe(byte) || byte == b'.'
}
