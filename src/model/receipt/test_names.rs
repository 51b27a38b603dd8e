//! Which test is which, from one run to the next. The names themselves are private evidence, so a
//! receipt holds short digests of them.

use super::default::is_default;
use super::digest::Digest;
use super::test_outcome::TestOutcome;
use regex::Regex;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

/// How many failed tests, and how many skipped ones, a receipt has the digests of.
const MAX_DIGESTS: usize = 256;
const NAME_DIGITS: usize = 8;
const ALL_NAMES_DIGITS: usize = 16;

/// It is no wildcard, so that a quarantine of such a test covers no other case of it.
const VARIES: &str = "<varies>";

/// The parts of a name that can differ each time that the same test runs.
const VARYING_PARTS: &[&str] = &[
    // Random ids: a UUID, a ULID, and a long row of hex digits.
    r"[[:xdigit:]]{8}(?:[-_][[:xdigit:]]{4}){3}[-_][[:xdigit:]]{12}",
    r"0[0-9A-HJKMNP-TV-Z]{25}",
    r"[0-9a-f]{8,}",
    // Addresses: in memory, of a Java object, and of a server.
    r"0x[[:xdigit:]]{6,}",
    r"@[0-9a-f]{6,8}",
    r"(?:[0-9]{1,3}(?:\.[0-9]{1,3}){3}|localhost|\[::1?\]):[0-9]{4,5}",
    // Times: with a date, as JavaScript and Python print them, and alone.
    r"[0-9]{4}-[0-9]{2}-[0-9]{2}[T _][0-9]{2}[:-][0-9]{2}[0-9:.,-]*(?:Z|[ _]?[+-][0-9:]{4,5})?(?:[ _][A-Z]{3,4})?(?:[ _]m=[+-][0-9.]+)?",
    r"(?:[A-Z][a-z]{2},? )?(?:[A-Z][a-z]{2} [0-9]{2}|[0-9]{2} [A-Z][a-z]{2}) [0-9]{4} [0-9:]{8}(?: GMT[+0-9-]*(?: \([A-Za-z ]+\))?)?",
    r"datetime\([0-9, ]+",
    r"[0-9]{1,2}:[0-9]{2}:[0-9]{2}(?:[.,][0-9]+)?",
    // Temporary files. The folders of an absolute path have become `…` already.
    r"(?-u:\b)\.?tmp\.?[A-Za-z0-9_]{6,10}(?-u:\b)",
    r"…/[A-Za-z0-9_-]+(?:\.[A-Za-z0-9]+)*",
];

/// Seconds since 1970 with a fraction come first, or their digits would be taken for an id.
static VARYING: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = format!(r"1[0-9]{{9}}\.[0-9]+|{}", VARYING_PARTS.join("|"));
    Regex::new(&pattern).expect("the pattern is a constant")
});

/// `name` with `VARIES` in place of each random id, address, time and temporary path.
pub fn steady_name(name: &str) -> Cow<'_, str> {
    let may_vary = name.contains(|c: char| c.is_ascii_digit() || c == '…') || name.contains("tmp");
    if !may_vary {
        return Cow::Borrowed(name);
    }
    VARYING.replace_all(name, |found: &regex::Captures| {
        let part = &found[0];
        if is_data_file(part) || is_plain_number(part) || is_usual_server(part) {
            part.to_owned()
        } else {
            VARIES.to_owned()
        }
    })
}

/// Unlike a long random id, and unlike the seconds or milliseconds since 1970 of any recent time.
fn is_plain_number(part: &str) -> bool {
    let is_time = matches!(part.len(), 10 | 13) && ("17".."22").contains(&part);
    part.len() < 16 && part.bytes().all(|byte| byte.is_ascii_digit()) && !is_time
}

/// Tests that are repeated for each kind of server are told apart by its usual port.
fn is_usual_server(part: &str) -> bool {
    const PORTS: &str =
        "1433 1521 3306 3307 5432 5433 5672 6379 6380 8080 8443 9042 9092 9200 11211 26257 27017";
    part.rsplit_once(':')
        .is_some_and(|(_, port)| PORTS.split(' ').any(|usual| usual == port))
}

/// The name under which a missed coverage threshold is reported, as if it were a test.
pub const COVERAGE_THRESHOLD: &str = "the coverage threshold";

/// Runners report a failed fixture, or a file that did not load, as if it were a test. No run has
/// such a test when all goes well.
pub fn is_fixture(name: &str) -> bool {
    static FIXTURE: LazyLock<Regex> = LazyLock::new(|| {
        let names = [
            r#""(?:before|after) (?:all|each)" hook"#,
            r"\b(?:setup|teardown)_(?:file|suite) failed$",
            r"\b(?:setUp|tearDown)(?:Class|Module)\b",
            r"\b(?:initializationError|classMethod)$",
            r"^the coverage threshold$",
        ];
        Regex::new(&names.join("|").replace(r"\b", r"(?-u:\b)")).expect("the pattern is a constant")
    });
    FIXTURE.is_match(name) || is_script(name)
}

/// Whether a test's name is that of a file of JavaScript or TypeScript.
pub fn is_script(name: &str) -> bool {
    static SCRIPT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:^|: )\S+\.[cm]?[jt]sx?$").expect("the pattern is a constant")
    });
    SCRIPT.is_match(name)
}

