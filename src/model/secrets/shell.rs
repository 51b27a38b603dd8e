//! Reads a text as a shell would, and remembers where each byte of each word was written. Any text
//! can be read: a quote that nothing closes is an ordinary character.

use std::mem;
use std::ops::Range;

/// Deeper substitutions are read as ordinary characters, which bounds the stack.
const MAX_SUBSTITUTION_DEPTH: usize = 16;
/// What follows the apostrophe of an English word, as in `don't` and `users'`.
const CONTRACTIONS: &[&str] = &["d", "ll", "m", "re", "s", "t", "ve"];

/// A word without its quotes and escapes.
#[derive(Default)]
pub(super) struct Word {
    pub text: String,
    /// For each byte of `text`, what stands for it in the source.
    origins: Vec<Range<usize>>,
    /// The places in `text` where a quote opened, in order.
    opening_quotes: Vec<usize>,
    /// It has a `$` outside single quotes, which a shell would expand.
    pub has_variable: bool,
}

impl Word {
    /// An argument, which no shell reads and which is its own source.
    pub fn literal(text: &str) -> Self {
        let mut word = Self::default();
        for (at, character) in text.char_indices() {
            word.push(character, at..at + character.len_utf8());
        }
        word
    }

    pub fn push(&mut self, character: char, origin: Range<usize>) {
        self.text.push(character);
        self.origins.resize(self.text.len(), origin);
    }

    /// The parts of the source that spell `span`. Quotes lie between them.
    pub fn source_of(&self, span: Range<usize>) -> Vec<Range<usize>> {
        let mut pieces: Vec<Range<usize>> = Vec::new();
        for origin in self.origins[span].iter().filter(|it| !it.is_empty()) {
            match pieces.last_mut() {
                Some(last) if origin.start <= last.end => last.end = origin.end,
                _ => pieces.push(origin.clone()),
            }
        }
        pieces
    }

    pub fn has_opening_quote_at(&self, at: usize) -> bool {
        self.opening_quotes.binary_search(&at).is_ok()
    }
}

pub(super) fn ends_shell_word(character: char) -> bool {
    character.is_whitespace() || "\"'`;&|<>".contains(character)
}

/// The words of each command. A substitution is a command of its own, and `$()` in its word.
pub(super) fn commands(script: &str) -> Vec<Vec<Word>> {
    let mut reader = Reader {
        script,
        at: 0,
        depth: 0,
        commands: Vec::new(),
    };
    reader.read_commands(None);
    reader.commands
}

struct Reader<'s> {
    script: &'s str,
    at: usize,
    depth: usize,
    commands: Vec<Vec<Word>>,
}

