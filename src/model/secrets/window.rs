//! Finds where a token, a URL's password or a private key ends, in a stream that may go on.

use super::values::{is_base64, is_placeholder, is_upper_or_digit};
use memchr::memmem;
use std::ops::Range;

const SCHEME_END: &[u8] = b"://";
/// What stands on each side of the `BEGIN` and `END` labels of a key.
const KEY_DASHES: &[u8] = b"-----";
/// A run of base64 of this length is taken for a line of a key.
const MIN_KEY_LINE_BYTES: usize = 24;
/// The most that a log may put between two lines of a key.
const MAX_KEY_GAP_BYTES: usize = 200;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum StreamState {
    /// More bytes may follow.
    Open,
    Ended,
}

/// What lies at one place in a stream. Only `Undecided` can change when more of it arrives.
pub(super) enum SecretMatch {
    Secret(Range<usize>),
    Nothing,
    Undecided,
}

/// As much of the stream as one secret may span.
pub(super) struct SecretWindow<'t> {
    text: &'t [u8],
    /// No more bytes will be added to it.
    is_whole: bool,
}

impl<'t> SecretWindow<'t> {
    pub fn new(text: &'t [u8], limit: usize, state: StreamState) -> Self {
        Self {
            text: &text[..text.len().min(limit)],
            is_whole: state == StreamState::Ended || text.len() >= limit,
        }
    }

    /// A prefix that ends at `start`, and then a body of such bytes that `is_token` accepts.
    pub fn token(
        &self,
        start: usize,
        is_part: fn(u8) -> bool,
        is_token: impl Fn(&[u8]) -> bool,
    ) -> SecretMatch {
        match self.run_end(start, is_part) {
            Some(end) if is_token(&self.text[start..end]) => SecretMatch::Secret(0..end),
            Some(_) => SecretMatch::Nothing,
            None => SecretMatch::Undecided,
        }
    }

    /// The password in `://user:password@host`.
    pub fn url_password(&self) -> SecretMatch {
        let Some(end) = self.run_end(SCHEME_END.len(), is_in_authority) else {
            return SecretMatch::Undecided;
        };
        match password_span(&self.text[..end]) {
            Some(span) if !is_placeholder(&self.text[span.clone()]) => SecretMatch::Secret(span),
            _ => SecretMatch::Nothing,
        }
    }

    /// The body after `BEGIN … PRIVATE KEY-----`. A header with no body after it is not masked.
    pub fn private_key(&self, before: &[u8]) -> SecretMatch {
        if !before.ends_with(b"-") {
            return SecretMatch::Nothing;
        }
        let Some(label_end) = self.run_end(0, |byte| is_upper_or_digit(byte) || byte == b' ')
        else {
            return SecretMatch::Undecided;
        };
        if memmem::find(&self.text[..label_end], b"PRIVATE KEY").is_none() {
            return SecretMatch::Nothing;
        }

        let Some(body_start) = self.run_end(label_end, |byte| byte == b'-') else {
            return SecretMatch::Undecided;
        };
        let Some(body_end) = self.key_body_end(body_start) else {
            return SecretMatch::Undecided;
        };

        // The line breaks around the body stay, so the header and footer keep their own lines.
        let body = self.text[body_start..body_end].trim_ascii_start();
        if body.is_empty() {
            return SecretMatch::Nothing;
        }
        let start = body_end - body.len();
        SecretMatch::Secret(start..start + body.trim_ascii_end().len())
    }

    /// Where the body of a key ends, or `None` if it may go on. Logs indent, prefix, escape and cut
    /// keys, so the body is followed from one long run of base64 to the next.
    fn key_body_end(&self, body_start: usize) -> Option<usize> {
        let mut end = body_start;
        let mut at = body_start;
        while at - end <= MAX_KEY_GAP_BYTES {
            let run_end = self.run_end(at, is_base64)?;
            if &self.text[at..run_end] == b"END" && self.text[..at].ends_with(KEY_DASHES) {
                return Some((at - KEY_DASHES.len()).max(body_start));
            }
            if run_end - at >= MIN_KEY_LINE_BYTES {
                end = run_end;
            }
            if run_end == self.text.len() {
                break;
            }
            at = run_end + 1;
        }
        Some(end)
    }

    /// Where a run of such bytes ends, or `None` if it may go on.
    fn run_end(&self, start: usize, is_part: impl Fn(u8) -> bool) -> Option<usize> {
        match self.text[start..].iter().position(|&byte| !is_part(byte)) {
            Some(length) => Some(start + length),
            None if self.is_whole => Some(self.text.len()),
            None => None,
        }
    }
}

/// The password of the first URL in `text`.
pub(super) fn first_url_password(text: &[u8]) -> Option<&[u8]> {
    let url = &text[memmem::find(text, SCHEME_END)?..];
    match SecretWindow::new(url, url.len(), StreamState::Ended).url_password() {
        SecretMatch::Secret(span) => Some(&url[span]),
        SecretMatch::Nothing | SecretMatch::Undecided => None,
    }
}

fn is_in_authority(byte: u8) -> bool {
    byte > b' ' && !b"/?\"'`<>\\".contains(&byte)
}

/// From the colon after the user to the last `@`, since a password may hold either of them.
fn password_span(authority: &[u8]) -> Option<Range<usize>> {
    let end = memchr::memrchr(b'@', authority)?;
    let user = SCHEME_END.len();
    let colon = user + memchr::memchr(b':', &authority[user..end])?;
    Some(colon + 1..end)
}
