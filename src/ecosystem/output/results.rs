//! Counts, and bounded lists of named results.

use super::TestReport;
use crate::model::receipt::TestOutcome;
use regex::Regex;
use std::sync::LazyLock;

/// Past this, tests are still counted but no longer named.
pub(super) const MAX_NAMES_BYTES: usize = 24 * 1024 * 1024;
pub(super) const MAX_FAILING: usize = 1000;
const MAX_NAME_BYTES: usize = 1024;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Counts {
    pub passed: u64,
    pub failed: u64,
    pub skipped: u64,
}

impl Counts {
    pub fn new(passed: u64, failed: u64, skipped: u64) -> Self {
        Self {
            passed,
            failed,
            skipped,
        }
    }

    pub fn total(self) -> u64 {
        self.passed + self.failed + self.skipped
    }

    pub fn of(&mut self, outcome: TestOutcome) -> &mut u64 {
        match outcome {
            TestOutcome::Passed => &mut self.passed,
            TestOutcome::Failed => &mut self.failed,
            TestOutcome::Skipped => &mut self.skipped,
        }
    }
}

/// A count as a runner prints it. It fits 32 bits, so that sums cannot overflow.
pub(super) fn number(text: &str) -> Option<u64> {
    text.parse::<u32>().ok().map(u64::from)
}

/// What a name costs against `MAX_NAMES_BYTES`.
pub(super) fn weight(name: &str) -> usize {
    name.len() + 48
}

/// The results of single tests, in the order seen.
#[derive(Clone, Default)]
pub(super) struct Results {
    pub counts: Counts,
    /// Shorter than `counts` says if some had no name or no room.
    pub named: Vec<(String, TestOutcome)>,
    pub failing: Vec<String>,
    bytes: usize,
}

impl Results {
    pub fn add(&mut self, name: &str, outcome: TestOutcome) {
        self.add_unnamed(outcome);
        if outcome == TestOutcome::Failed {
            self.name_failure(name);
        }
        if self.bytes < MAX_NAMES_BYTES {
            let name = portable(name);
            self.bytes += weight(&name);
            self.named.push((name, outcome));
        }
    }

    pub fn add_unnamed(&mut self, outcome: TestOutcome) {
        *self.counts.of(outcome) += 1;
    }

    pub fn name_failure(&mut self, name: &str) {
        if self.failing.len() < MAX_FAILING {
            self.failing.push(portable(name));
        }
    }

    /// Forgets the named results from this index on.
    pub fn truncate(&mut self, length: usize) {
        for (name, outcome) in self.named.drain(length.min(self.named.len())..) {
            *self.counts.of(outcome) -= 1;
            self.bytes -= weight(&name);
            if outcome == TestOutcome::Failed
                && let Some(index) = self.failing.iter().rposition(|failed| *failed == name)
            {
                self.failing.remove(index);
            }
        }
    }

    pub fn is_fully_named(&self) -> bool {
        self.named.len() as u64 == self.counts.total()
    }

    /// The report for a summary. The summary decides; names are kept where they agree with it.
    pub fn report(self, runner: &'static str, counts: Counts) -> TestReport {
        let agrees = self.counts == counts && self.is_fully_named();
        let mut failing = self.failing;
        if counts.failed == 0 {
            failing.clear();
        }
        TestReport {
            runners: vec![runner],
            passed: counts.passed,
            failed: counts.failed,
            skipped: counts.skipped,
            outcomes: match counts.total() {
                0 => Some(Vec::new()),
                _ => agrees.then_some(self.named),
            },
            failing,
            ..TestReport::default()
        }
    }

    /// The report for a run with no summary, where only failures count.
    pub fn failures_only(self, runner: &'static str) -> TestReport {
        let counts = Counts::new(0, self.counts.failed, 0);
        TestReport {
            outcomes: None,
            ..self.report(runner, counts)
        }
    }
}

impl<'n> FromIterator<&'n (String, TestOutcome)> for Results {
    fn from_iter<I: IntoIterator<Item = &'n (String, TestOutcome)>>(named: I) -> Self {
        let mut results = Self::default();
        for (name, outcome) in named {
            results.add(name, *outcome);
        }
        results
    }
}

/// The name as any checkout would give it. Tests made from data files are often named after
/// their absolute paths, of which only the last part is kept.
pub(super) fn portable(name: &str) -> String {
    static FOLDERS: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let part = r#"[^/ \t\]\)'",]+"#;
        let start = r#"(^|[ \[\(='",]|-)"#;
        let local = format!("/(?:home|Users|root|tmp|private|var/(?:folders|tmp))(?:/{part})*");
        let file = format!(r"(?:/{part}){{2,}}/({part}\.[a-z]+)");
        Regex::new(&format!("{start}(?:{file}|{local}/({part}))")).ok()
    });
    let mut name = match name.contains('/').then(|| FOLDERS.as_ref()).flatten() {
        Some(folders) => folders.replace_all(name, "${1}…/${2}${3}").into_owned(),
        None => name.to_owned(),
    };
    if name.len() > MAX_NAME_BYTES {
        name.truncate(name.floor_char_boundary(MAX_NAME_BYTES));
        name.shrink_to_fit();
    }
    name
}

/// JavaScript runners report a file with no tests, or one that does not load, as a test by this name.
pub(super) fn is_test_file(name: &str) -> bool {
    let is_script = matches!(
        name.rsplit_once('.'),
        Some((
            _,
            "js" | "cjs" | "mjs" | "ts" | "cts" | "mts" | "jsx" | "tsx"
        ))
    );
    is_script && (name.starts_with('/') || !name.contains(' '))
}
