//! Decides what the text between two backticks is: a request, a result, a command or a literal.

use super::class::{
    COMMAND, Classes, DURATION, METHOD, NUMBER, ORDER, PARTIAL, REMOTE, SUITE, TEST, WordRole,
};
use super::grammar::Grammar;
use super::literal;
use super::url::loopback_url;
use std::ops::Range;

/// The most words that the name of a known command has.
const MAX_COMMAND_WORDS: usize = 3;

/// Options that select other tests when they have another value.
const HARMLESS_PAIRS: [&str; 4] = [
    " -p no:cacheprovider",
    " --extra dev",
    " --group dev",
    " -p 'test_*.py'",
];

pub enum CodeSpan {
    /// A command that only fetches the URL at these bytes of the code.
    Request(Range<usize>),
    /// Text such as `200 OK` or `GET /health`, which is read word by word.
    Words,
    /// One token, with these classes.
    Single(Classes),
}

pub fn classify(grammar: &Grammar, code: &str) -> CodeSpan {
    let words: Vec<&str> = code.split_whitespace().collect();
    if let Some(url) = fetched_url(grammar, code, &words) {
        return CodeSpan::Request(url);
    }

    let first_classes = words.first().map_or(0, |word| grammar.classes_of(word));
    let is_method_and_route = first_classes & METHOD != 0 && words.len() == 2;
    if is_result(code, &words) || is_method_and_route {
        return CodeSpan::Words;
    }

    // Several words are a command, unless they are all the value of a variable.
    let is_command = words.len() > 1 && (leaves_result_alone(words[0]) || !words[0].contains('='));
    let literal_classes = if is_command {
        0
    } else {
        literal::classify(grammar, code)
    };
    if literal_classes != 0 {
        return CodeSpan::Single(literal_classes);
    }

    let mut classes = grammar.classes_of(&format!("`{code}`")) | (first_classes & REMOTE);
    for command in code.split("&&") {
        classes |= command_classes(grammar, command);
    }
    // After `cd web`, the command runs the tests of that folder.
    if classes & SUITE != 0 && code.starts_with("cd ") {
        classes = classes & !SUITE | PARTIAL;
    }
    CodeSpan::Single(classes)
}

/// Where the URL is in a command such as `curl -s localhost:3000/health`.
fn fetched_url(grammar: &Grammar, code: &str, words: &[&str]) -> Option<Range<usize>> {
    let (program, arguments) = words.split_first()?;
    if !grammar.has_role(program, WordRole::Fetch) {
        return None;
    }

    let mut others = arguments
        .iter()
        .filter(|word| !grammar.has_role(word, WordRole::Flag));
    let target = others.next()?.trim_matches(['"', '\'']);
    // A second argument may change the request, and so its answer.
    if others.next().is_some() || loopback_url(target).is_none() {
        return None;
    }

    let start = code.rfind(target)?;
    Some(start..start + target.len())
}

/// Whether this is something that a program printed, such as `12 passed` or `HTTP/1.1 200`.
fn is_result(code: &str, words: &[&str]) -> bool {
    let starts_with_number = words
        .first()
        .is_some_and(|word| literal::number(word).is_some());
    let starts_with_status = code.starts_with("HTTP") || code.starts_with("OK ");
    starts_with_number || (starts_with_status && words.len() > 1)
}

/// The classes of a known command, which may come after launchers such as `npx` and their flags.
fn command_classes(grammar: &Grammar, command: &str) -> Classes {
    let command = HARMLESS_PAIRS
        .iter()
        .fold(command.to_owned(), |rest, pair| rest.replace(pair, ""));
    let mut words: Vec<&str> = command
        .split_whitespace()
        .skip_while(|word| leaves_result_alone(word))
        // As in `cargo +nightly test`.
        .filter(|word| !word.starts_with('+'))
        .collect();
    // `conda run -n dev` only says where the command is installed.
    if let [_, "run", "-n" | "--name", _, ..] = words[..] {
        words.drain(2..4);
    }
    // `.venv/bin/pytest` is pytest, and `npm.cmd` is npm.
    if let Some(program) = words.first_mut() {
        let name = program.rsplit("bin/").next().unwrap_or(program);
        *program = name.trim_end_matches(".cmd").trim_end_matches(".exe");
    }
    for (index, word) in words.iter().enumerate() {
        if let Some(classes) = known_command(grammar, &words[index..]) {
            return classes;
        }

        if is_test_task(grammar, &words, index) {
            return SUITE;
        }

        let is_launcher_flag =
            index > 0 && word.starts_with('-') && is_harmless_argument(grammar, word);
        if !is_launcher_flag && !grammar.has_role(word, WordRole::Launcher) {
            break;
        }
    }
    0
}

/// Whether the word at `index` names, with the launcher before it, a script that runs all tests.
fn is_test_task(grammar: &Grammar, words: &[&str], index: usize) -> bool {
    let Some(launcher) = index.checked_sub(1).map(|before| words[before]) else {
        return false;
    };
    let is_task = |name: &str| grammar.has_role(name, WordRole::TestTask);
    (is_task(words[index]) || is_task(&format!("{launcher} {}", words[index])))
        && words[index + 1..]
            .iter()
            .all(|word| is_harmless_argument(grammar, word))
}

/// A listed option, or a number such as that of workers or of seconds. An option that is listed with
/// `=` at its end may have any value.
fn is_harmless_argument(grammar: &Grammar, word: &str) -> bool {
    let up_to_value = word.split_inclusive('=').next().unwrap_or(word);
    grammar.has_role(word, WordRole::Flag)
        || grammar.has_role(up_to_value, WordRole::Flag)
        || literal::classify(grammar, word) & (NUMBER | DURATION) != 0
}

/// `env`, or a variable such as `GOCACHE=/tmp/x` or `CI=true`, which agents put before a command so that it
/// runs in a sandbox or without a terminal. Any other variable may be what makes the command pass.
fn leaves_result_alone(word: &str) -> bool {
    let is_place = |name: &str| {
        name.contains("CACHE")
            || ["TMPDIR", "PATH", "PYTHONPATH"].contains(&name)
            || name.ends_with("TARGET_DIR")
    };
    let is_harmless = |name: &str| {
        is_place(name)
            || name == "CI"
            || name == "PYTHONDONTWRITEBYTECODE"
            || name.ends_with("_COLOR")
    };
    word == "env"
        || word
            .split_once('=')
            .is_some_and(|(name, _)| is_harmless(name))
}

/// The classes of the command that `words` start with. A test command that its arguments narrow
/// is `PARTIAL`, and any other command with such arguments has no class.
fn known_command(grammar: &Grammar, words: &[&str]) -> Option<Classes> {
    for length in (1..=words.len().min(MAX_COMMAND_WORDS)).rev() {
        let (name, arguments) = words.split_at(length);
        let classes = grammar.classes_of(&name.join(" "));
        if classes & COMMAND == 0 {
            continue;
        }

        let only_flags = arguments
            .iter()
            .all(|word| is_harmless_argument(grammar, word));
        if classes & (TEST | SUITE) != 0 {
            return Some(if only_flags { SUITE } else { PARTIAL });
        }
        return Some(if only_flags { classes & !ORDER } else { 0 });
    }
    None
}
