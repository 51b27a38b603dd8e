//! Python's unittest, and Django's runner, which is built on it.

use super::{Parser, counted};
use crate::ecosystem::output::found_runs::FoundRuns;
use crate::ecosystem::output::lines::Line;
use crate::ecosystem::output::marks::Marks;
use crate::ecosystem::output::results::{Counts, Results, number};
use crate::model::receipt::TestOutcome;
use std::mem::take;

const NAME: &str = "unittest";
const RULE_WIDTH: usize = 70;
/// The class of the stand-in for a module that could not be imported.
const IMPORT_FAILURE: &str = "unittest.loader._FailedTest";

#[derive(Default)]
pub(super) struct Unittest {
    marks: Marks,
    previous: Previous,
    /// The test that `-v` has named, and whose result is still to come.
    waiting: Option<String>,
    /// From the headings of the failure sections.
    failures: Results,
    import_errors: u64,
}

#[derive(Clone, Copy, Default)]
enum Previous {
    #[default]
    Other,
    DoubleRule,
    SingleRule,
    Ran(u64),
}

impl Parser for Unittest {
    fn read(&mut self, line: &Line, runs_found: &mut FoundRuns) {
        let text = line.text;
        match take(&mut self.previous) {
            Previous::DoubleRule => {
                if let Some(("FAIL" | "ERROR" | "UNEXPECTED SUCCESS", test)) = text.split_once(": ")
                {
                    return self.read_heading(test, runs_found);
                }
            }
            Previous::SingleRule => {
                if let Some((ran, rest)) = text.strip_prefix("Ran ").and_then(counted)
                    && (rest.starts_with("test in ") || rest.starts_with("tests in "))
                {
                    return self.previous = Previous::Ran(ran);
                }
            }
            Previous::Ran(ran) => {
                if self.close(ran, text, runs_found).is_some() {
                    return;
                }
            }
            Previous::Other => {}
        }
        let is_rule = |rule: u8| text.len() == RULE_WIDTH && text.bytes().all(|byte| byte == rule);
        if is_rule(b'=') {
            self.previous = Previous::DoubleRule;
        } else if is_rule(b'-') {
            self.previous = Previous::SingleRule;
        } else if line.indent == 0 && self.failures.counts.total() == 0 {
            self.read_progress(text, runs_found);
        }
    }

    fn finish(&mut self, runs_found: &mut FoundRuns) {
        // Dots alone could be any program's; `progress` judges those.
        if self
            .marks
            .results
            .named
            .iter()
            .any(|r| r.1 == TestOutcome::Failed)
        {
            self.marks.finish(NAME, runs_found);
        }
    }
}

impl Unittest {
    fn read_heading(&mut self, test: &str, runs_found: &FoundRuns) {
        let Some(name) = test_name(test) else {
            return self.failures.add_unnamed(TestOutcome::Failed);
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
            let word = text.rsplit_once(" ... ").map_or(text, |(_, word)| word);
            let outcome = match word {
                "ok" => TestOutcome::Passed,
                "FAIL" | "ERROR" | "unexpected success" => TestOutcome::Failed,
                "expected failure" => TestOutcome::Skipped,
                _ if word.starts_with("skipped ") => TestOutcome::Skipped,
                _ => return self.marks.begin(runs_found),
            };
            return (self.marks).add(self.waiting.take().as_deref(), outcome, runs_found);
        }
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

    fn close(&mut self, ran: u64, verdict: &str, runs_found: &mut FoundRuns) -> Option<()> {
        let (word, details) = verdict.split_once(" (").unwrap_or((verdict, ")"));
        if !matches!(word, "OK" | "FAILED" | "NO TESTS RAN") {
            return None;
        }
        let mut counts = Counts::default();
        for detail in details.strip_suffix(')')?.split(", ") {
            match detail.split_once('=') {
                Some(("skipped" | "expected failures", n)) => counts.skipped += number(n)?,
                Some((_, n)) => counts.failed += number(n)?,
                None => {}
            }
        }
        // Subtests and class fixtures are counted as skips or failures, but not as run.
        let seen = self.marks.results.counts;
        let fewest = ran.saturating_sub(counts.failed + counts.skipped);
        let is_same_run = (seen.failed, seen.skipped) == (counts.failed, counts.skipped);
        counts.passed = match is_same_run && (fewest..=ran).contains(&seen.passed) {
            true => seen.passed,
            false => fewest,
        };

        let is_confirmed = counts.failed > 0 && self.failures.counts.failed >= counts.failed;
        let (start, mut report) = self.marks.close(NAME, counts, is_confirmed, runs_found);
        if is_confirmed {
            report.failing = take(&mut self.failures).failing;
            report.build_errors = take(&mut self.import_errors).min(report.failed);
            report.failed -= report.build_errors;
            report.outcomes.take_if(|_| report.build_errors > 0);
        }
        runs_found.finished(start, report);
        Some(())
    }
}

/// `test_a (module.Class.test_a)`. Before Python 3.11 the brackets end at the class.
fn test_name(text: &str) -> Option<String> {
    let (method, rest) = text.split_once(" (")?;
    let (place, _) = rest.split_once(')')?;
    if method.contains(' ') || place.contains(' ') || !place.contains('.') {
        return None;
    }
    let class = place.strip_suffix(method).and_then(|p| p.strip_suffix('.'));
    Some(format!("{}.{method}", class.unwrap_or(place)))
}
