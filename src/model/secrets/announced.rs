//! Finds the secrets in a command that are announced by what stands before them.
//!
//! A script is cut into words, and the rules of `options` and `named_values` see only words. A word
//! may itself be a script, a form or JSON, so one that can be cut further is read again.

use super::named_values::named_values;
use super::options::{is_script, names_tests, option_value};
use super::program::Program;
use super::shell::{Word, commands, ends_shell_word};
use std::ops::Range;

/// How often a word is read again. Each level of quotes takes one reading.
const MAX_READINGS: usize = 8;

pub(super) struct Secret {
    /// As the command gets it, without quotes and escapes.
    pub value: String,
    /// Where it is written, in order. Quotes may lie between the pieces.
    pub pieces: Vec<Range<usize>>,
}

impl Secret {
    /// From a place in the text of `word` to the place in its source.
    pub fn in_source_of(self, word: &Word) -> Self {
        let pieces = self.pieces.into_iter();
        Self {
            value: self.value,
            pieces: pieces.flat_map(|piece| word.source_of(piece)).collect(),
        }
    }
}

/// They are in no order, and may overlap.
pub(super) fn secrets_in_script(script: &str) -> Vec<Secret> {
    secrets_in_commands(&commands(script), 0)
}

/// The secrets of each argument.
pub(super) fn secrets_by_argument(arguments: &[String]) -> Vec<Vec<Secret>> {
    let words: Vec<Word> = arguments.iter().map(|it| Word::literal(it)).collect();
    secrets_by_word(&words, 0)
}

fn secrets_in_commands(commands: &[Vec<Word>], readings: usize) -> Vec<Secret> {
    let mut secrets = Vec::new();
    for words in commands {
        for (word, found) in words.iter().zip(secrets_by_word(words, readings)) {
            secrets.extend(found.into_iter().map(|secret| secret.in_source_of(word)));
        }
    }
    secrets
}

fn secrets_by_word(words: &[Word], readings: usize) -> Vec<Vec<Secret>> {
    let mut values = Vec::new();
    let mut secrets = Vec::new();
    for (index, program) in Program::of_each(words).into_iter().enumerate() {
        if names_tests(words, index, program) {
            secrets.push(Vec::new());
            continue;
        }
        values.extend(option_value(words, index, program));
        let inner = inner_commands(&words[index]).filter(|_| readings < MAX_READINGS);
        if inner.is_none() || !is_script(words, index) {
            values.extend(named_values(words, index, inner.is_some()));
        }
        let inner = inner.unwrap_or_default();
        secrets.push(secrets_in_commands(&inner, readings + 1));
    }
    for value in values {
        secrets[value.word].push(Secret {
            value: value.text(words).to_owned(),
            pieces: vec![value.span],
        });
    }
    secrets
}

/// None if another reading would give the same word.
fn inner_commands(word: &Word) -> Option<Vec<Vec<Word>>> {
    if !word.text.contains(ends_shell_word) {
        return None;
    }
    let inner = commands(&word.text);
    let is_same = inner.iter().flatten().any(|it| it.text == word.text);
    (!is_same).then_some(inner)
}
