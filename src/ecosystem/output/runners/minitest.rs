//! minitest, also under Rails and with minitest-reporters.

use super::parser::{KnownLines, Parser};
use super::phrases::{after_list_number, counted};
use crate::ecosystem::output::counts::OutcomeCounts;
use crate::ecosystem::output::found_runs::FoundRuns;
use crate::ecosystem::output::lines::OutputLine;
use crate::ecosystem::output::report::TestReport;
use crate::ecosystem::output::sessions::RunnerSessions;
use crate::ecosystem::output::signs::Sign;
use crate::model::receipt::TestOutcome;
use std::mem::take;

pub(super) const NAME: &str = "minitest";

#[derive(Default)]
pub(super) struct Minitest {
    sessions: RunnerSessions<MinitestState>,
    /// An interrupted run still gives a summary, of the tests that it got to.
    was_interrupted: bool,
}

#[derive(Clone, Default)]
struct MinitestState {
    /// The line before was `1) Failure:`, which the test's name follows.
    follows_heading: bool,
    /// minitest-reporters prints a header of its own, after minitest's or in its place.
    has_output: bool,
}

impl KnownLines for Minitest {
    const KNOWN_BY: &'static [Sign] = &[
        Sign::runner_line("# Running:", r"# Running:$"),
        Sign::runner_line(" assertion", r"\d+ runs, \d+ assertions, \d"),
    ];
}

impl Parser for Minitest {
    fn read(&mut self, line: &OutputLine, runs_found: &mut FoundRuns) {
        let text = line.text;
        if line.indent == 0 && is_header(text) {
            self.sessions.cancel_if(|state| !state.has_output);
            self.sessions
                .open(line.position, None, MinitestState::default());
        } else if line.indent == 0
            && let Some(counts) = summary(text)
        {
            self.sessions.record(NAME, counts, runs_found);
        } else if is_interruption(text) {
            self.was_interrupted = true;
        } else if let Some(session) = self.sessions.current() {
            session.state.has_output = true;
            if take(&mut session.state.follows_heading) {
                session.results.name_failure(failed_name(text));
            } else if is_failure_heading(text) {
                session.state.follows_heading = true;
            } else if let Some((name, outcome)) = verbose_result(text) {
                session.results.add(name, outcome);
            } else {
                session.results.add_marks(text, outcome_of_mark);
            }
        }
    }

    fn finish(&mut self, runs_found: &mut FoundRuns) {
        if self.was_interrupted {
            runs_found.stopped(TestReport::nothing_ran(NAME));
        }
        self.sessions.abandon(NAME, runs_found);
    }
}

fn is_header(text: &str) -> bool {
    text == "# Running:" || text.starts_with("Started with run options ")
}

/// On a terminal, the message follows the marks so far.
fn is_interruption(text: &str) -> bool {
    let marks = text.strip_suffix("Interrupted. Exiting...");
    marks.is_some_and(|marks| !marks.contains(' '))
}

/// Rails leaves out the number.
fn is_failure_heading(text: &str) -> bool {
    matches!(
        after_list_number(text).unwrap_or(text),
        "Failure:" | "Error:"
    )
}

/// The name in `SampleTest#test_adds [sample_test.rb:5]:`.
fn failed_name(text: &str) -> &str {
    match text.rsplit_once(" [") {
        Some((name, _place)) if text.ends_with("]:") => name,
        _ => text.trim_end_matches(':'),
    }
}

/// `SampleTest#test_adds = 0.00 s = .`
fn verbose_result(text: &str) -> Option<(&str, TestOutcome)> {
    let outcome = outcome_of_mark(*text.as_bytes().last()?)?;
    let timed = text[..text.len() - 1].strip_suffix(" s = ")?;
    let (name, _time) = timed.rsplit_once(" = ")?;
    Some((name, outcome))
}

fn outcome_of_mark(mark: u8) -> Option<TestOutcome> {
    match mark {
        b'.' => Some(TestOutcome::Passed),
        b'F' | b'E' => Some(TestOutcome::Failed),
        b'S' => Some(TestOutcome::Skipped),
        _ => None,
    }
}

/// `3 runs, 2 assertions, 1 failures, 0 errors, 1 skips`
fn summary(text: &str) -> Option<OutcomeCounts> {
    let (total, rest) = counted(text)?;
    let list = rest
        .strip_prefix("runs, ")
        .or(rest.strip_prefix("tests, "))?;
    let mut parts = list.split(", ").map(counted);
    match [
        parts.next()??,
        parts.next()??,
        parts.next()??,
        parts.next()??,
    ] {
        [
            (_, "assertions"),
            (failures, "failures"),
            (errors, "errors"),
            (skips, "skips"),
        ] => {
            let failed = failures + errors;
            Some(OutcomeCounts::new(
                total.saturating_sub(failed + skips),
                failed,
                skips,
            ))
        }
        _ => None,
    }
}
