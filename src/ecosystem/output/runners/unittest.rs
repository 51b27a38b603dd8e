//! Python's unittest, and Django's runner, which is built on it.

use super::parser::{KnownLines, Parser};
use super::phrases::counted;
use crate::ecosystem::output::counts::{OutcomeCounts, number};
use crate::ecosystem::output::found_runs::FoundRuns;
use crate::ecosystem::output::lines::{LineEnd, OutputLine};
use crate::ecosystem::output::marks::{Confirmation, Marks};
use crate::ecosystem::output::results::Results;
use crate::ecosystem::output::signs::Sign;
use crate::model::receipt::TestOutcome;
use std::mem::take;

pub(super) const NAME: &str = "unittest";
/// The length of the lines of `=` and `-` between sections.
const RULE_WIDTH: usize = 70;
/// The class of the stand-in for a module that could not be imported.
const IMPORT_FAILURE: &str = "unittest.loader._FailedTest";

#[derive(Default)]
pub(super) struct Unittest {
    marks: Marks,
    previous: PreviousLine,
    /// The test that `-v` has named, and whose result is still to come.
    waiting: Option<String>,
    /// From the headings of the failure sections.
    failures: Results,
    import_errors: u64,
    /// The line of a test that was running when the output ended.
    loose_mark: Option<u64>,
}

#[derive(Clone, Copy, Default)]
enum PreviousLine {
    #[default]
    Other,
    /// A line of `=`, which the heading of a failure section follows.
    DoubleRule,
    /// A line of `-`, which may be followed by `Ran 3 tests in 0.1s`.
    SingleRule,
    /// That line with its count, which the verdict follows.
    Ran(u64),
}

impl KnownLines for Unittest {
    const KNOWN_BY: &'static [Sign] = &[
        Sign::runner_line("Ran ", r"Ran \d+ tests? in \d+\.\d+s$"),
        Sign::runner_line(" ... ", r"\btest\w* \(\w+\.[\w.]+\) \.\.\. "),
    ];
}

impl Parser for Unittest {
    fn read(&mut self, line: &OutputLine, runs_found: &mut FoundRuns) {
        let text = line.text;
        let previous = take(&mut self.previous);
        if let PreviousLine::DoubleRule = previous
            && let Some(("FAIL" | "ERROR" | "UNEXPECTED SUCCESS", test)) = text.split_once(": ")
        {
            self.read_heading(test, runs_found);
        } else if let PreviousLine::SingleRule = previous
            && let Some(ran) = tests_run(text)
        {
            self.previous = PreviousLine::Ran(ran);
        } else if let PreviousLine::Ran(ran) = previous
            && let Some(counts) = verdict_counts(text)
        {
            self.close(ran, counts, runs_found);
        } else if is_rule(text, b'=') {
            self.previous = PreviousLine::DoubleRule;
        } else if is_rule(text, b'-') {
            self.previous = PreviousLine::SingleRule;
        } else if line.indent == 0 && self.failures.counts.total() == 0 {
            self.read_progress(text, runs_found);
            let is_progress = self.waiting.is_some() || text.bytes().all(|b| b".sx".contains(&b));
            if is_progress && line.end == LineEnd::Cut {
                self.loose_mark = Some(line.position);
            }
        }
    }

    fn finish(&mut self, runs_found: &mut FoundRuns) {
        // Only a named failure counts here. Bare marks could be any program's, and are left to the
        // parser in `progress`.
        let named = &self.marks.results.named;
        if named
            .iter()
            .any(|(_, outcome)| *outcome == TestOutcome::Failed)
        {
            self.marks.finish(NAME, runs_found);
        }
        if let Some(position) = self.loose_mark {
            runs_found.loose_marks(position, NAME);
        }
    }
}

impl Unittest {
    fn read_heading(&mut self, test: &str, runs_found: &FoundRuns) {
        let Some(name) = test_name(test) else {
            self.failures.add_unnamed(TestOutcome::Failed);
            return;
        };

        self.marks.begin(runs_found);
        if name.starts_with(IMPORT_FAILURE) {
            self.import_errors += 1;
            self.failures.add_unnamed(TestOutcome::Failed);
        } else {
            self.failures.add(&name, TestOutcome::Failed);
        }
    }

    fn read_progress(&mut self, text: &str, runs_found: &FoundRuns) {
        if text.starts_with("test")
            && let Some(name) = test_name(text)
        {
            self.waiting = Some(name);
        }
        if self.waiting.is_some() {
            self.read_verbose_result(text, runs_found);
        } else {
            self.read_marks(text, runs_found);
        }
    }

