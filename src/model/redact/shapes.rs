//! Secrets that can be told by their look: tokens, private keys and passwords in URLs.

use memchr::memmem;
use std::ops::Range;

/// How much of what precedes a shape is looked at.
pub(super) const CONTEXT_BYTES: usize = 3;
const MAX_TOKEN_BYTES: usize = 16 * 1024;
const MAX_KEY_BYTES: usize = 64 * 1024;
const MAX_AUTHORITY_BYTES: usize = 4 * 1024;

/// What lies at one place in a stream. Only `Undecided` can change when more of it arrives.
pub(super) enum Finding {
    Secret(Range<usize>),
    Nothing,
    Undecided,
}

pub(super) struct Shape {
    pub prefix: &'static str,
    rule: Rule,
}

enum Rule {
    /// The prefix starts a word, and at least this many bytes of this kind follow it.
    Token(usize, fn(u8) -> bool),
    /// Like `Token`, for a prefix that ordinary identifiers also have.
    RandomToken(usize),
    WebToken,
    PrivateKey,
    UrlPassword,
}

const fn shape(prefix: &'static str, rule: Rule) -> Shape {
    Shape { prefix, rule }
}

pub(super) const SHAPES: &[Shape] = &[
    shape("://", Rule::UrlPassword),
    shape("BEGIN ", Rule::PrivateKey),
    shape("eyJ", Rule::WebToken),
    shape("AGE-SECRET-KEY-1", Rule::Token(50, is_alphanumeric)),
    shape("AIza", Rule::Token(35, is_url_safe)),
    shape("AKIA", Rule::Token(16, is_upper_or_digit)),
    shape("ASIA", Rule::Token(16, is_upper_or_digit)),
    shape("dckr_pat_", Rule::Token(20, is_url_safe)),
    shape("dop_v1_", Rule::Token(40, is_alphanumeric)),
    shape("gho_", Rule::Token(30, is_alphanumeric)),
    shape("ghp_", Rule::Token(30, is_alphanumeric)),
    shape("ghr_", Rule::Token(30, is_alphanumeric)),
    shape("ghs_", Rule::Token(30, is_dotted)),
    shape("ghu_", Rule::Token(30, is_alphanumeric)),
    shape("github_pat_", Rule::Token(40, is_url_safe)),
    shape("glpat-", Rule::Token(20, is_dotted)),
    shape("hf_", Rule::Token(30, is_alphanumeric)),
    shape("hvs.", Rule::RandomToken(24)),
    shape("npm_", Rule::Token(36, is_alphanumeric)),
    shape("pypi-AgE", Rule::Token(40, is_url_safe)),
    shape("rk_live_", Rule::Token(16, is_alphanumeric)),
    shape("sk-", Rule::RandomToken(32)),
    shape("sk-ant-", Rule::Token(20, is_url_safe)),
    shape("sk_live_", Rule::Token(16, is_alphanumeric)),
    shape("sk_test_", Rule::Token(16, is_alphanumeric)),
    shape("xoxb-", Rule::Token(20, is_url_safe)),
    shape("xoxp-", Rule::Token(20, is_url_safe)),
    shape("ya29.", Rule::Token(30, is_dotted)),
];

impl Shape {
    /// `text` starts with the prefix; `ended` says that nothing follows it.
    pub(super) fn examine(&self, before: &[u8], text: &[u8], ended: bool) -> Finding {
        let window = |limit: usize| Window {
            text: &text[..text.len().min(limit)],
            is_whole: ended || text.len() >= limit,
        };
        let start = self.prefix.len();
        let token = window(MAX_TOKEN_BYTES);
        match self.rule {
            Rule::UrlPassword => window(MAX_AUTHORITY_BYTES).url_password(),
            Rule::PrivateKey => window(MAX_KEY_BYTES).private_key(before),
            _ if !starts_word(before) => Finding::Nothing,
            Rule::Token(least, is_part) => token.token(start, is_part, |body| body.len() >= least),
            Rule::RandomToken(least) => {
                token.token(start, is_url_safe, |b| b.len() >= least && looks_random(b))
            }
            Rule::WebToken => token.token(start, is_dotted, |body| {
                body.len() >= 30 && memchr::memchr_iter(b'.', body).count() >= 2
            }),
        }
    }
}

/// As much of the stream as one secret may span.
struct Window<'t> {
    text: &'t [u8],
    is_whole: bool,
}

