//! Finds the files, packages and tests that an English sentence says pass.
//!
//! A name counts only as the subject of "pass". Anywhere else it may be what was fixed, or what the
//! tests are about.

use super::claim::NamedTests;
use regex::Regex;
use std::sync::LazyLock;

/// A code span, or a word with the punctuation of a path or an identifier.
const NAME: &str = r"(?:`[^`]+`|[\w@./-]*\w[_./:]+[\w./:-]*[\w/]|(?-i:Test[A-Z])\w*)";
const CONTAINER: &str = "(?:package|crate|module|workspace|folder|directory|file)s?";

static SUBJECT: LazyLock<Regex> = LazyLock::new(|| {
    let start = r"(?:^\W*?|[,;:(—–] ?|\b(?:and|but|so|that|confirmed|verified|now) )";
    let opening = r"(?:(?:the|all|both|of|my|existing|[\d,/]+) )*(?<narrowing>(?:new|added|updated|unit|regression) )*";
    let list =
        format!("(?<names>{NAME}(?:(?:, and |, | and ){NAME})*|[\\w-]+(?<container> {CONTAINER}))");
    let before = r"(?:(?:tests|specs|test cases|cases|suite) (?:in|under|from) (?:the )?|test )?";
    let after = format!("(?: (?:test )?{CONTAINER})?(?:'s)?(?: (?:tests?|specs|(?:test )?suite))?");
    let passes = r"(?::| [-—–→])?(?: (?:is|are|now|all|both|still|also|[\d/]+))* (?:pass|passes|passed|passing|green)\b";
    Regex::new(&format!(
        "(?i){start}{opening}{before}{list}{after}{passes}"
    ))
    .expect("the pattern is a constant")
});
static ONE_NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(NAME).expect("the pattern is a constant"));

/// The words of a test command that choose no tests.
const COMMAND_WORDS: &[&str] = &[
    "--",
    "--package",
    "--run",
    "--test",
    "--verbose",
    "-count=1",
    "-m",
    "-p",
    "-q",
    "-race",
    "-v",
    "-vv",
    "bun",
    "bundle",
    "cargo",
    "exec",
    "go",
    "jest",
    "mocha",
    "node",
    "npm",
    "npx",
    "pnpm",
    "poetry",
    "pytest",
    "python",
    "python3",
    "rspec",
    "run",
    "test",
    "unittest",
    "uv",
    "vitest",
    "yarn",
];

pub fn named_tests(sentence: &str) -> NamedTests {
    let mut named = NamedTests::default();
    for subject in SUBJECT.captures_iter(sentence) {
        named.is_narrowed |= subject.name("narrowing").is_some();
        let names = &subject["names"];
        if let Some(container) = subject.name("container") {
            named
                .names
                .push(names.trim_end_matches(container.as_str()).to_owned());
            continue;
        }
        for name in ONE_NAME.find_iter(names) {
            let Some(names) = names_in(name.as_str().trim_matches('`')) else {
                return NamedTests::default();
            };
            named.names.extend(names);
        }
    }
    named
}

/// The name itself, or the arguments of a command. Nothing if an option may choose among them.
fn names_in(code: &str) -> Option<Vec<String>> {
    let words: Vec<&str> = code.split_whitespace().collect();
    if let [name] = words[..] {
        return Some(vec![name.to_owned()]);
    }
    // `pytest -m slow` chooses by a marker.
    if !COMMAND_WORDS.contains(words.first()?) || code.contains("pytest -m") {
        return None;
    }
    let arguments: Vec<&str> = words
        .into_iter()
        .filter(|word| !COMMAND_WORDS.contains(word))
        .collect();
    // Cargo takes what follows a package for a filter.
    let is_plain = !arguments.iter().any(|word| word.starts_with('-'))
        && (arguments.len() == 1 || arguments.iter().all(|word| word.contains('/')));
    is_plain.then(|| arguments.into_iter().map(str::to_owned).collect())
}
