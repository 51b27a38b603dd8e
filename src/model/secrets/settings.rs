//! Tells a secret from an ordinary setting, in an argument or an env file. Most of what is written
//! there is no secret, and masking it would keep a command from being replayed.

use super::MASK;
use super::secret_variables::{
    ends_like_secret, in_capitals, is_secret_name, is_secret_word, words,
};
use super::values::{is_path, is_placeholder, is_stand_in, is_trivial, looks_generated};

/// With these last words, a name is about a secret: `TOKEN_URL`, `PASSWORD_MIN_LENGTH`.
const OPTION_WORDS: &[&str] = &[
    "ALGORITHM",
    "AUDIENCE",
    "COUNT",
    "EMAIL",
    "EXPIRY",
    "FORMAT",
    "HEADER",
    "IN",
    "ISSUER",
    "LENGTH",
    "LIMIT",
    "POLICY",
    "PORT",
    "PREFIX",
    "RATE",
    "REALM",
    "REGION",
    "SCHEME",
    "SCOPE",
    "SIZE",
    "STDIN",
    "STRATEGY",
    "TIMEOUT",
    "TTL",
    "URI",
    "URL",
    "VERSION",
];
/// With these first words it is a switch, or the key of a table: `--ask-pass`, `SORT_KEY`.
const ORDINARY_FIRST_WORDS: &[&str] = &[
    "ALLOW",
    "ASK",
    "DETECT",
    "DISABLE",
    "ENABLE",
    "FOREIGN",
    "NO",
    "PARTITION",
    "PRIMARY",
    "PRINT",
    "REQUIRE",
    "SHOW",
    "SKIP",
    "SORT",
    "USE",
    "WITH",
    "WITHOUT",
];
/// Names that hold a secret in some programs only: `?sig=`, `--key`.
const AMBIGUOUS_WORDS: &[&str] = &[
    "AUTH",
    "DSN",
    "KEY",
    "KEYS",
    "PAT",
    "SALT",
    "SESSION",
    "SESSIONID",
    "SIG",
    "SIGNATURE",
];
/// With these last words, an option still names the secret itself: `--pass-phrase`.
const VALUE_WORDS: &[&str] = &["CODE", "DATA", "PHRASE", "STRING", "VALUE", "WORD"];
const KINDS_OF_SECRET_KEY: &[&str] = &["ACCESS", "API", "PRIVATE", "SECRET"];
/// What has a key or a password, in names such as `signingKey`.
const OWNERS: &[&str] = &[
    "ACCOUNT",
    "ADMIN",
    "API",
    "AUTH_",
    "DB_",
    "ENCRYPTION",
    "LICENSE",
    "MASTER",
    "ROOT",
    "SIGNING",
    "SMTP",
    "STORE",
    "USER_",
];
const FILE_ENDINGS: &[&str] = &[
    ".crt", ".env", ".json", ".key", ".p12", ".pem", ".toml", ".txt", ".yaml", ".yml",
];
/// A value that starts so is a pattern, as in `grep 'token=.*'`.
const WILDCARDS: &[&str] = &[".*", ".+", "(.*", "(.+", "[^"];
const LOCAL_HOSTS: &[&str] = &["localhost", "127.0.0.1", "0.0.0.0", "[::1]"];
/// A shorter number is a count or a switch, as in `PASS=2`.
const MIN_PIN_DIGITS: usize = 4;
/// As in `$tok` and `$entry`.
const MAX_SHORT_NAME: usize = 5;

/// Which values are secrets under some name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Suspicion {
    None,
    /// Those with a part that looks generated.
    Generated,
    /// Also those that are not trivial.
    Long,
    /// Also short ones.
    Any,
}

impl Suspicion {
    pub fn of(name: &str) -> Self {
        let split = in_capitals(name);
        // `dbPass` is a password, and `renderPass` is not.
        let has_owner = OWNERS.iter().any(|owner| split.contains(owner));
        let by_parts = Self::of_capitals(&split).min(if has_owner {
            Self::Any
        } else {
            Self::Generated
        });
        by_parts.max(Self::of_capitals(&name.to_ascii_uppercase()))
    }