impl Window<'_> {
    /// Where a run of such bytes ends, or `None` if it may go on.
    fn run_end(&self, start: usize, is_part: impl Fn(u8) -> bool) -> Option<usize> {
        match self.text[start..].iter().position(|&byte| !is_part(byte)) {
            Some(length) => Some(start + length),
            None => self.is_whole.then_some(self.text.len()),
        }
    }

    fn token(
        &self,
        start: usize,
        is_part: fn(u8) -> bool,
        is_token: impl Fn(&[u8]) -> bool,
    ) -> Finding {
        match self.run_end(start, is_part) {
            Some(end) if is_token(&self.text[start..end]) => Finding::Secret(0..end),
            Some(_) => Finding::Nothing,
            None => Finding::Undecided,
        }
    }

    fn url_password(&self) -> Finding {
        let in_authority = |byte: u8| byte > b' ' && !b"/?\"'`<>\\".contains(&byte);
        let Some(end) = self.run_end("://".len(), in_authority) else {
            return Finding::Undecided;
        };
        let password = memchr::memrchr(b'@', &self.text[..end]).and_then(|at| {
            let colon = 1 + memchr::memchr(b':', &self.text[1..at])?;
            Some(colon + 1..at)
        });
        match password {
            Some(span) if !is_placeholder(&self.text[span.clone()]) => Finding::Secret(span),
            _ => Finding::Nothing,
        }
    }

    /// Logs indent, prefix, escape and cut keys, so the body is followed from one long run of
    /// base64 to the next. A mere mention of the header hides nothing.
    fn private_key(&self, before: &[u8]) -> Finding {
        const MAX_GAP: usize = 200;
        const LONG_RUN: usize = 24;
        if !before.ends_with(b"-") {
            return Finding::Nothing;
        }
        let Some(label_end) = self.run_end(0, |byte| is_upper_or_digit(byte) || byte == b' ')
        else {
            return Finding::Undecided;
        };
        if memmem::find(&self.text[..label_end], b"PRIVATE KEY").is_none() {
            return Finding::Nothing;
        }
        let Some(body) = self.run_end(label_end, |byte| byte == b'-') else {
            return Finding::Undecided;
        };
        let (mut at, mut end) = (body, body);
        while at - end <= MAX_GAP {
            let Some(run_end) = self.run_end(at, is_base64) else {
                return Finding::Undecided;
            };
            if &self.text[at..run_end] == b"END" && self.text[..at].ends_with(b"-----") {
                end = (at - "-----".len()).max(body);
                break;
            }
            if run_end - at >= LONG_RUN {
                end = run_end;
            }
            if run_end == self.text.len() {
                break;
            }
            at = run_end + 1;
        }
        // The line breaks around the body stay, so the header and footer keep their own lines.
        let inside = &self.text[body..end];
        match inside.trim_ascii().len() {
            0 => Finding::Nothing,
            length => {
                let start = end - inside.trim_ascii_start().len();
                Finding::Secret(start..start + length)
            }
        }
    }
}

/// The password of the first URL in `text`.
pub(super) fn url_password(text: &[u8]) -> Option<&[u8]> {
    let text = &text[memmem::find(text, b"://")?..];
    let is_whole = true;
    match (Window { text, is_whole }).url_password() {
        Finding::Secret(span) => Some(&text[span]),
        _ => None,
    }
}

/// `$PASSWORD`, `${password}` or `***`: a command that holds one has no secret in it.
pub(super) fn is_placeholder(password: &[u8]) -> bool {
    match password {
        [b'$', b'{' | b'(', ..] | [b'{', .., b'}'] => true,
        [b'$', name @ ..] => name.iter().all(|&b| is_upper_or_digit(b) || b == b'_'),
        _ => password.iter().all(|&byte| byte == b'*'),
    }
}

/// A colour code, an escaped newline or a percent escape ends in a letter, but in no word.
fn starts_word(before: &[u8]) -> bool {
    match before {
        [.., b'0'..=b'9' | b'[', b'm' | b'K'] | [.., b'\\', _] | [.., b'%', _, _] | [] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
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

fn is_alphanumeric(byte: u8) -> bool {
    byte.is_ascii_alphanumeric()
}

fn is_upper_or_digit(byte: u8) -> bool {
    byte.is_ascii_uppercase() || byte.is_ascii_digit()
}

fn is_url_safe(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_')
}

fn is_dotted(byte: u8) -> bool {
    is_url_safe(byte) || byte == b'.'
}
