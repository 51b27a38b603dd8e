//! Masks secrets in text and in streams. `docs/secrets.md` says what is caught and what is not.

mod arguments;
mod environment;
mod shapes;
#[cfg(test)]
mod tests;

use aho_corasick::{AhoCorasick, AhoCorasickKind, Input, MatchKind};
use shapes::{Finding, SHAPES};
use std::borrow::Cow;
use std::ffi::OsString;
use std::ops::Range;
use std::sync::OnceLock;

pub use arguments::mask_arguments;

const MASK: &[u8] = b"[redacted]";
/// Only this much of a value goes into the searcher, which keeps it small.
const ANCHOR_BYTES: usize = 8;

/// Knows the secrets of one environment, and the shapes of well-known ones.
pub struct Redactor {
    values: Vec<Vec<u8>>,
    searcher: OnceLock<Option<AhoCorasick>>,
}

impl Redactor {
    pub fn new(environment: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        Self {
            values: environment::secret_values(environment),
            searcher: OnceLock::new(),
        }
    }

    /// Borrowed exactly when nothing was masked.
    pub fn mask<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let mut masked = Vec::new();
        let mut stream = self.stream();
        stream.feed(text.as_bytes(), &mut masked);
        stream.finish(&mut masked);
        if masked == text.as_bytes() {
            Cow::Borrowed(text)
        } else {
            Cow::Owned(String::from_utf8_lossy(&masked).into_owned())
        }
    }

    pub fn stream(&self) -> RedactingStream<'_> {
        RedactingStream {
            redactor: self,
            buffer: Vec::new(),
            released: 0,
            secrets: Vec::new(),
        }
    }

    /// The bytes that a secret can begin with.
    fn anchors(&self) -> impl Iterator<Item = &[u8]> {
        let values = self.values.iter();
        values
            .map(|value| &value[..value.len().min(ANCHOR_BYTES)])
            .chain(SHAPES.iter().map(|shape| shape.prefix.as_bytes()))
    }

    /// The first place at or after `from` where a whole anchor lies.
    fn next_anchor(&self, text: &[u8], from: usize) -> Option<usize> {
        // Building the searcher costs more than trying every place in a short text.
        let searcher = (text.len() > 256).then(|| {
            self.searcher.get_or_init(|| {
                AhoCorasick::builder()
                    .match_kind(MatchKind::LeftmostFirst)
                    .kind(Some(AhoCorasickKind::DFA))
                    .build(self.anchors())
                    .ok()
            })
        });
        match searcher {
            Some(Some(searcher)) => searcher
                .find(Input::new(text).range(from..))
                .map(|found| found.start()),
            _ => (from..text.len()).find(|&at| {
                self.anchors()
                    .any(|anchor| begins_with(&text[at..], anchor))
            }),
        }
    }

    /// The first place at or after `from` where the end of `text` cuts an anchor short.
    fn cut_anchor(&self, text: &[u8], from: usize) -> Option<usize> {
        let longest = self.anchors().map(<[u8]>::len).max().unwrap_or(0);
        (text.len().saturating_sub(longest).max(from)..text.len()).find(|&at| {
            let tail = &text[at..];
            self.anchors()
                .any(|anchor| anchor.len() > tail.len() && anchor.starts_with(tail))
        })
    }

    fn findings_at(&self, text: &[u8], at: usize, ended: bool) -> impl Iterator<Item = Finding> {
        let (before, rest) = text.split_at(at);
        let values = self.values.iter().map(move |value| {
            if begins_with(rest, value) {
                Finding::Secret(0..value.len())
            } else if !ended && begins_with(value, rest) {
                Finding::Undecided
            } else {
                Finding::Nothing
            }
        });
        let shapes = SHAPES
            .iter()
            .filter(move |shape| begins_with(rest, shape.prefix.as_bytes()))
            .map(move |shape| shape.examine(before, rest, ended));
        values.chain(shapes)
    }
}

/// `starts_with`, without a call to `memcmp` for the usual mismatch.
fn begins_with(text: &[u8], prefix: &[u8]) -> bool {
    text.first() == prefix.first() && text.starts_with(prefix)
}

/// Masks one stream. The result does not depend on how the stream is cut into chunks.
pub struct RedactingStream<'r> {
    redactor: &'r Redactor,
    /// A little context, and then the bytes that are held back.
    buffer: Vec<u8>,
    /// How much of `buffer` is context.
    released: usize,
    /// Secrets that reach into the held bytes. One that starts in the context has had its mask.
    secrets: Vec<Range<usize>>,
}

impl RedactingStream<'_> {
    /// Appends to `out` everything but a tail that may yet turn out to be a secret.
    pub fn feed(&mut self, chunk: &[u8], out: &mut Vec<u8>) {
        self.buffer.extend_from_slice(chunk);
        let decided = self.find_secrets(false);
        self.release(decided, out);
    }

    pub fn finish(mut self, out: &mut Vec<u8>) {
        let decided = self.find_secrets(true);
        self.release(decided, out);
    }

    /// Returns the offset before which no further secret can start.
    fn find_secrets(&mut self, ended: bool) -> usize {
        let (redactor, text) = (self.redactor, &self.buffer);
        let cut = redactor.cut_anchor(text, self.released).filter(|_| !ended);
        let limit = cut.unwrap_or(text.len());
        let mut from = self.released;
        while let Some(at) = redactor.next_anchor(text, from).filter(|&at| at < limit) {
            let known = self.secrets.len();
            for finding in redactor.findings_at(text, at, ended) {
                match finding {
                    Finding::Secret(span) => self.secrets.push(at + span.start..at + span.end),
                    Finding::Undecided => {
                        self.secrets.truncate(known);
                        return at;
                    }
                    Finding::Nothing => {}
                }
            }
            from = at + 1;
        }
        limit
    }

    fn release(&mut self, decided: usize, out: &mut Vec<u8>) {
        // Secrets that overlap share one mask, so no part of either shows.
        self.secrets.sort_by_key(|secret| secret.start);
        self.secrets.dedup_by(|next, kept| {
            let overlaps = next.start < kept.end;
            if overlaps {
                kept.end = kept.end.max(next.end);
            }
            overlaps
        });

        let mut copied = self.released;
        for secret in self.secrets.iter().take_while(|s| s.start < decided) {
            if secret.start >= self.released {
                out.extend_from_slice(&self.buffer[copied..secret.start]);
                out.extend_from_slice(MASK);
            }
            copied = secret.end.min(decided);
        }
        out.extend_from_slice(&self.buffer[copied..decided]);

        let dropped = decided.saturating_sub(shapes::CONTEXT_BYTES);
        self.buffer.drain(..dropped);
        self.released = decided - dropped;
        self.secrets.retain(|secret| secret.end > decided);
        for secret in &mut self.secrets {
            *secret = secret.start.saturating_sub(dropped)..secret.end - dropped;
        }
    }
}
