//! Ruby's test-unit.

use super::parser::{KnownLines, Parser};
use super::phrases::counted;
use crate::ecosystem::output::counts::OutcomeCounts;
use crate::ecosystem::output::found_runs::FoundRuns;
use crate::ecosystem::output::lines::OutputLine;
use crate::ecosystem::output::sessions::RunnerSessions;
use crate::ecosystem::output::signs::Sign;
use crate::model::receipt::TestOutcome;
use std::mem::replace;

pub(super) const NAME: &str = "test-unit";

#[derive(Default)]
pub(super) struct TestUnit {
    sessions: RunnerSessions<()>,
    /// The line before was `Loaded suite …`, which `Started` follows.
    follows_suite: bool,
}

impl KnownLines for TestUnit {
    const KNOWN_BY: &'static [Sign] = &[Sign::runner_line(
        " assertion",
        r"\d+ tests, \d+ assertions, \d+ failures, \d+ errors, \d+ pendings",
    )];
}

impl Parser for TestUnit {
    fn read(&mut self, line: &OutputLine, runs_found: &mut FoundRuns) {
        let text = line.text;
        if line.indent > 0 {
            return;
        }

        let follows_suite = replace(&mut self.follows_suite, names_suite(text));
        if follows_suite && text == "Started" {
            self.sessions.open(line.position, None, ());
        } else if let Some(counts) = summary(text) {
            self.sessions.record(NAME, counts, runs_found);
        } else if let Some(name) = failed_name(text)
            && let Some(session) = self.sessions.current()
        {
            session.results.add(name, TestOutcome::Failed);
        }
    }

    fn finish(&mut self, runs_found: &mut FoundRuns) {
        self.sessions.abandon(NAME, runs_found);
    }
}

/// A run that a test ended can leave marks or a rule before the first line of the next.
fn names_suite(text: &str) -> bool {
    text.starts_with(['.', '=', 'L'])
        && text
            .trim_start_matches(['.', '='])
            .starts_with("Loaded suite ")
}

/// The name in `Failure: test_adds(SampleTest)`, which a message may follow.
fn failed_name(text: &str) -> Option<&str> {
    let test = text
        .strip_prefix("Failure: ")
        .or(text.strip_prefix("Error: "))?;
    let end = test.find("):").map_or(test.len(), |at| at + 1);
    let name = &test[..end];
    (name.starts_with("test") && name.ends_with(')')).then_some(name)
}

/// `3 tests, 2 assertions, 1 failures, 0 errors, 0 pendings, 1 omissions, 0 notifications`
fn summary(text: &str) -> Option<OutcomeCounts> {
    let (total, rest) = counted(text.strip_suffix(" notifications")?)?;
    let list = rest.strip_prefix("tests, ")?;

    let mut counts = OutcomeCounts::default();
    for part in list.split(", ").filter_map(counted) {
        match part {
            (count, "failures" | "errors") => counts.failed += count,
            (count, "pendings" | "omissions") => counts.skipped += count,
            _ => {}
        }
    }
    counts.passed = total.saturating_sub(counts.failed + counts.skipped);
    Some(counts)
}
