//! Turns a line of text into tokens, each with the classes that it belongs to.

use super::atom::{extend_key, is_letter, next_atom};
use super::class::*;
use super::code_span::{self, CodeSpan};
use super::grammar::Grammar;
use super::literal;
use super::token::Token;
use std::ops::Range;

/// How far a single quotation mark looks for its partner before it counts as an apostrophe.
const MAX_SINGLE_QUOTED: usize = 200;

pub fn tokenize(grammar: &Grammar, text: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    scan(grammar, text, 0, &mut tokens);
    mark_clause_starts(&mut tokens);
    tokens
}

/// Adds `START` to each token after which a new clause begins.
fn mark_clause_starts(tokens: &mut [Token]) {
    let mut follows_comma = false;
    for token in tokens {
        if token.is(STOP | SEP | OPEN | BUT | MARK) || (token.is(AND) && follows_comma) {
            token.classes |= START;
        }
        follows_comma = token.is(COMMA);
    }
}

/// Appends the tokens of `text` from byte `at` on.
fn scan(grammar: &Grammar, text: &str, mut at: usize, tokens: &mut Vec<Token>) {
    while let Some(atom) = next_atom(text, at) {
        if let Some(enclosed) = enclosed_by(text, &atom) {
            if &text[atom] == "`" {
                push_code(grammar, text, enclosed.contents, tokens);
            } else {
                tokens.push(quotation(grammar, text, enclosed.contents));
            }
            at = enclosed.end;
            continue;
        }

        let token = match longest_phrase(grammar, text, &atom) {
            Some(phrase) => phrase,
            None => unlisted_word(grammar, text, atom),
        };
        at = token.span.end;
        push_word(token, tokens);
        merge_fraction(text, tokens);
    }
}

/// The longest known phrase that starts with this atom.
fn longest_phrase(grammar: &Grammar, text: &str, first: &Range<usize>) -> Option<Token> {
    let mut key = String::new();
    let mut longest = None;
    let mut next = Some(first.clone());
    while let Some(atom) = next {
        extend_key(&mut key, &text[atom.clone()]);
        let Some(mut classes) = grammar.phrases.get(&key).copied() else {
            break;
        };
        // A word such as "handler" may name a file, and is otherwise a noun like any other.
        if classes & PIECE != 0 {
            classes |= WORD;
        }
        let span = first.start..atom.end;
        if literal::spelled_number(&text[span.clone()]).is_some() {
            classes |= NUMBER;
        }
        if classes != 0 {
            longest = Some(Token { classes, span });
        }
        next = next_atom(text, atom.end);
    }
    longest
}

/// The token for an atom that no pattern file lists.
fn unlisted_word(grammar: &Grammar, text: &str, span: Range<usize>) -> Token {
    let classes = match &text[span.clone()] {
        "|" => SEP,
        word => match literal::classify(grammar, word) {
            0 => WORD,
            SLASHED if lists_checks(grammar, word) => SUITE,
            classes => classes,
        },
    };
    Token { classes, span }
}

/// Whether this is a list such as "build/lint/tests" that has the tests in it, and no path.
fn lists_checks(grammar: &Grammar, word: &str) -> bool {
    let word = word.to_lowercase();
    let mut parts = word.split('/');
    parts.clone().any(|part| ["test", "tests"].contains(&part))
        && parts.any(|part| grammar.classes_of(part) & (BUILD | LINT | TYPES) != 0)
}

/// Unknown characters that touch each other become one unknown word.
fn push_word(token: Token, tokens: &mut Vec<Token>) {
    if let Some(last) = tokens.last_mut()
        && last.classes | token.classes == WORD
        && last.span.end == token.span.start
    {
        last.span.end = token.span.end;
    } else {
        tokens.push(token);
    }
}

/// If the last tokens are like "12 of 12" or "11 / 12", makes them one token that means what "12/12" or
/// "11/12" does.
fn merge_fraction(text: &str, tokens: &mut Vec<Token>) {
    if let [.., done, of, all] = tokens.as_mut_slice()
        && done.is(NUMBER)
        && of.is(OUT_OF)
        && all.is(NUMBER)
    {
        if text[done.span.clone()] == text[all.span.clone()] {
            done.classes = NUMBER | ALL;
        } else if &text[of.span.clone()] == "/" {
            done.classes = SHORTFALL;
        } else {
            return;
        }
        tokens.truncate(tokens.len() - 2);
    }
}

/// Code or a quotation.
struct Enclosed {
    contents: Range<usize>,
    /// Where the text goes on, after the closing mark.
    end: usize,
}

impl Enclosed {
    fn closed_by(mark: char, contents: Range<usize>) -> Self {
        let end = contents.end + mark.len_utf8();
        Self { contents, end }
    }
}

/// The code or quotation that this atom opens, if it opens one.
fn enclosed_by(text: &str, atom: &Range<usize>) -> Option<Enclosed> {
    let closer = match &text[atom.clone()] {
        "`" => '`',
        "\"" => '"',
        "“" => '”',
        "「" => '」',
        "『" => '』',
        "«" => '»',
        "'" | "‘" => return single_quoted(text, atom),
        _ => return None,
    };
    Some(match text[atom.end..].find(closer) {
        Some(length) => Enclosed::closed_by(closer, atom.end..atom.end + length),
        None => Enclosed {
            contents: atom.end..text.len(),
            end: text.len(),
        },
    })
}

/// A single quotation mark that follows a word, or that has no partner, is an apostrophe.
fn single_quoted(text: &str, opener: &Range<usize>) -> Option<Enclosed> {
    if text[..opener.start].ends_with(|c| is_letter(c) || c == '`') {
        return None;
    }

    let rest = &text[opener.end..];
    for (at, mark) in rest.char_indices().take(MAX_SINGLE_QUOTED) {
        if matches!(mark, '\'' | '’') && !rest[at + mark.len_utf8()..].starts_with(is_letter) {
            return Some(Enclosed::closed_by(mark, opener.end..opener.end + at));
        }
    }
    None
}

/// A quotation is one token, whose words claim nothing. A quoted path is still a path.
fn quotation(grammar: &Grammar, text: &str, span: Range<usize>) -> Token {
    let file = literal::classify(grammar, &text[span.clone()]) & (PATH | ENV_FILE);
    let classes = if file == 0 { QUOTE } else { file };
    Token { classes, span }
}

fn push_code(grammar: &Grammar, text: &str, span: Range<usize>, tokens: &mut Vec<Token>) {
    match code_span::classify(grammar, &text[span.clone()]) {
        CodeSpan::Request(url) => tokens.push(Token {
            classes: URL,
            span: span.start + url.start..span.start + url.end,
        }),
        CodeSpan::Words => scan(grammar, &text[..span.end], span.start, tokens),
        CodeSpan::Single(classes) => tokens.push(Token {
            classes: classes | CODE,
            span,
        }),
    }
}
