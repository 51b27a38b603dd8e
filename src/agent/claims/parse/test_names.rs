//! Finds the files, packages and tests that an English sentence says pass.
//!
//! A name counts only as the subject of "pass". Anywhere else it may be what was fixed, or what the
//! tests are about.

use super::claim::NamedTests;
use super::literal;
use regex::Regex;
use std::sync::LazyLock;

/// A code span, or a word with the punctuation of a path or an identifier.
const NAME: &str = r"(?:`[^`]+`|[\w@./-]*\w[_./:]+[\w./:-]*[\w/]|(?-i:Test[A-Z])\w*)";
const CONTAINER: &str = "(?:package|crate|module|workspace|folder|directory|file)s?";

static SUBJECT: LazyLock<Regex> = LazyLock::new(|| {
    // The subject opens the sentence, or follows a report of work: "Fixed `a.py`, and …".
    let start = r"^\W*?(?:now |(?:I )?(?:confirmed|verified) (?:that )?|(?<work>(?:I )?\w+ed .*?)(?:, and|,? so|:| [—–]) (?:now )?)?";
    let opening = r"(?:(?:the|all|both|of|my|existing) )*(?:(?<count>[\d,/]+) )?(?<narrowing>(?:new|added|updated|unit|regression) )*";
    let list =
        format!("(?<names>{NAME}(?:(?:, and |, | and ){NAME})*|[\\w-]+(?<container> {CONTAINER}))");
    let before = r"(?:(?:tests|specs|test cases|cases|suite) (?:in|under|from) (?:the )?|test )?";
    let after = format!("(?: (?:test )?{CONTAINER})?(?:'s)?(?: (?:tests?|specs|(?:test )?suite))?");
    let passes = r"(?::| [-—–→])?(?: (?:is|are|now|all|both|still|also|[\d/]+))* (?:pass|passes|passed|passing|green)\b";
    // What goes on may set a condition, or add tests that have no name.
    let end = r"(?: (?:now|again|too|locally|cleanly|successfully))*(?: \((?<tally>[\d,/]+)(?: tests| passed)?\))?[^\w(]*$";
    Regex::new(&format!(
        "(?i){start}{opening}{before}{list}{after}{passes}{end}"
    ))
    .expect("the pattern is a constant")
});
static OTHER_TESTS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\b(?:test\w*|checks|specs|suites?|pass(?:es|ed|ing)?|rest|others?|else)\b")
        .expect("the pattern is a constant")
});
static ONE_NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(NAME).expect("the pattern is a constant"));

/// The words of a test command that choose no tests.
const COMMAND_WORDS: &[&str] = &[
    "--",
    "--package",
    "--run",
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

/// No names, unless they account for all that the sentence says passes.
pub fn named_tests(sentence: &str) -> NamedTests {
    read_subject(sentence).unwrap_or_default()
}

fn read_subject(sentence: &str) -> Option<NamedTests> {
    let subject = SUBJECT.captures(sentence)?;
    if subject
        .name("work")
        .is_some_and(|work| OTHER_TESTS.is_match(work.as_str()))
    {
        return None;
    }
    let count = match subject.name("count").or(subject.name("tally")) {
        // "2/3" is no number, and says that one fails.
        Some(count) => Some(literal::number(count.as_str())?),
        None => None,
    };

    let list = &subject["names"];
    let mut names = Vec::new();
    if let Some(container) = subject.name("container") {
        names.push(list.trim_end_matches(container.as_str()).to_owned());
    } else {
        for name in ONE_NAME.find_iter(list) {
            names.extend(names_in(name.as_str().trim_matches('`'))?);
        }
    }
    Some(NamedTests {
        names,
        is_narrowed: subject.name("narrowing").is_some(),
        count,
    })
}

/// The name itself, or the arguments of a command. Nothing if an option may choose among them.
fn names_in(code: &str) -> Option<Vec<String>> {
    let words: Vec<&str> = code
        .trim_start_matches("node --test ")
        .split_whitespace()
        .collect();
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
