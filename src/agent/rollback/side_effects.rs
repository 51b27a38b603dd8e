//! Tells the actions that leave nothing behind but the edits that were measured.

use crate::agent::protocols::tool_only_reads;
use crate::agent::shell_line::{self, READERS};
use crate::model::receipt::{Action, ActionType};

const GIT_READERS: &[&str] = &[
    "blame",
    "cat-file",
    "describe",
    "diff",
    "grep",
    "log",
    "ls-files",
    "ls-tree",
    "rev-parse",
    "shortlog",
    "show",
    "status",
];
/// Options that make a reader write, or start another program.
const WRITING_OPTIONS: &[&str] = &[
    "-delete", "-exec", "-ok", "-fprint", "-fls", "--output", "--pre", "-O",
];

pub fn leaves_nothing_else(action: &Action) -> bool {
    match action.r#type {
        ActionType::ShellExec => only_reads_or_edits(action),
        // The summary is the tool's name, unless the call had a description.
        ActionType::ApiCall => !action.summary.contains(' ') && tool_only_reads(&action.summary),
        _ => false,
    }
}

/// Anything that is not understood counts as an effect.
fn only_reads_or_edits(action: &Action) -> bool {
    let line = &action.target;
    // A long command was cut, and a substitution or a here-document hides what runs.
    if line.ends_with('…')
        || ["`", "$(", "<(", ">(", "<<"]
            .iter()
            .any(|sign| line.contains(sign))
    {
        return false;
    }
    let Some(words) = shell_line::words(line) else {
        return false;
    };

    // After a `cd`, a word no longer says which file is meant.
    let changes_folder = words.iter().any(|word| word == "cd");
    let is_measured = |file: &str| {
        !changes_folder
            && action
                .edits
                .iter()
                .any(|edit| edit.path.as_bytes() == file.as_bytes())
    };
    let mut written = words
        .windows(2)
        .filter(|pair| pair[0] == ">" && pair[1] != ">");
    written.all(|pair| pair[1] == "/dev/null" || is_measured(&pair[1]))
        && words
            .split(|word| shell_line::is_separator(word))
            .all(|words| {
                only_reads(words)
                    || edited_files(words)
                        .is_some_and(|files| files.iter().all(|it| is_measured(it)))
            })
}

/// The files that a plain `sed -i`, `rm`, `touch`, `mv` or `cp` changes.
fn edited_files(words: &[String]) -> Option<&[String]> {
    let (program, arguments) = words.split_first()?;
    match (program.as_str(), arguments) {
        // A script with several commands, or with the flag `w` or `e`, can do more.
        ("sed", [option, script, files @ ..])
            if option == "-i"
                && script.starts_with('s')
                && !script.contains([';', '\n'])
                && script.ends_with(['/', '|', '#', 'g']) =>
        {
            Some(files)
        }
        ("rm", [option, files @ ..]) if option == "-f" => Some(files),
        ("rm" | "touch" | "mv", files) => Some(files),
        ("cp", [_, copy]) => Some(std::slice::from_ref(copy)),
        _ => None,
    }
}

fn only_reads(words: &[String]) -> bool {
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    if words.iter().any(|word| {
        WRITING_OPTIONS
            .iter()
            .any(|option| word.starts_with(option))
    }) {
        return false;
    }
    match words.as_slice() {
        [] => true,
        ["git", subcommand, ..] => GIT_READERS.contains(subcommand),
        // `sed -n 1,40p FILE`
        ["sed", "-n", script, files @ ..] => {
            script
                .chars()
                .all(|c| c.is_ascii_digit() || ",$p".contains(c))
                && !files.iter().any(|file| file.starts_with('-'))
        }
        ["sort", arguments @ ..] => !arguments
            .iter()
            .any(|word| word.starts_with('-') && word.contains('o')),
        [program, ..] => READERS.contains(program),
    }
}
