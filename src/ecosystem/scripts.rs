//! Reads the shell scripts in manifests, and writes the ones that detection proposes.

use super::invocation::{Invocation, calls};
use crate::model::receipt::{Definition, shell_command};
use regex::Regex;
use std::sync::LazyLock;

/// The commands that run tests and print a report that is read.
const RUNNERS: &[&[&str]] = &[
    &["bats"],
    &["bun", "test"],
    &["cargo", "nextest"],
    &["cargo", "test"],
    &["ctest"],
    &["go", "test"],
    &["jest"],
    &["mocha"],
    &["node", "--test"],
    &["phpunit"],
    &["prove"],
    &["pytest"],
    &["rspec"],
    &["unittest"],
    &["vitest"],
];

/// What shows that a script needs tags or another branch.
pub static READS_HISTORY: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?i)\bgit\b[)}]? +(?:-\S+ +(?:[^-\s]\S* +)?)*(?:describe|rev-list)\b|origin/(?:main|master)",
    )
});

pub fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is a constant")
}

/// The programs that `script` starts.
pub fn invocations_in(script: &str) -> Vec<Invocation> {
    // Quoted text is taken apart like a script, which a message is not.
    static MESSAGE: LazyLock<Regex> =
        LazyLock::new(|| regex(r#"\b(echo|printf) +(?:-\w +)?(?:"[^"]*"|'[^']*')"#));
    let definition = Definition {
        command: shell_command(&MESSAGE.replace_all(script, "$1")),
        ..Definition::default()
    };
    Invocation::all_in(&definition)
}

/// The words of each of them.
pub fn commands_in(script: &str) -> Vec<Vec<String>> {
    let invocations = invocations_in(script);
    invocations.into_iter().map(|it| it.words).collect()
}

/// Whether the command starts a test runner whose report is read.
pub fn calls_runner(words: &[String]) -> bool {
    const ONLY_NAME_IT: &[&str] = &[
        "echo", "printf", "command", "which", "type", "install", "clone",
    ];
    let only_names_it = words.iter().any(|it| ONLY_NAME_IT.contains(&it.as_str()));
    !only_names_it && RUNNERS.iter().any(|runner| calls(words, runner))
}

/// A script that runs `command` in every folder, even after a failure, and fails if any did.
pub fn in_each_folder(folders: &[&str], command: &str) -> String {
    format!("failed=0; {}; exit $failed", folder_loop(folders, command))
}

/// A loop that runs `command` in each folder, and sets `failed` if it fails in one.
pub fn folder_loop(folders: &[&str], command: &str) -> String {
    let folders = folders
        .iter()
        .map(|it| if it.is_empty() { "." } else { it });
    format!(
        "for folder in {}; do (cd \"./$folder\" && {command}) || failed=1; done",
        shell_words::join(folders)
    )
}
