//! Turns a line of text into tokens, each with the classes that it belongs to.

use super::class::*;
use super::literal;
use super::patterns::Grammar;
use std::ops::Range;

/// How far a single quotation mark looks for its partner before it counts as an apostrophe.
const MAX_SINGLE_QUOTED: usize = 200;

#[derive(Debug, Clone)]
pub struct Token {
    pub classes: Classes,
    /// Bytes of the line; for code and quotations, without the marks around them.
    pub span: Range<usize>,
}

impl Token {
    pub fn is(&self, classes: Classes) -> bool {
        self.classes & classes != 0
    }
}

/// Scripts that put no space between a word and its neighbour or its ending.
fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{3005}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}')
}

fn is_letter(character: char) -> bool {
    character == '_' || (character.is_alphanumeric() && !is_unspaced(character))
}

/// The length of the word, path, number or URL at the start of `text`, else of one character.
fn atom_length(text: &str) -> usize {
    // Most atoms are plain words, and every phrase of the pattern files passes here at start-up.
    let letters = text.bytes().take_while(u8::is_ascii_alphabetic).count();
    if letters > 0
        && text
            .as_bytes()
            .get(letters)
            .is_none_or(|byte| *byte == b' ')
    {
        return letters;
    }
    let lead = text
        .bytes()
        .take(3)
        .take_while(|byte| b"./~".contains(byte))
        .count();
    if !text[lead..].starts_with(is_letter) || text.starts_with("...") {
        return text.chars().next().map_or(0, char::len_utf8);
    }
    let address = literal::looks_like_url(text);
    let mut end = lead;
    let mut previous = ' ';
    let mut dotted = false;
    for (at, character) in text.char_indices().skip(lead) {
        let next = at + character.len_utf8();
        let before_digit = text[next..].starts_with(|c: char| c.is_ascii_digit());
        match character {
            _ if is_letter(character) || character == '/' => end = next,
            // A run of joiners is punctuation; stopping here also keeps the scan linear.
            _ if at > end + 1 && !address => break,
            '.' | '-' | '\'' | '’' | '@' | '#' | '=' => {}
            ':' if address || (before_digit && dotted) => {}
            ',' if before_digit && previous.is_ascii_digit() => {}
            '?' | '&' | '%' | '[' | ']' | '+' | '~' | '{' | '}' | '<' if address => {}
            _ => break,
        }
        previous = character;
        dotted |= character == '.';
    }
    end
}

/// The smallest units of text: words, and single characters of punctuation or unspaced scripts.
pub fn atoms(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let atom = next_atom(text, at)?;
        at = atom.end;
        Some(atom)
    })
}

fn next_atom(text: &str, from: usize) -> Option<Range<usize>> {
    let start = from + text[from..].find(|c: char| !c.is_whitespace() && c != '\u{fe0f}')?;
    Some(start..start + atom_length(&text[start..]))
}

/// Appends an atom to the key under which a phrase is stored.
pub fn extend_key(key: &mut String, atom: &str) {
    if !key.is_empty() {
        key.push(' ');
    }
    if atom.is_ascii() {
        let start = key.len();
        key.push_str(atom);
        key[start..].make_ascii_lowercase();
    } else {
        key.push_str(&atom.replace('’', "'").to_lowercase());
    }
}

pub fn tokenize(grammar: &Grammar, text: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    scan(grammar, text, 0, &mut tokens);
    let mut previous = STOP;
    for token in &mut tokens {
        let opens = STOP | SEP | OPEN | BUT | MARK;
        if token.is(opens) || (token.is(AND) && previous & COMMA != 0) {
            token.classes |= START;
        }
        previous = token.classes;
    }
    tokens
}

fn scan(grammar: &Grammar, text: &str, mut at: usize, tokens: &mut Vec<Token>) {
    while let Some(atom) = next_atom(text, at) {
        if let Some((inner, end)) = enclosed(text, &atom) {
            if &text[atom] == "`" {
                push_code(grammar, text, inner, tokens);
            } else {
                let file = literal::classify(grammar, &text[inner.clone()]) & (PATH | ENV_FILE);
                tokens.push(Token {
                    classes: if file == 0 { QUOTE } else { file },
                    span: inner,
                });
            }
            at = end;
            continue;
        }
        let token = phrase(grammar, text, &atom).unwrap_or_else(|| Token {
            classes: match &text[atom.clone()] {
                "|" => SEP,
                word => match literal::classify(grammar, word) {
                    0 => WORD,
                    classes => classes,
                },
            },
            span: atom,
        });
        at = token.span.end;
        match tokens.last_mut() {
            // Unknown characters that touch are one unknown word.
            Some(last)
                if last.classes | token.classes == WORD && last.span.end == token.span.start =>
            {
                last.span.end = at;
            }
            _ => tokens.push(token),
        }
        // "12 of 12" is "12/12".
        if let [.., done, of, all] = tokens.as_mut_slice()
            && done.is(NUMBER)
            && of.is(OUT_OF)
            && text[done.span.clone()] == text[all.span.clone()]
        {
            done.classes = NUMBER | ALL;
            tokens.truncate(tokens.len() - 2);
        }
    }
}