    /// The result of the waiting test, after its name or on a later line.
    fn read_verbose_result(&mut self, text: &str, runs_found: &FoundRuns) {
        let word = text.rsplit_once(" ... ").map_or(text, |(_, word)| word);
        let outcome = match word {
            "ok" => TestOutcome::Passed,
            "FAIL" | "ERROR" | "unexpected success" => TestOutcome::Failed,
            "expected failure" => TestOutcome::Skipped,
            _ if word.starts_with("skipped ") => TestOutcome::Skipped,
            _ => {
                self.marks.begin(runs_found);
                return;
            }
        };
        let name = self.waiting.take();
        self.marks.add(name.as_deref(), outcome, runs_found);
    }

    fn read_marks(&mut self, text: &str, runs_found: &FoundRuns) {
        // What a test prints follows the marks of the tests before it, on the same line.
        let rest = text.trim_start_matches(['.', 's', 'x', 'F', 'E', 'u']);
        let marks = match rest {
            "" => text,
            _ if rest.starts_with(['/', ' ']) => return,
            _ => text[..text.len() - rest.len()].trim_end_matches(|c| c != '.'),
        };
        for mark in marks.bytes() {
            let outcome = match mark {
                b'.' => TestOutcome::Passed,
                b's' | b'x' => TestOutcome::Skipped,
                _ => TestOutcome::Failed,
            };
            self.marks.add(None, outcome, runs_found);
        }
    }

    /// `counts` has the failures and the skips of the verdict, which does not count the passes.
    fn close(&mut self, ran: u64, mut counts: OutcomeCounts, runs_found: &mut FoundRuns) {
        counts.passed = self.count_passes(ran, counts);

        let sections_agree = counts.failed > 0 && self.failures.counts.failed >= counts.failed;
        let confirmation = if sections_agree {
            Confirmation::Confirmed
        } else {
            Confirmation::Unconfirmed
        };
        let (start, mut report) = self.marks.close(NAME, counts, confirmation, runs_found);

        if sections_agree {
            report.failing = take(&mut self.failures).failing;
            report.build_errors = take(&mut self.import_errors).min(report.failed);
            report.failed -= report.build_errors;
            if report.build_errors > 0 {
                report.outcomes = None;
            }
        }
        runs_found.finished(start, report);
    }

    /// Subtests and class fixtures are counted as skips or failures, but not as run. So subtracting
    /// gives only the fewest that passed, and the marks are better where they fit the verdict.
    fn count_passes(&self, ran: u64, verdict: OutcomeCounts) -> u64 {
        let fewest = ran.saturating_sub(verdict.failed + verdict.skipped);
        let seen = self.marks.results.counts;
        let is_same_run = seen.failed == verdict.failed && seen.skipped == verdict.skipped;
        if is_same_run && (fewest..=ran).contains(&seen.passed) {
            seen.passed
        } else {
            fewest
        }
    }
}

fn is_rule(text: &str, mark: u8) -> bool {
    text.len() == RULE_WIDTH && text.bytes().all(|byte| byte == mark)
}

/// `Ran 3 tests in 0.001s`
fn tests_run(text: &str) -> Option<u64> {
    let (ran, rest) = counted(text.strip_prefix("Ran ")?)?;
    if !rest.starts_with("test in ") && !rest.starts_with("tests in ") {
        return None;
    }
    Some(ran)
}

/// The failures and the skips in `OK` or `FAILED (failures=1, skipped=2)`.
fn verdict_counts(verdict: &str) -> Option<OutcomeCounts> {
    let (word, details) = match verdict.split_once(" (") {
        Some((word, rest)) => (word, rest.strip_suffix(')')?),
        None => (verdict, ""),
    };
    if !matches!(word, "OK" | "FAILED" | "NO TESTS RAN") {
        return None;
    }

    let mut counts = OutcomeCounts::default();
    for detail in details.split(", ") {
        match detail.split_once('=') {
            Some(("skipped" | "expected failures", count)) => counts.skipped += number(count)?,
            Some((_, count)) => counts.failed += number(count)?,
            None => {}
        }
    }
    Some(counts)
}

/// `test_a (module.Class.test_a)`. Before Python 3.11 the brackets end at the class.
fn test_name(text: &str) -> Option<String> {
    let (method, rest) = text.split_once(" (")?;
    let (place, _) = rest.split_once(')')?;
    if method.contains(' ') || place.contains(' ') || !place.contains('.') {
        return None;
    }
    let class = place
        .strip_suffix(method)
        .and_then(|rest| rest.strip_suffix('.'));
    Some(format!("{}.{method}", class.unwrap_or(place)))
}
