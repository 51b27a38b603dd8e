//! Reads the results of tests that a message shows in a code block.

use crate::ecosystem::scripts::regex;
use regex::Regex;
use std::sync::LazyLock;

/// `npm test   # 37 passed`. The count tells it from an instruction.
static COMMAND_AND_COUNT: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"^(?:\$ )?([^\s`#]+(?: [^\s`#]+)*?)(?: +(?:→|->|—|#) +|  +)((?:[✓✅] )?\d[\d,/ ]* (?:tests )?pass(?:ed|ing)\b.*)$",
    )
});

/// The last line of pytest, Cargo, Jest, Vitest, Mocha or Bun.
static RUNNER_SUMMARY: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"^(?:=+ |# |test result: ok\. |Tests:? +)?(\d+ (?:pass(?:ed|ing)?|(?:tests|examples), 0 failures)\b[^=]*)=*$",
    )
});

/// A line that the agent wrote to look like output.
static OWN_SUMMARY: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"^(?:[✓✅] +)?(?:Tests: .*\d|All \d+ tests pass)|^[✓✅] +All tests pass")
});

/// The fields by which an agent in a loop reports to the script that runs it.
static STATUS_BLOCK: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?m)^[A-Z_]+: .*\nTESTS?_STATUS: *PASS(?:ING|ED)?$"));

/// After any other introduction, a block may be an example or someone else's run.
static SAYS_WHAT_I_SAW: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?i)\b(?:ran|re-?ran|verified|validated|results?)\b"));

/// Any of these may change what a result means.
static CONTEXT: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?i)fail|error|\b(?:cd|export|stash|checkout)\b"));

static NO_FAILURE: LazyLock<Regex> = LazyLock::new(|| regex(r"(?i)\b(?:0|no|zero) (?:fail|error)"));

/// All that `unittest` prints of a pass.
static UNITTEST_PASS: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?m)^Ran (\d+) tests in \S+\s+OK\b"));

/// Under such words a block lists what was run, and under others what the reader may run.
static SAYS_IT_RAN: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?i)\b(?:verified|validated|passed)\b"));

/// The most words in a label such as "Final checks:".
const MAX_LABEL_WORDS: usize = 3;

/// The results in `code`, each as a line of prose. `above` is the prose before the block. If that is
/// a sentence, it may say which tests are meant. Then at most a count is read, which the size of the
/// suite decides.
pub fn results_in(code: &str, above: &str) -> Vec<String> {
    let follows_sentence = above.split_whitespace().count() > MAX_LABEL_WORDS;
    let is_introduced_otherwise =
        follows_sentence && above.ends_with(':') && !SAYS_WHAT_I_SAW.is_match(above);
    if STATUS_BLOCK.is_match(code) {
        return vec!["Tests: passing".to_owned()];
    }
    if is_introduced_otherwise || CONTEXT.is_match(&NO_FAILURE.replace_all(code, "")) {
        return Vec::new();
    }
    let lines = code.lines().map(str::trim);
    let as_code = |command: &str| format!("`{}`", command.replace('`', "'"));
    let mut results: Vec<String> = lines
        .clone()
        .filter_map(|line| result_of(line, follows_sentence))
        .collect();
    results.extend(
        UNITTEST_PASS
            .captures_iter(code)
            .map(|found| format!("{} passed", &found[1])),
    );
    if SAYS_IT_RAN.is_match(above) {
        results.extend(lines.map(|line| as_code(line.trim_start_matches("$ "))));
    } else if !results.is_empty() {
        // The command may show that only some of the tests ran.
        results.extend(
            lines
                .filter_map(|line| line.strip_prefix("$ "))
                .map(as_code),
        );
    }
    results
}

fn result_of(line: &str, follows_sentence: bool) -> Option<String> {
    if let Some(summary) = RUNNER_SUMMARY.captures(line) {
        return Some(summary[1].to_owned());
    }
    if follows_sentence || line.starts_with("Test Files") {
        return None;
    }
    if OWN_SUMMARY.is_match(line) {
        return Some(line.to_owned());
    }
    let result = COMMAND_AND_COUNT.captures(line)?;
    Some(format!("`{}`: {}", &result[1], &result[2]))
}
