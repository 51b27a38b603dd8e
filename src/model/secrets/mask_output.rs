//! Masks the secrets in a command's output as it arrives, or in a whole text at once. Only what
//! may yet turn out to be a secret is held back.

use super::MASK;
use super::finder::SecretFinder;
use super::secret_variables::{printed_forms, secret_values};
use super::token_shapes::CONTEXT_BYTES;
use super::window::{SecretMatch, StreamState};
use crate::model::text;
use std::borrow::Cow;
use std::ffi::OsString;
use std::ops::Range;

/// A shorter secret is not looked for, since it would turn up inside ordinary words.
const MIN_SOUGHT_BYTES: usize = 6;

/// Knows the secrets of one environment, and the shapes of well-known ones.
#[derive(Clone)]
pub struct Redactor {
    finder: SecretFinder,
}

impl Redactor {
    pub fn new(environment: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        Self {
            finder: SecretFinder::new(secret_values(environment)),
        }
    }

    /// One that knows these secrets too.
    pub fn and(&self, secrets: &[String]) -> Self {
        let mut values = self.finder.values.clone();
        for secret in secrets.iter().map(|secret| secret.trim().as_bytes()) {
            if secret.len() >= MIN_SOUGHT_BYTES && secret.iter().any(|&byte| byte != secret[0]) {
                values.extend(printed_forms(secret));
            }
        }
        Self {
            finder: SecretFinder::new(values),
        }
    }

    /// Borrowed exactly when nothing was masked.
    pub fn mask<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let mut masked = Vec::new();
        let mut stream = self.stream();
        stream.feed(text.as_bytes(), &mut masked);
        stream.finish(&mut masked);

        if masked == text.as_bytes() {
            return Cow::Borrowed(text);
        }
        // A mask can end inside a character.
        Cow::Owned(text::decode_output(&masked).into_owned())
    }

    pub fn stream(&self) -> RedactingStream<'_> {
        RedactingStream::new(&self.finder)
    }
}

/// Masks one stream. The result does not depend on how the stream is cut into chunks.
pub struct RedactingStream<'r> {
    finder: &'r SecretFinder,
    /// A little context that is already written, and then the bytes that are held back.
    pub(super) buffer: Vec<u8>,
    /// How much of `buffer` is context.
    released: usize,
    /// Secrets that reach into the held bytes. For one that starts in the context, the mask is
    /// already written.
    secrets: Vec<Range<usize>>,
}

impl<'r> RedactingStream<'r> {
    fn new(finder: &'r SecretFinder) -> Self {
        Self {
            finder,
            buffer: Vec::new(),
            released: 0,
            secrets: Vec::new(),
        }
    }

    /// Appends to `out` everything but a tail that may yet turn out to be a secret.
    pub fn feed(&mut self, chunk: &[u8], out: &mut Vec<u8>) {
        self.buffer.extend_from_slice(chunk);
        self.release(StreamState::Open, out);
    }

    pub fn finish(mut self, out: &mut Vec<u8>) {
        self.release(StreamState::Ended, out);
    }

    fn release(&mut self, state: StreamState, out: &mut Vec<u8>) {
        let decided = self.find_secrets(state);
        self.merge_overlapping_secrets();
        self.write_masked(decided, out);
        self.forget_before(decided);
    }

    /// Returns the offset before which no further secret can start.
    fn find_secrets(&mut self, state: StreamState) -> usize {
        let text = &self.buffer;
        let limit = match state {
            StreamState::Open => self
                .finder
                .cut_anchor(text, self.released)
                .unwrap_or(text.len()),
            StreamState::Ended => text.len(),
        };

        let mut from = self.released;
        while let Some(at) = self.finder.next_anchor(text, from)
            && at < limit
        {
            let known = self.secrets.len();
            for found in self.finder.matches_at(text, at, state) {
                match found {
                    SecretMatch::Secret(span) => self.secrets.push(at + span.start..at + span.end),
                    SecretMatch::Undecided => {
                        // This place is examined again when more has arrived.
                        self.secrets.truncate(known);
                        return at;
                    }
                    SecretMatch::Nothing => {}
                }
            }
            from = at + 1;
        }
        limit
    }

    /// Secrets that overlap share one mask, so no part of either shows.
    fn merge_overlapping_secrets(&mut self) {
        self.secrets.sort_by_key(|secret| secret.start);
        self.secrets.dedup_by(|next, kept| {
            let overlaps = next.start < kept.end;
            if overlaps {
                kept.end = kept.end.max(next.end);
            }
            overlaps
        });
    }

    fn write_masked(&self, decided: usize, out: &mut Vec<u8>) {
        let mut copied = self.released;
        for secret in self
            .secrets
            .iter()
            .take_while(|secret| secret.start < decided)
        {
            if secret.start >= self.released {
                out.extend_from_slice(&self.buffer[copied..secret.start]);
                out.extend_from_slice(MASK.as_bytes());
            }
            copied = secret.end.min(decided);
        }
        out.extend_from_slice(&self.buffer[copied..decided]);
    }

    /// Drops what is written but for a little context, and moves the offsets to match.
    fn forget_before(&mut self, decided: usize) {
        let dropped = decided.saturating_sub(CONTEXT_BYTES);
        self.buffer.drain(..dropped);
        self.released = decided - dropped;

        self.secrets.retain(|secret| secret.end > decided);
        for secret in &mut self.secrets {
            *secret = secret.start.saturating_sub(dropped)..secret.end - dropped;
        }
    }
}
