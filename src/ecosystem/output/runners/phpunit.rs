//! PHPUnit. Only its JUnit file names the tests that pass.

use super::parser::{KnownLines, Parser};
use super::phrases::{after_list_number, counted, labelled};
use crate::ecosystem::output::counts::OutcomeCounts;
use crate::ecosystem::output::found_runs::FoundRuns;
use crate::ecosystem::output::lines::OutputLine;
use crate::ecosystem::output::sessions::RunnerSessions;
use crate::ecosystem::output::signs::Sign;
use crate::model::receipt::TestOutcome;

pub(super) const NAME: &str = "phpunit";

#[derive(Default)]
pub(super) struct Phpunit {
    sessions: RunnerSessions<PhpunitState>,
}

#[derive(Clone, Default)]
struct PhpunitState {
    /// Some line has followed the header. `--version` prints the header alone.
    has_output: bool,
    is_listing_failures: bool,
}

impl KnownLines for Phpunit {
    const KNOWN_BY: &'static [Sign] = &[Sign::runner_line(
        "by Sebastian Bergmann",
        r"PHPUnit \d\S* by Sebastian Bergmann",
    )];
}

impl Parser for Phpunit {
    fn read(&mut self, line: &OutputLine, runs_found: &mut FoundRuns) {
        let text = line.text;
        if line.indent > 0 {
            return;
        }

        if is_header(text) {
            let follows_marks = !text.starts_with("PHPUnit ");
            self.sessions
                .cancel_if(|state| !state.has_output && !follows_marks);
            self.sessions
                .open(line.position, None, PhpunitState::default());
        } else if let Some(counts) = summary(text) {
            self.sessions.record(NAME, counts, runs_found);
        } else if text.starts_with("Available test") && text.ends_with(':') {
            self.sessions.cancel_if(|_| true);
        } else if let Some(session) = self.sessions.current() {
            session.state.has_output = true;
            if let Some(kind) = list_heading(text) {
                session.state.is_listing_failures =
                    kind.starts_with("failure") || kind.starts_with("error");
            } else if let Some(name) = after_list_number(text) {
                if session.state.is_listing_failures {
                    session.results.name_failure(name);
                }
            } else {
                session.results.add_marks(marks_in(text), outcome_of_mark);
            }
        }
    }

    fn finish(&mut self, runs_found: &mut FoundRuns) {
        self.sessions.abandon(NAME, runs_found);
    }
}

/// A run that a test ended leaves its marks before the header of the next.
fn is_header(text: &str) -> bool {
    let text = text.trim_start_matches(['.', 'F', 'E', 'S', 'I', 'R', 'W', 'N', 'D']);
    text.starts_with("PHPUnit ") && text.contains(" by Sebastian Bergmann")
}

/// The kind in `There were 2 failures:`.
fn list_heading(text: &str) -> Option<&str> {
    let rest = text
        .strip_prefix("There was ")
        .or(text.strip_prefix("There were "))?;
    Some(counted(rest)?.1)
}

/// The marks in `..F.    4 / 4 (100%)`.
fn marks_in(text: &str) -> &str {
    match text.split_once(' ') {
        Some((marks, _)) if text.ends_with("%)") => marks,
        _ => text,
    }
}

/// A risky test, and one with a warning, a notice or a deprecation, has passed.
fn outcome_of_mark(mark: u8) -> Option<TestOutcome> {
    match mark {
        b'.' | b'R' | b'W' | b'N' | b'D' => Some(TestOutcome::Passed),
        b'F' | b'E' => Some(TestOutcome::Failed),
        b'S' | b'I' => Some(TestOutcome::Skipped),
        _ => None,
    }
}

/// `OK (3 tests, 3 assertions)`, or `Tests: 4, Assertions: 3, Failures: 1, Skipped: 1.`
fn summary(text: &str) -> Option<OutcomeCounts> {
    if let Some(list) = text.strip_prefix("OK (") {
        let (passed, rest) = counted(list)?;
        let is_phpunit = rest.starts_with("test") && rest.contains(" assertion");
        return is_phpunit.then_some(OutcomeCounts::new(passed, 0, 0));
    }
    if text == "No tests executed!" {
        return Some(OutcomeCounts::default());
    }
    if !text.starts_with("Tests: ") || !text.contains(", Assertions: ") {
        return None;
    }

    let mut counts = OutcomeCounts::default();
    let mut total = 0;
    for part in text.strip_suffix('.')?.split(", ") {
        match labelled(part)? {
            ("Tests", count) => total = count,
            ("Failures" | "Errors" | "PHPUnit Errors", count) => counts.failed += count,
            ("Skipped" | "Incomplete", count) => counts.skipped += count,
            _ => {}
        }
    }
    counts.passed = total.saturating_sub(counts.failed + counts.skipped);
    Some(counts)
}
