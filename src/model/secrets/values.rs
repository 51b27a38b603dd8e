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
    "required",
    "undefined",
];

/// A shorter first part of a path, such as `/a`, is too likely to occur in a random key.
const MIN_FOLDER_BYTES: usize = 3;

pub(super) fn is_trivial(value: &[u8]) -> bool {
    value.len() < MIN_VALUE_BYTES
        || value.iter().all(|&byte| byte == value[0])
        || TRIVIAL_VALUES
            .iter()
            .any(|word| word.as_bytes().eq_ignore_ascii_case(value))
}

pub(super) fn is_path(value: &[u8]) -> bool {
    match value {
        [b'.' | b'~', b'/', ..] | [b'.', b'.', b'/', ..] => true,
        // One base64 key in 64 starts with a slash.
        [b'/', rest @ ..] => starts_with_folder(rest) || !is_random_base64(value),
        _ => false,
    }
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
        [b'$', name @ ..] => name.iter().all(|&b| is_upper_or_digit(b) || b == b'_'),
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
