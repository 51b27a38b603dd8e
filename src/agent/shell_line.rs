//! Takes an agent's command line apart, as far as that can be done without a shell.

use crate::ecosystem::scripts;
use regex::Regex;
use std::sync::LazyLock;

/// Programs that write only to standard output, unless an option says otherwise.
pub const READERS: &[&str] = &[
    "[", "basename", "cat", "cd", "cmp", "cut", "diff", "dirname", "du", "echo", "egrep", "false",
    "file", "find", "grep", "head", "jq", "ls", "nl", "printf", "pwd", "readlink", "realpath",
    "rg", "sleep", "sort", "stat", "tail", "test", "tr", "true", "type", "wc", "which",
];

const SEPARATORS: &[&str] = &[";", "&", "|", "(", ")"];

/// The words of `line`, with each separator and each `>` as a word of its own. Those inside quotes get
/// spaces around them too. Here-documents are left out. Nothing if a quote is left open.
pub fn words(line: &str) -> Option<Vec<String>> {
    let mut spaced = without_documents(line)
        .replace("\\\n", " ")
        .replace("2>&1", " ")
        .replace('\n', " \n;");
    for operator in SEPARATORS.iter().chain(&[">"]) {
        spaced = spaced.replace(operator, &format!(" {operator} "));
    }
    shell_words::split(&spaced).ok()
}

fn without_documents(text: &str) -> String {
    static OPENING: LazyLock<Regex> =
        LazyLock::new(|| scripts::regex(r#"(?:^|[^<])<<-? *['"\\]?([A-Za-z_]\w*)"#));
    let mut kept = Vec::new();
    let mut lines = text.lines();
    while let Some(line) = lines.next() {
        kept.push(line);
        for opening in OPENING.captures_iter(line) {
            lines.find(|line| line.trim() == &opening[1]);
        }
    }
    kept.join("\n")
}

pub fn is_separator(word: &str) -> bool {
    SEPARATORS.contains(&word)
}
