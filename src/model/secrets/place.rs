//! A part of one word of a command.

use super::settings::{Suspicion, holds_no_secret};
use super::shell::Word;
use std::ops::Range;

#[derive(Clone)]
pub(super) struct Place {
    /// The index of the word.
    pub word: usize,
    pub span: Range<usize>,
}

impl Place {
    /// From `start` to the end of that word.
    pub fn at(words: &[Word], word: usize, start: usize) -> Option<Self> {
        let span = start..words.get(word)?.text.len();
        Some(Self { word, span })
    }

    /// Like `at`, but the next word if this one ends there.
    pub fn at_or_after(words: &[Word], word: usize, start: usize) -> Option<Self> {
        if start < words.get(word)?.text.len() {
            Self::at(words, word, start)
        } else {
            Self::at(words, word + 1, 0)
        }
    }

    pub fn text<'w>(&self, words: &'w [Word]) -> &'w str {
        &words[self.word].text[self.span.clone()]
    }

    pub fn is_quoted(&self, words: &[Word]) -> bool {
        words[self.word].has_opening_quote_at(self.span.start)
    }

    /// Without its first `bytes`.
    pub fn after(mut self, bytes: usize) -> Self {
        self.span.start += bytes;
        self
    }

    /// Up to the first of these characters.
    pub fn until(mut self, words: &[Word], ends: &[char]) -> Self {
        if let Some(length) = self.text(words).find(ends) {
            self.span.end = self.span.start + length;
        }
        self
    }

    pub fn if_secret(self, words: &[Word], suspicion: Suspicion) -> Option<Self> {
        let text = self.text(words);
        // Quotes and a sentence's punctuation do not make a secret of `$TOKEN` or `test`.
        let bare = text.trim_end_matches(['.', ',', ')']);
        let bare = bare.trim_matches(['"', '\'']);
        let is_variable = words[self.word].has_variable
            && bare
                .strip_prefix('$')
                .is_some_and(|name| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'));
        (!is_variable
            && suspicion.falls_on(text)
            && !holds_no_secret(bare)
            && !sets_only_variables(text))
        .then_some(self)
    }
}

/// As in `Cookie: session=$SESSION`.
fn sets_only_variables(value: &str) -> bool {
    value.split(';').all(|part| {
        part.split_once('=')
            .is_some_and(|(_, value)| value.starts_with('$') && holds_no_secret(value))
    })
}
