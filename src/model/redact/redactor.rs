//! The entry point for masking: a whole text at once, or a stream chunk by chunk.

use super::environment::secret_values;
use super::finder::SecretFinder;
use super::stream::RedactingStream;
use crate::model::text;
use std::borrow::Cow;
use std::ffi::OsString;

/// Knows the secrets of one environment, and the shapes of well-known ones.
pub struct Redactor {
    finder: SecretFinder,
}

impl Redactor {
    pub fn new(environment: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        Self {
            finder: SecretFinder::new(secret_values(environment)),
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
