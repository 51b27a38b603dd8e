//! Splits a check's command into the programs that it starts, and finds the files that they name.
//!
//! This is no shell. It follows quotes, separators, parentheses and `cd`, and it expands nothing
//! but `$PWD`.

use super::{folders, manifest};
use crate::model::receipt::{Definition, contained};
use std::mem::take;
use std::path::Path;

/// How many scripts inside one another are read.
const MAX_NESTING: usize = 3;

/// Programs that start the program that follows them, and their subcommands for that.
const LAUNCHERS: &[&str] = &[
    "{",
    "if",
    "then",
    "else",
    "do",
    "env",
    "exec",
    "time",
    "timeout",
    "nice",
    "xvfb-run",
    "run",
    "npm",
    "npx",
    "pnpm",
    "yarn",
    "bun",
    "bunx",
    "node",
    "cross-env",
    "dotenv",
    "c8",
    "nyc",
    "python",
    "python3",
    "uv",
    "uvx",
    "poetry",
    "pdm",
    "hatch",
    "pipenv",
    "coverage",
    "bundle",
    "php",
    "sh",
    "bash",
];

/// After one of these, only a shell could tell which commands run.
const BRANCHING_WORDS: &[&str] = &[
    "if", "case", "for", "while", "until", "function", "exit", "return", "exec", "test", "[", "[[",
    "command", "which", "type",
];

/// Shell text, or the text of a file that holds some.
pub struct Script {
    /// Where it runs, from the root.
    pub directory: String,
    pub text: String,
    pub kind: ScriptKind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ScriptKind {
    /// It runs whenever the check passes.
    AlwaysRuns,
    MayRun,
    /// The lines of a makefile or a justfile, of which only some run.
    Recipes,
}

/// One program with its arguments.
pub struct Invocation {
    /// Where it runs, from the root.
    pub directory: String,
    pub words: Vec<String>,
    /// No condition or loop comes before it.
    pub always_runs: bool,
    /// All that it prints reaches the check's output.
    pub is_shown: bool,
    /// If it fails, the check may still exit 0, as after `;` or `|`.
    pub can_fail_unseen: bool,
    /// It runs a script of the project, as `npm run mocha` does.
    pub calls_script: bool,
    /// Another program comes after it, which its failure may keep from running or may hide.
    pub is_followed: bool,
}

impl Invocation {
    pub fn all_in(definition: &Definition) -> Vec<Self> {
        Script {
            directory: definition.directory.clone(),
            text: definition.command_line(),
            kind: ScriptKind::AlwaysRuns,
        }
        .invocations(0)
    }

    /// Those of a script that this one starts.
    pub fn inside(&self, script: &Script) -> Vec<Self> {
        self.bounding(script.invocations(0))
    }

    /// What is started by this can be no surer to run, or to be seen, than this is.
    fn bounding(&self, mut started: Vec<Self>) -> Vec<Self> {
        for invocation in &mut started {
            invocation.always_runs &= self.always_runs;
            invocation.is_shown &= self.is_shown;
            invocation.can_fail_unseen |= self.can_fail_unseen;
            invocation.is_followed |= self.is_followed;
        }
        started
    }

    pub fn arguments_of(&self, program: &str) -> Option<&[String]> {
        arguments_of(&self.words, program)
    }

    pub fn starts(&self, program: &str) -> bool {
        self.arguments_of(program).is_some()
    }