    fn of_capitals(name: &str) -> Self {
        let words: Vec<&str> = words(name).filter(|word| !word.is_empty()).collect();
        let (Some(first), Some(last)) = (words.first(), words.last()) else {
            return Self::None;
        };
        let is_ambiguous = AMBIGUOUS_WORDS.contains(last);
        if !is_secret_name(name) {
            let may_be_secret = is_ambiguous && !last.starts_with("KEY");
            return if may_be_secret {
                Self::Generated
            } else {
                Self::None
            };
        }

        let is_secret_key =
            matches!(words[..], [.., kind, "KEY"] if KINDS_OF_SECRET_KEY.contains(&kind));
        // An option is named by its last word: `--pass-with-no-tests` and `--auth-server` are about
        // something else. A word such as `TOKEN` has no second meaning, and counts anywhere.
        let is_other_option = name.starts_with('-')
            && !name.contains(['.', '_'])
            && !is_secret_word(last)
            && !VALUE_WORDS.contains(last)
            && !words.iter().any(|word| ends_like_secret(word));
        if OPTION_WORDS.contains(last)
            || is_other_option
            || ORDINARY_FIRST_WORDS.contains(first)
            || (is_ambiguous && words.len() == 1)
        {
            Self::Generated
        } else if is_secret_key || ends_like_secret(last) || matches!(*last, "PASS" | "PW" | "PWD")
        {
            Self::Any
        } else {
            Self::Long
        }
    }

    pub fn falls_on(self, value: &str) -> bool {
        if holds_no_secret(value) {
            return false;
        }
        match self {
            Self::None => false,
            Self::Generated => !generated_parts(value).is_empty(),
            Self::Long => !is_trivial(value.as_bytes()),
            Self::Any => !is_number(value) || value.len() >= MIN_PIN_DIGITS,
        }
    }
}

/// It only refers to a secret, or stands in for one.
pub(super) fn holds_no_secret(value: &str) -> bool {
    let is_variable = value
        .trim_start_matches('\\')
        .strip_prefix('$')
        .is_some_and(names_variable);
    let bytes = value.as_bytes();
    is_variable
        || WILDCARDS.iter().any(|start| value.starts_with(start))
        || value == MASK
        || is_placeholder(bytes)
        || is_stand_in(bytes)
        || is_path(bytes)
        || FILE_ENDINGS.iter().any(|ending| value.ends_with(ending))
}

/// Whether what follows a `$` reads like a variable's name, unlike the password `$ummertime`.
fn names_variable(name: &str) -> bool {
    let upper = name.to_ascii_uppercase();
    let mut usual_endings = AMBIGUOUS_WORDS
        .iter()
        .chain(VALUE_WORDS)
        .chain(&["BEARER", "PASS"]);
    name.bytes().all(|b| b.is_ascii_alphabetic() || b == b'_')
        && (name.len() <= MAX_SHORT_NAME
            || name.contains('_')
            || is_secret_name(name)
            || usual_endings.any(|word| upper.ends_with(word)))
}

/// The whole value if it looks generated. Of a URL, each such part but the host.
pub(super) fn generated_parts(value: &str) -> Vec<&str> {
    let mut parts = match value.split_once("://") {
        Some((_, rest)) => {
            let (authority, path) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
            let login = authority.rsplit_once('@').map_or("", |(login, _)| login);
            let in_path = path.split(['/', '?', '&', '=', '#']);
            login.split(':').chain(in_path).collect()
        }
        None => vec![value],
    };
    parts.retain(|part| looks_generated(part.as_bytes()));
    parts
}

/// Whether nobody could mind seeing it: `development`, `3000`, `http://localhost:3000`.
pub fn is_commonplace(value: &str) -> bool {
    let address = value.split_once("://").map_or(value, |(_, rest)| rest);
    holds_no_secret(value)
        || is_trivial(value.as_bytes())
        || value.bytes().all(|byte| byte.is_ascii_alphabetic())
        || is_number(value)
        || LOCAL_HOSTS.iter().any(|host| address.starts_with(host))
}

fn is_number(value: &str) -> bool {
    value
        .bytes()
        .all(|byte| byte.is_ascii_digit() || byte == b'.')
}