/// The longest known phrase that starts with this atom.
fn phrase(grammar: &Grammar, text: &str, first: &Range<usize>) -> Option<Token> {
    let (mut key, mut best) = (String::new(), None);
    let mut next = Some(first.clone());
    while let Some(atom) = next {
        extend_key(&mut key, &text[atom.clone()]);
        let Some(&classes) = grammar.phrases.get(&key) else {
            break;
        };
        if classes != 0 {
            let span = first.start..atom.end;
            // "Handler" may name a file, and is otherwise a noun like any other.
            best = Some(Token {
                classes: if classes & PIECE == 0 {
                    classes
                } else {
                    classes | WORD
                },
                span,
            });
        }
        next = next_atom(text, atom.end);
    }
    best
}

/// If this atom opens code or a quotation: its contents, and where the text goes on.
fn enclosed(text: &str, atom: &Range<usize>) -> Option<(Range<usize>, usize)> {
    let rest = &text[atom.end..];
    let closer = match &text[atom.clone()] {
        "`" => '`',
        "\"" => '"',
        "“" => '”',
        "「" => '」',
        "『" => '』',
        "«" => '»',
        "'" | "‘" if !text[..atom.start].ends_with(|c| is_letter(c) || c == '`') => {
            let mut ahead = rest.char_indices().take(MAX_SINGLE_QUOTED);
            let (at, mark) = ahead.find(|&(at, c)| {
                matches!(c, '\'' | '’') && !rest[at + c.len_utf8()..].starts_with(is_letter)
            })?;
            return Some((atom.end..atom.end + at, atom.end + at + mark.len_utf8()));
        }
        _ => return None,
    };
    Some(match rest.find(closer) {
        Some(at) => (atom.end..atom.end + at, atom.end + at + closer.len_utf8()),
        None => (atom.end..text.len(), text.len()),
    })
}

fn push_code(grammar: &Grammar, text: &str, span: Range<usize>, tokens: &mut Vec<Token>) {
    let code = &text[span.clone()];
    let words: Vec<&str> = code.split_whitespace().collect();
    let head = words.first().map_or(0, |word| grammar.classes_of(word));
    if words
        .first()
        .is_some_and(|word| grammar.is(word, Role::Fetch))
    {
        // Any other argument may change the request, and so its answer.
        let mut arguments = words[1..]
            .iter()
            .filter(|word| !grammar.is(word, Role::Flag));
        if let (Some(target), None) = (arguments.next(), arguments.next()) {
            let target = target.trim_matches(['"', '\'']);
            if let (Some(at), Some(_)) = (code.rfind(target), literal::loopback_url(target)) {
                let span = span.start + at..span.start + at + target.len();
                tokens.push(Token { classes: URL, span });
                return;
            }
        }
    }
    let is_result = words
        .first()
        .is_some_and(|word| literal::number(word).is_some())
        || ((code.starts_with("HTTP") || code.starts_with("OK ")) && words.len() > 1);
    if is_result || (head & METHOD != 0 && words.len() == 2) {
        return scan(grammar, &text[..span.end], span.start, tokens);
    }
    let classes = match literal::classify(grammar, code) {
        0 => {
            let whole = grammar.classes_of(&format!("`{code}`"));
            code.split("&&").fold(whole | (head & REMOTE), |all, one| {
                all | command(grammar, one)
            })
        }
        classes => classes,
    };
    let classes = classes | CODE;
    tokens.push(Token { classes, span });
}

/// The classes of a known command, or `PARTIAL` for a test command that its arguments narrow.
fn command(grammar: &Grammar, code: &str) -> Classes {
    let all: Vec<&str> = code.split_whitespace().collect();
    let mut words = all.as_slice();
    while let Some((first, rest)) = words.split_first() {
        for length in (1..=words.len().min(3)).rev() {
            let classes = grammar.classes_of(&words[..length].join(" "));
            if classes & COMMAND == 0 {
                continue;
            }
            let plain = words[length..]
                .iter()
                .all(|word| grammar.is(word, Role::Flag));
            return match (plain, classes & (TEST | SUITE) != 0) {
                (true, true) => SUITE,
                (false, true) => PARTIAL,
                (true, false) => classes & !ORDER,
                (false, false) => 0,
            };
        }
        let is_option =
            words.len() < all.len() && first.starts_with('-') && grammar.is(first, Role::Flag);
        if !is_option && !grammar.is(first, Role::Launcher) {
            break;
        }
        words = rest;
    }
    0
}
