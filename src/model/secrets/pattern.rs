//! Reads the literal text of a regular expression. `TOKEN=abc` holds a secret, and `TOKEN=\w+` none.

use super::shell::Word;
use std::iter::Peekable;
use std::str::CharIndices;

/// Stands for whatever is not literal. It ends a command, so no value reaches across it.
const BREAK: char = '\n';

/// The pattern as one word, without its escapes, and with a space for `\s`.
pub(super) fn literal_text(pattern: &str) -> Word {
    let mut word = Word::default();
    let mut characters = pattern.char_indices().peekable();
    while let Some((start, character)) = characters.next() {
        let meaning = match character {
            '\\' => match characters.next() {
                Some((_, 's' | 't')) => ' ',
                Some((_, escaped)) if !escaped.is_ascii_alphanumeric() => escaped,
                _ => BREAK,
            },
            '[' => skip_past(&mut characters, ']'),
            '{' if characters.peek().is_some_and(|(_, c)| c.is_ascii_digit()) => {
                skip_past(&mut characters, '}')
            }
            '*' | '+' | '?' if word.text.ends_with([' ', BREAK]) => continue,
            // People rarely escape a dot in a token or an address.
            '.' if !characters.peek().is_some_and(|(_, c)| "*+{".contains(*c)) => '.',
            '.' | '^' | '$' | '(' | ')' | '|' => BREAK,
            _ => character,
        };
        let end = characters.peek().map_or(pattern.len(), |(at, _)| *at);
        word.push(meaning, start..end);
    }
    word
}

fn skip_past(characters: &mut Peekable<CharIndices>, closer: char) -> char {
    characters.find(|(_, character)| *character == closer);
    BREAK
}