    /// The first of `options` that `program` is given, alone or as `--option=value`.
    pub fn option_of(&self, program: &str, options: &[&'static str]) -> Option<&'static str> {
        let arguments = self.arguments_of(program)?;
        let is_given = |option: &&str| {
            arguments
                .iter()
                .any(|word| word.split('=').next() == Some(option))
        };
        options.iter().copied().find(is_given)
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

/// The arguments of `program`, if `words` start it, perhaps through `npx`, `uv run` or the like.
pub fn arguments_of<'w>(words: &'w [String], program: &str) -> Option<&'w [String]> {
    let mut follows_option = false;
    for (index, word) in words.iter().enumerate() {
        let name = folders::file_name(word);
        if is_program(name, program) {
            return Some(&words[index + 1..]);
        }
        let is_option = word.starts_with('-');
        let is_setting = word.contains('=') || word.starts_with(|c: char| c.is_ascii_digit());
        let is_launcher = LAUNCHERS.iter().any(|launcher| is_program(name, launcher));
        if !(is_option || is_setting || is_launcher || follows_option) {
            return None;
        }
        // `python -m pip install pytest` starts pip.
        follows_option = is_option && !word.contains('=') && word != "-m";
    }
    None
}

/// Whether `words` hold the program `wanted[0]`, and later the rest of `wanted`. Unlike
/// `arguments_of`, this sees through wrappers that are not known, and can mistake an argument.
pub fn calls(words: &[String], wanted: &[&str]) -> bool {
    let Some((program, arguments)) = wanted.split_first() else {
        return false;
    };
    let start = words
        .iter()
        .position(|word| is_program(folders::file_name(word), program));
    start.is_some_and(|start| {
        let given = &words[start + 1..];
        arguments
            .iter()
            .all(|it| given.iter().any(|word| word == it))
    })
}

/// `name` may add a version or an extension, as `python3.12`, `nx@21` and `jest.js` do.
fn is_program(name: &str, program: &str) -> bool {
    name.strip_prefix(program).is_some_and(|rest| {
        let is_version = rest.starts_with('.') && rest[1..].parse::<u8>().is_ok();
        rest.is_empty() || is_version || rest.starts_with('@') || rest == ".js"
    })
}

impl Script {
    fn goes_on_after_failure(&self) -> bool {
        let text = self
            .text
            .replace("2>&1", "")
            .replace("&&", "")
            .replace("\\\n", "");
        // Make and just stop at the first line that fails, unless the project tells them not to.
        if self.kind == ScriptKind::Recipes {
            return text.contains("| tee");
        }
        let has_several_lines = manifest::code_lines(&text)
            .filter(|it| !it.trim().is_empty())
            .count()
            > 1;
        let stops_at_failure = text.contains("set -e") || text.contains("sh -e");
        text.contains(['|', '&'])
            || ((has_several_lines || text.contains(';')) && !stops_at_failure)
    }

    /// Which of `commands` is the last to start a program. None is, if a failure can cut a loop short,
    /// or if Make chooses the order.
    fn last_program(&self, commands: &[SimpleCommand]) -> Option<usize> {
        let commands: Vec<Vec<String>> = commands.iter().map(|it| split_words(&it.text)).collect();
        let has = |keyword: &str| {
            commands
                .iter()
                .any(|words| words.first().is_some_and(|first| first == keyword))
        };
        let leaves_loop =
            !self.goes_on_after_failure() || has("break") || self.text.contains("|| exit");
        if self.kind == ScriptKind::Recipes || (has("done") && leaves_loop) {
            return None;
        }
        commands.iter().rposition(|words| starts_program(words))
    }

    fn invocations(&self, depth: usize) -> Vec<Invocation> {
        let mut invocations = Vec::new();
        let mut directory = self.directory.clone();
        // The directories to go back to when the open parentheses close.
        let mut outer = Vec::new();
        let mut always_runs = self.kind == ScriptKind::AlwaysRuns;
        let is_shown = shows_all_output(&self.text);
        let can_fail_unseen = self.goes_on_after_failure();

        let commands = simple_commands(&self.text);
        let last_program = self.last_program(&commands);
        for (position, SimpleCommand { text, separator }) in commands.into_iter().enumerate() {
            let invocation = Invocation {
                directory: directory.clone(),
                words: split_words(&text),
                always_runs,
                is_shown,
                can_fail_unseen,
                calls_script: false,
                is_followed: last_program != Some(position),
            };
            always_runs &= !branches(&invocation.words, separator);
            if depth < MAX_NESTING {
                invocations.extend(invocation.in_arguments(depth + 1));
            }

            if let Some(folder) = cd_argument(&invocation.words) {
                // A `cd` that cannot be followed most often leads back to where the script began.
                directory =
                    known_folder(&directory, folder).unwrap_or_else(|| self.directory.clone());
            } else if !invocation.words.is_empty() {
                invocations.push(invocation);
            }

            match separator {
                '(' => outer.push(directory.clone()),
                ')' => directory = outer.pop().unwrap_or(directory),
                _ => {}
            }
        }
        invocations
    }
}

impl Invocation {
    /// A word with a space in it may be a script of its own. After `sh -c` it surely is.
    fn in_arguments(&self, depth: usize) -> Vec<Self> {
        let mut invocations = Vec::new();
        for (index, word) in self.words.iter().enumerate() {
            if word.contains(char::is_whitespace) {
                let kind = if index > 0 && self.words[index - 1] == "-c" {
                    ScriptKind::AlwaysRuns
                } else {
                    ScriptKind::MayRun
                };
                let script = Script {
                    directory: self.directory.clone(),
                    text: word.clone(),
                    kind,
                };
                invocations.extend(script.invocations(depth));
            }
        }
        self.bounding(invocations)
    }
}

/// False for what only steers the shell or passes output on.
pub fn starts_program(words: &[String]) -> bool {
    const STEERING: &[&str] = &[
        "{", "}", "for", "done", "fi", "exit", "set", "export", "cd", "echo", "printf", "tee",
        "cat", "true", ":",
    ];
    // What is left of `2>&1` is a number.
    let mut words = words
        .iter()
        .filter(|word| !word.contains('=') && word.parse::<u8>().is_err() && *word != "do");
    words
        .next()
        .is_some_and(|first| !STEERING.contains(&first.as_str()))
}

/// Whether the commands after this one may not run.
fn branches(words: &[String], separator: char) -> bool {
    match words.first() {
        // The second half of `||`.
        None => separator == '|',
        // A parenthesis after a word defines a function, or takes a command's output.
        Some(first) => BRANCHING_WORDS.contains(&first.as_str()) || separator == '(',
    }
}

/// False if any output is redirected, captured or filtered.
fn shows_all_output(script: &str) -> bool {
    let script = script.replace("2>&1", "").replace("||", "");
    let mut piped_to = script.split('|').skip(1).map(str::trim_start);
    !script.contains(['>', '`'])
        && !script.contains("<<")
        && piped_to.all(|command| command.starts_with("tee") || command.starts_with("cat"))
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
