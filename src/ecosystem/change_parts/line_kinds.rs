//! What one trimmed line of a source looks like, in any of the usual languages.

use crate::ecosystem::{scripts, sources};
use regex::Regex;
use std::sync::LazyLock;

/// Whether a line of a source file defines a test, or is part of one in a comment.
pub fn is_line_of_test(line: &str) -> bool {
    static IN_COMMENT: LazyLock<Regex> =
        LazyLock::new(|| scripts::regex(r"^\s*(?:>>> |//[/!].*\bassert\w*!|//[/!] *```)"));
    sources::TEST_DEFINITION.is_match(line.as_bytes()) || IN_COMMENT.is_match(line)
}

pub fn is_assertion(line: &str) -> bool {
    static ASSERTION: LazyLock<Regex> =
        LazyLock::new(|| scripts::regex(r"^(?:self\.|await )?(?:assert|expect\b|require\.)"));
    ASSERTION.is_match(line)
}

/// Whether a line of a test, or of its table, may keep one of its cases from running without a word from the runner.
pub fn may_leave_out_case(line: &str) -> bool {
    static SIGN: LazyLock<Regex> =
        LazyLock::new(|| scripts::regex(r"\bmarks *=|\btesting\.Short\b|\bcontinue\b|^next\b"));
    SIGN.is_match(line)
}

/// An empty line counts too. A directive such as `#include` or `//go:build` has no space there.
pub fn is_comment(line: &str) -> bool {
    ["", "#", "//"].contains(&line) || ["# ", "// ", "/// "].iter().any(|it| line.starts_with(it))
}

/// Whether a line of a settings file may say which tests run.
pub fn may_choose_tests(line: &str) -> bool {
    static CHOICE: LazyLock<Regex> = LazyLock::new(|| {
        scripts::regex(
            r"(?i)\btests?\b|test_|_test|test(?:path|match|regex)|\bspec\b|ignore|skip|exclude|deselect|addopts|grep| -k ",
        )
    });
    CHOICE.is_match(line)
}

/// Whether a line of a test uses randomness, the clock or threads, or calls the test flaky.
pub fn may_depend_on_chance(line: &str) -> bool {
    static CHANCE: LazyLock<Regex> = LazyLock::new(|| {
        scripts::regex(
            r"(?i)sleep|\bsetTimeout|elapsed|\b(?:utc)?now\b[.(]|\b(?:time|date)\.(?:now|today|current)\b|\btoday\(|new Date\(\)|uuid4|\btime\.(?:time|since|after)\(|perf_counter|monotonic|currentTimeMillis|nanoTime|thread|concurrent|\bgo func|(?:\b|_)race\b|flak[ey]|flakiness",
        )
    });
    uses_randomness(line) || CHANCE.is_match(line)
}

pub fn uses_randomness(code: &str) -> bool {
    static RANDOM: LazyLock<Regex> =
        LazyLock::new(|| scripts::regex(r"(?i)random|\brand\b|\brng\b|shuffle|\bfaker\b"));
    RANDOM.is_match(code)
}
