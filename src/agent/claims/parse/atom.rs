//! Cuts text into atoms: words, and single characters of punctuation or of unspaced scripts.

use super::url::looks_like_url;
use std::ops::Range;

/// The most characters that may come before a path's first letter, as in `../a`.
const MAX_PATH_LEAD: usize = 3;
/// Follows a symbol to ask for its emoji form, and is no atom itself.
const EMOJI_SELECTOR: char = '\u{fe0f}';

/// Where each atom of `text` lies.
pub fn atoms(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let atom = next_atom(text, at)?;
        at = atom.end;
        Some(atom)
    })
}

pub fn next_atom(text: &str, from: usize) -> Option<Range<usize>> {
    let start = from + text[from..].find(|c: char| !c.is_whitespace() && c != EMOJI_SELECTOR)?;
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

pub fn is_letter(character: char) -> bool {
    character == '_' || (character.is_alphanumeric() && !is_unspaced(character))
}

/// Scripts that put no space between a word and its neighbour or its ending.
fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{3005}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}')
}

/// The length of the word, path, number or URL at the start of `text`, else of one character.
fn atom_length(text: &str) -> usize {
    // Plain words get a shortcut, since every phrase of the pattern files passes here at start-up.
    let letters = text.bytes().take_while(u8::is_ascii_alphabetic).count();
    let after_letters = text.as_bytes().get(letters);
    if letters > 0 && matches!(after_letters, None | Some(b' ')) {
        return letters;
    }

    let lead = text
        .bytes()
        .take(MAX_PATH_LEAD)
        .take_while(|byte| b"./~".contains(byte))
        .count();
    if !text[lead..].starts_with(is_letter) || text.starts_with("...") {
        return text.chars().next().map_or(0, char::len_utf8);
    }
    compound_length(text, lead)
}

/// The length of an atom that may have punctuation inside it, and whose first letter is at `lead`.
fn compound_length(text: &str, lead: usize) -> usize {
    let is_url = looks_like_url(text);
    let mut end = lead;
    let mut previous = ' ';
    let mut has_dot = false;
    for (at, character) in text.char_indices().skip(lead) {
        let next = at + character.len_utf8();
        let before_digit = text[next..].starts_with(|c: char| c.is_ascii_digit());
        match character {
            _ if is_letter(character) || character == '/' => end = next,
            // Several marks in a row end the atom. Stopping here also keeps the scan linear.
            _ if at > end + 1 && !is_url => break,
            '.' | '-' | '\'' | '’' | '@' | '#' | '=' => {}
            ':' if is_url || (before_digit && has_dot) => {}
            ',' if before_digit && previous.is_ascii_digit() => {}
            '?' | '&' | '%' | '[' | ']' | '+' | '~' | '{' | '}' | '<' if is_url => {}
            _ => break,
        }
        previous = character;
        has_dot |= character == '.';
    }
    end
}