impl<'s> Reader<'s> {
    fn rest(&self) -> &'s str {
        &self.script[self.at..]
    }

    fn peek(&self) -> Option<char> {
        self.rest().chars().next()
    }

    fn skip(&mut self, prefix: &str) -> bool {
        let is_there = self.rest().starts_with(prefix);
        if is_there {
            self.at += prefix.len();
        }
        is_there
    }

    /// Reads to the end, or past `closer`.
    fn read_commands(&mut self, closer: Option<char>) {
        let mut words = Vec::new();
        while let Some(character) = self.peek() {
            if self.skip("\\\n") || self.skip(">&") || self.skip("&>") {
                continue;
            }
            if Some(character) == closer {
                self.at += 1;
                break;
            } else if character == '(' && self.depth < MAX_SUBSTITUTION_DEPTH {
                self.at += 1;
                self.read_nested(')');
            } else if ";&|\n".contains(character) {
                self.at += 1;
                self.commands.push(mem::take(&mut words));
            } else if separates_words(character) {
                self.at += character.len_utf8();
            } else {
                words.push(self.read_word(closer));
            }
        }
        self.commands.push(words);
    }

    fn read_nested(&mut self, closer: char) {
        self.depth += 1;
        self.read_commands(Some(closer));
        self.depth -= 1;
    }

    fn read_word(&mut self, closer: Option<char>) -> Word {
        let mut word = Word::default();
        while let Some(character) = self.peek() {
            if Some(character) == closer || separates_words(character) {
                break;
            }
            if self.read_quoted(&mut word) {
                if ends_string_in_code(&word.text, self.rest()) {
                    break;
                }
            } else if !(self.skip("\\\n") || self.read_substitution(&mut word)) {
                self.read_character(&mut word, Some);
            }
        }
        word
    }

    /// `unescape` gives what a character means after a backslash, if that is an escape.
    fn read_character(&mut self, word: &mut Word, unescape: fn(char) -> Option<char>) {
        let start = self.at;
        let mut characters = self.rest().chars();
        let Some(mut character) = characters.next() else {
            return;
        };
        self.at += character.len_utf8();
        if character == '\\'
            && let Some(next) = characters.next()
            && let Some(meaning) = unescape(next)
        {
            self.at += next.len_utf8();
            character = meaning;
        }
        word.has_variable |= character == '$' && self.at == start + 1 && unescape('$').is_some();
        word.push(character, start..self.at);
    }

    fn read_quoted(&mut self, word: &mut Word) -> bool {
        let rest = self.rest();
        let openers = ["'", "\"", "$'", "$\""];
        let Some(opener) = openers.into_iter().find(|it| rest.starts_with(it)) else {
            return false;
        };
        let (quote, inside) = (&opener[opener.len() - 1..], &rest[opener.len()..]);
        if (opener == "'" && is_apostrophe(&word.text, inside)) || !inside.contains(quote) {
            return false;
        }

        self.at += opener.len();
        word.opening_quotes.push(word.text.len());
        while self.peek().is_some() && !self.skip(quote) {
            match opener {
                "'" => self.read_character(word, |_| None),
                "$'" => self.read_character(word, escape_in_dollar_quotes),
                _ if self.skip("\\\n") || self.read_substitution(word) => {}
                _ => self.read_character(word, |next| "\"\\$`".contains(next).then_some(next)),
            }
        }
        true
    }

    fn read_substitution(&mut self, word: &mut Word) -> bool {
        let forms = [("$(", ')'), ("`", '`')];
        let form = forms.into_iter().find(|(opener, closer)| {
            let inside = self.rest().strip_prefix(opener);
            inside.is_some_and(|inside| inside.contains(*closer))
        });
        let Some((opener, closer)) = form.filter(|_| self.depth < MAX_SUBSTITUTION_DEPTH) else {
            return false;
        };
        self.at += opener.len();
        self.read_nested(closer);
        for character in "$()".chars() {
            word.push(character, self.at..self.at);
        }
        true
    }
}

fn separates_words(character: char) -> bool {
    character.is_whitespace() || ";&|<>".contains(character)
}

/// No shell ends a word after a closing quote, but JSON and code do: `f(password='x', user='y')`.
fn ends_string_in_code(word: &str, after: &str) -> bool {
    match after.strip_prefix(',') {
        // `TOKEN='a',b` is one value.
        Some(next) => !(next.starts_with(char::is_alphanumeric) && word.contains('=')),
        None => after.starts_with([')', '}', ']']),
    }
}

fn escape_in_dollar_quotes(character: char) -> Option<char> {
    match character {
        'n' => Some('\n'),
        'r' => Some('\r'),
        't' => Some('\t'),
        '\'' | '"' | '\\' => Some(character),
        _ => None,
    }
}

/// Sentences, comments and here-documents have apostrophes, which must not pair with a real quote.
fn is_apostrophe(before: &str, after: &str) -> bool {
    let ending = after.split(|c: char| !c.is_alphabetic()).next();
    let is_contraction = ending.is_some_and(|ending| CONTRACTIONS.contains(&ending));
    let is_plural = before.ends_with('s') && after.starts_with(' ');
    (is_contraction || is_plural) && !before.is_empty() && before.chars().all(char::is_alphabetic)
}