/// Tests that are made from data files are named after them, and those names do not vary.
fn is_data_file(part: &str) -> bool {
    part.strip_prefix("…/")
        .is_some_and(|file| file.contains('.') && !VARYING.is_match(file))
}

/// What stands for a test's name in a receipt.
pub fn name_digest(name: &str) -> String {
    Digest::of(steady_name(name).as_bytes()).hex()[..NAME_DIGITS].to_owned()
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct NameDigests {
    /// Of the names of all tests together, whatever became of each test.
    pub all: String,
    /// For each name under which a test failed, how many tests have that name.
    #[serde(skip_serializing_if = "is_default")]
    pub failed: BTreeMap<String, usize>,
    #[serde(skip_serializing_if = "is_default")]
    pub skipped: BTreeSet<String>,
}

impl NameDigests {
    pub fn of(outcomes: &[(String, TestOutcome)]) -> Self {
        let is_test = |(name, outcome): &&(String, TestOutcome)| {
            *outcome != TestOutcome::Failed || !is_fixture(name)
        };
        let mut names: Vec<Cow<str>> = outcomes
            .iter()
            .filter(is_test)
            .map(|(name, _)| steady_name(name))
            .collect();
        names.sort_unstable();

        let mut failed = BTreeMap::new();
        let mut skipped = BTreeSet::new();
        for (name, outcome) in outcomes.iter().filter(is_test) {
            match outcome {
                TestOutcome::Passed => {}
                TestOutcome::Skipped => {
                    skipped.insert(name_digest(name));
                }
                TestOutcome::Failed => {
                    let steady = steady_name(name);
                    let namesakes = names.partition_point(|other| *other <= steady)
                        - names.partition_point(|other| *other < steady);
                    failed.insert(name_digest(name), namesakes);
                }
            }
        }
        Self {
            all: Digest::of(names.join("\n")).hex()[..ALL_NAMES_DIGITS].to_owned(),
            failed: failed.into_iter().take(MAX_DIGESTS).collect(),
            skipped: skipped.into_iter().take(MAX_DIGESTS).collect(),
        }
    }

    pub fn lists_every_failure(&self) -> bool {
        self.failed.len() < MAX_DIGESTS
    }

    pub fn lists_every_skip(&self) -> bool {
        self.skipped.len() < MAX_DIGESTS
    }
}

#[cfg(test)]
mod tests {
    use super::steady_name;

    #[test]
    fn names_that_differ_only_in_what_varies_are_one() {
        for (one, other) in [
            (
                "user[3f2504e0-4f89-41d3-9a0c-0305e82c3301]",
                "user[A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11]",
            ),
            (
                "finds 01ARZ3NDEKTSV4RRFFQ69G5FAV",
                "finds 01BX5ZZKBKACTAV9WEVGEMMVRZ",
            ),
            ("token 9b1deb4d3b7d4bad", "token 00ffabcdefabcdef"),
            (
                "calls <function f at 0x7f3a2c1d9e40>",
                "calls <function f at 0x10c4b7a60>",
            ),
            ("[1] Point@1b6d3586", "[1] Point@4554617"),
            (
                "GET http://127.0.0.1:40123/a",
                "GET http://127.0.0.1:5599/a",
            ),
            (
                "at 2026-01-31T12:00:00.123Z",
                "at 2027-02-01T03:04:05.9+02:00",
            ),
            (
                "TestNow/2026-01-31_12:00:00.5_+0000_UTC_m=+0.0001",
                "TestNow/2026-02-01_01:00:07.25_+0100_CET_m=+0.0093",
            ),
            (
                "on Sat Jan 31 2026 12:00:00 GMT+0000 (Coordinated Universal Time)",
                "on Sun Feb 01 2026 01:00:07 GMT+0100 (Central European Time)",
            ),
            ("since 1769860800123", "since 1769860999001"),
            ("since 1769860800.25", "since 1769860999.123456"),
            ("reads …/tmpab_3cd9z.json", "reads …/tmpqqqqqqqq.json"),
            ("reads …/build-Ab3xYz", "reads …/build-QwErTy"),
        ] {
            assert_eq!(steady_name(one), steady_name(other));
        }
    }

    #[test]
    fn other_differences_tell_tests_apart() {
        for (one, other) in [
            ("adds[1-2]", "adds[1-3]"),
            ("parses …/a.json", "parses …/b.json"),
            ("status 404", "status 500"),
            ("db[127.0.0.1:5432]", "db[127.0.0.1:3306]"),
            ("sums[50000000]", "sums[10000000]"),
            ("sums[1000000000]", "sums[4294967296]"),
            ("leap day 2024-02-29", "leap day 2023-02-29"),
            ("routes 10.0.0.1", "routes 10.0.0.2"),
            (
                "creates 3f2504e0-4f89-41d3-9a0c-0305e82c3301",
                "deletes 3f2504e0-4f89-41d3-9a0c-0305e82c3301",
            ),
            ("test_tmp_folder_is_made", "test_tmp_folder_is_gone"),
            ("test_tmpdir_one", "test_tmpdir_two"),
        ] {
            assert_ne!(steady_name(one), steady_name(other));
        }
    }
}
