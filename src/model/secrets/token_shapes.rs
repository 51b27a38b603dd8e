//! Secrets that can be told by their look: tokens, private keys and passwords in URLs.

use super::values::{is_alphanumeric, is_dotted, is_upper_or_digit, is_url_safe, looks_random};
use super::window::{SecretMatch, SecretWindow, StreamState};

/// How much of what precedes a shape is looked at.
pub(super) const CONTEXT_BYTES: usize = 3;

// How long each kind of secret can be, and so how much of a stream is held back for it.
const MAX_TOKEN_BYTES: usize = 16 * 1024;
const MAX_KEY_BYTES: usize = 64 * 1024;
const MAX_AUTHORITY_BYTES: usize = 4 * 1024;

const MIN_WEB_TOKEN_BYTES: usize = 30;
/// Between its header, its payload and its signature.
const WEB_TOKEN_DOTS: usize = 2;

pub(super) struct SecretShape {
    pub prefix: &'static str,
    rule: ShapeRule,
}

enum ShapeRule {
    /// The prefix starts a word, and at least this many bytes of this kind follow it.
    Token(usize, fn(u8) -> bool),
    /// Like `Token`, for a prefix that ordinary identifiers also have.
    RandomToken(usize),
    WebToken,
    PrivateKey,
    UrlPassword,
}

const fn shape(prefix: &'static str, rule: ShapeRule) -> SecretShape {
    SecretShape { prefix, rule }
}

pub(super) const SHAPES: &[SecretShape] = &[
    shape("://", ShapeRule::UrlPassword),
    shape("BEGIN ", ShapeRule::PrivateKey),
    shape("eyJ", ShapeRule::WebToken),
    shape("AGE-SECRET-KEY-1", ShapeRule::Token(50, is_alphanumeric)),
    shape("AIza", ShapeRule::Token(35, is_url_safe)),
    shape("AKIA", ShapeRule::Token(16, is_upper_or_digit)),
    shape("ASIA", ShapeRule::Token(16, is_upper_or_digit)),
    shape("dckr_pat_", ShapeRule::Token(20, is_url_safe)),
    shape("dop_v1_", ShapeRule::Token(40, is_alphanumeric)),
    shape("gho_", ShapeRule::Token(30, is_alphanumeric)),
    shape("ghp_", ShapeRule::Token(30, is_alphanumeric)),
    shape("ghr_", ShapeRule::Token(30, is_alphanumeric)),
    shape("ghs_", ShapeRule::Token(30, is_dotted)),
    shape("ghu_", ShapeRule::Token(30, is_alphanumeric)),
    shape("github_pat_", ShapeRule::Token(40, is_url_safe)),
    shape("glpat-", ShapeRule::Token(20, is_dotted)),
    shape("hf_", ShapeRule::Token(30, is_alphanumeric)),
    shape("hvs.", ShapeRule::RandomToken(24)),
    shape("npm_", ShapeRule::Token(36, is_alphanumeric)),
    shape("pypi-AgE", ShapeRule::Token(40, is_url_safe)),
    shape("rk_live_", ShapeRule::Token(16, is_alphanumeric)),
    shape("sk-", ShapeRule::RandomToken(32)),
    shape("sk-ant-", ShapeRule::Token(20, is_url_safe)),
    shape("sk_live_", ShapeRule::Token(16, is_alphanumeric)),
    shape("sk_test_", ShapeRule::Token(16, is_alphanumeric)),
    shape("xoxb-", ShapeRule::Token(20, is_url_safe)),
    shape("xoxp-", ShapeRule::Token(20, is_url_safe)),
    shape("ya29.", ShapeRule::Token(30, is_dotted)),
];

impl SecretShape {
    /// `text` starts with the prefix, and `before` is what precedes it.
    pub(super) fn examine(&self, before: &[u8], text: &[u8], state: StreamState) -> SecretMatch {
        let window = |limit: usize| SecretWindow::new(text, limit, state);
        let token = window(MAX_TOKEN_BYTES);
        let start = self.prefix.len();
        match self.rule {
            ShapeRule::UrlPassword => window(MAX_AUTHORITY_BYTES).url_password(),
            ShapeRule::PrivateKey => window(MAX_KEY_BYTES).private_key(before),
            _ if !starts_word(before) => SecretMatch::Nothing,
            ShapeRule::Token(least, is_part) => {
                token.token(start, is_part, |body| body.len() >= least)
            }
            ShapeRule::RandomToken(least) => token.token(start, is_url_safe, |body| {
                body.len() >= least && looks_random(body)
            }),
            ShapeRule::WebToken => token.token(start, is_dotted, is_web_token),
        }
    }
}

fn is_web_token(body: &[u8]) -> bool {
    body.len() >= MIN_WEB_TOKEN_BYTES && memchr::memchr_iter(b'.', body).count() >= WEB_TOKEN_DOTS
}

/// Whether a new word can start after these bytes.
fn starts_word(before: &[u8]) -> bool {
    match before {
        [] => true,
        // A colour code, an escaped newline and a percent escape end in a letter but are no word.
        [.., b'0'..=b'9' | b'[', b'm' | b'K'] | [.., b'\\', _] | [.., b'%', _, _] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
    }
}
