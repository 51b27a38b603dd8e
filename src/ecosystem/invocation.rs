//! Splits a check's command into the programs that it starts, and finds the files that they name.
//!
//! This is no shell. It follows quotes, separators, parentheses and `cd`, and it expands nothing
//! but `$PWD`.

use crate::model::receipt::{Definition, contained};
use std::mem::take;
use std::path::Path;

/// How many scripts inside one another are read.
const MAX_NESTING: usize = 3;

/// One program with its arguments.
pub struct Invocation {
    /// Where it runs, from the root.
    pub directory: String,
    pub words: Vec<String>,
}

impl Invocation {
    pub fn all_in(definition: &Definition) -> Vec<Self> {
        in_script(&definition.command_line(), &definition.directory, 0)
    }

    /// Whether one of the words leads to `path`, which is from the root.
    pub fn names(&self, path: &str) -> bool {
        self.named_paths().iter().any(|named| named == path)
    }

    /// What each word would mean as a path, and each value in a word like `--option=value`.
    pub fn named_paths(&self) -> Vec<String> {
        let values = self
            .words
            .iter()
            .filter_map(|word| Some(word.split_once('=')?.1));
        let words = self.words.iter().map(String::as_str).chain(values);
        words
            .filter_map(|word| resolve(&self.directory, word))
            .collect()
    }

    /// The values of an option, in order, written as `-f X`, `-fX`, `--file X` or `--file=X`.
    pub fn option_values(&self, short: &str, long: &str) -> Vec<&str> {
        let mut values = Vec::new();
        let mut words = self.words.iter().map(String::as_str);
        while let Some(word) = words.next() {
            if word == short || word == long {
                values.extend(words.next());
            } else if let Some(rest) = word.strip_prefix(long) {
                values.extend(rest.strip_prefix('='));
            } else {
                values.extend(word.strip_prefix(short));
            }
        }
        values
    }
}

/// The path from the root that `word` means in `directory`, unless it leads out of the repository.
pub fn resolve(directory: &str, word: &str) -> Option<String> {
    let relative = word
        .strip_prefix("$PWD/")
        .or_else(|| word.strip_prefix("${PWD}/"));
    contained(Path::new(directory).join(relative.unwrap_or(word)))
}

fn in_script(script: &str, start: &str, depth: usize) -> Vec<Invocation> {
    let mut invocations = Vec::new();
    let mut directory = start.to_owned();
    // The directories to go back to when the open parentheses close.
    let mut outer = Vec::new();

    for SimpleCommand { text, separator } in simple_commands(script) {
        let words = split_words(&text);
        // A word with a space in it may be a script of its own, as after `sh -c`.
        for word in &words {
            if depth < MAX_NESTING && word.contains(char::is_whitespace) {
                invocations.extend(in_script(word, &directory, depth + 1));
            }
        }

        if let Some(folder) = cd_argument(&words) {
            // A `cd` that cannot be followed most often leads back to where the script began.
            directory = known_folder(&directory, folder).unwrap_or_else(|| start.to_owned());
        } else if !words.is_empty() {
            invocations.push(Invocation {
                directory: directory.clone(),
                words,
            });
        }

        match separator {
            '(' => outer.push(directory.clone()),
            ')' => directory = outer.pop().unwrap_or(directory),
            _ => {}
        }
    }
    invocations
}

/// The last argument, if `words` are a `cd`.
fn cd_argument(words: &[String]) -> Option<&String> {
    const KEYWORDS: &[&str] = &["{", "if", "then", "else", "do"];
    let mut words = words
        .iter()
        .skip_while(|word| KEYWORDS.contains(&word.as_str()));
    if words.next()? != "cd" {
        return None;
    }
    words.last()
}

/// Nothing if only a shell could tell where `word` leads.
fn known_folder(directory: &str, word: &str) -> Option<String> {
    if word == "-" {
        return None;
    }
    resolve(directory, word).filter(|path| !path.contains(['$', '`', '~']))
}

fn split_words(text: &str) -> Vec<String> {
    // An unbalanced quote is no error here: the text may be any argument.
    shell_words::split(text)
        .unwrap_or_else(|_| text.split_whitespace().map(str::to_owned).collect())
}

struct SimpleCommand {
    /// With its quotes, and with a space in place of each `<` and `>`.
    text: String,
    separator: char,
}

fn simple_commands(script: &str) -> Vec<SimpleCommand> {
    let mut commands = Vec::new();
    let mut text = String::new();
    let mut quote = None;

    let mut characters = script.chars().peekable();
    while let Some(character) = characters.next() {
        match (quote, character) {
            (None | Some('"'), '\\') => {
                text.push(character);
                text.extend(characters.next());
            }
            (None, '\'' | '"') => {
                quote = Some(character);
                text.push(character);
            }
            (Some(opening), _) if character == opening => {
                quote = None;
                text.push(character);
            }
            (None, ';' | '&' | '|' | '(' | ')' | '`' | '\n') => {
                commands.push(SimpleCommand {
                    text: take(&mut text),
                    separator: character,
                });
            }
            (None, '<' | '>') => text.push(' '),
            (None, '#') if text.is_empty() || text.ends_with([' ', '\t']) => {
                while characters.next_if(|next| *next != '\n').is_some() {}
            }
            _ => text.push(character),
        }
    }
    commands.push(SimpleCommand {
        text,
        separator: '\n',
    });
    commands
}
