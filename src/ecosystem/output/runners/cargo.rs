//! `cargo test`, and anything else that prints like libtest.

use super::parser::{KnownLines, Parser};
use super::phrases::counted;
use crate::ecosystem::output::counts::OutcomeCounts;
use crate::ecosystem::output::found_runs::{FoundRuns, ReportKind};
use crate::ecosystem::output::lines::OutputLine;
use crate::ecosystem::output::results::Results;
use crate::ecosystem::output::sessions::{RunnerSession, RunnerSessions};
use crate::ecosystem::output::signs::Sign;
use crate::model::receipt::TestOutcome;

pub(super) const NAME: &str = "cargo";
/// The indent of the names in the list under `failures:`.
const FAILED_NAME_INDENT: usize = 4;

#[derive(Default)]
pub(super) struct Cargo {
    sessions: RunnerSessions<CargoState>,
}

#[derive(Clone, Default)]
struct CargoState {
    /// The test whose own output came between its name and its result.
    waiting: Option<String>,
    section: CargoSection,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum CargoSection {
    #[default]
    Results,
    CapturedOutput,
    FailedNames,
}

impl KnownLines for Cargo {
    const KNOWN_BY: &'static [Sign] = &[
        Sign::runner_line("test result: ", r"test result: (?:ok|FAILED)\. \d"),
        Sign::runner_line(" ... ", r"\btest \S+ \.\.\. (?:ok|FAILED|ignored)$"),
        Sign::runner_line("could not compile", "error: could not compile `"),
    ];
}

impl Parser for Cargo {
    fn read(&mut self, line: &OutputLine, runs_found: &mut FoundRuns) {
        let text = line.text;
        if line.indent > 0 {
            self.read_in_session(line);
        } else if let Some((total, "test" | "tests")) =
            text.strip_prefix("running ").and_then(counted)
        {
            self.sessions
                .open(line.position, Some(total), CargoState::default());
        } else if let Some(counts) = text.strip_prefix("test result: ").and_then(summary) {
            self.close(counts, runs_found);
        } else if text.starts_with("error: could not compile `") {
            runs_found.build_error(NAME);
        } else if text.starts_with("error: test failed, to rerun pass") {
            let report = Results::default().failures_only(NAME);
            runs_found.record(ReportKind::Crash, line.position, report);
        } else {
            self.read_in_session(line);
        }
    }

    fn finish(&mut self, runs_found: &mut FoundRuns) {
        self.sessions.abandon(NAME, runs_found);
    }
}

impl Cargo {
    fn read_in_session(&mut self, line: &OutputLine) {
        let Some(session) = self.sessions.current() else {
            return;
        };
        match (session.state.section, line.text) {
            (_, "failures:") => session.state.section = CargoSection::FailedNames,
            (_, "successes:") => session.state.section = CargoSection::CapturedOutput,
            (CargoSection::FailedNames, name) if line.indent == FAILED_NAME_INDENT => {
                note_failed_name(session, name)
            }
            (CargoSection::FailedNames | CargoSection::CapturedOutput, _) => {
                session.state.section = CargoSection::CapturedOutput
            }
            (CargoSection::Results, _) if line.indent > 0 => {}
            (CargoSection::Results, text) => read_result(session, text),
        }
    }

    fn close(&mut self, counts: OutcomeCounts, runs_found: &mut FoundRuns) {
        let fits = |session: &RunnerSession<CargoState>| session.expected == Some(counts.total());
        let is_doubtful = |session: &RunnerSession<CargoState>| {
            session.state.section == CargoSection::CapturedOutput
        };
        // With no header, the output went through `tail` or `grep`.
        let (start, results) = match self.sessions.close(counts, fits, is_doubtful) {
            Some(session) => (session.start, session.results),
            None => (runs_found.now, Results::default()),
        };
        runs_found.finished(start, results.report(NAME, counts));
    }
}

/// The list of failures is needed only if the results did not name every test.
fn note_failed_name(session: &mut RunnerSession<CargoState>, name: &str) {
    let results = &mut session.results;
    let lacks_results = results.counts.total() < session.expected.unwrap_or(0);
    if lacks_results || !results.is_fully_named() {
        results.name_failure(name);
    }
}

fn read_result(session: &mut RunnerSession<CargoState>, text: &str) {
    let results = &mut session.results;
    if let Some(test) = text.strip_prefix("test ")
        && let Some((name, rest)) = test.split_once(" ...")
    {
        let name = name.strip_suffix(" - should panic").unwrap_or(name).trim();
        match outcome(rest.trim_start()) {
            Some(outcome) => results.add(name, outcome),
            None => session.state.waiting = Some(name.to_owned()),
        }
    } else if let Some(name) = text.strip_suffix(" --- FAILED") {
        results.add(name, TestOutcome::Failed);
    } else if let Some(outcome) = outcome(text)
        && let Some(name) = session.state.waiting.take()
    {
        results.add(&name, outcome);
    } else {
        read_terse_marks(text, results);
    }
}

fn outcome(text: &str) -> Option<TestOutcome> {
    match text.split_once(" <").map_or(text, |(word, _time)| word) {
        "ok" => Some(TestOutcome::Passed),
        "FAILED" | "FAILED (time limit exceeded)" => Some(TestOutcome::Failed),
        "ignored" => Some(TestOutcome::Skipped),
        _ if text.starts_with("ignored, ") => Some(TestOutcome::Skipped),
        _ if text.starts_with("bench:") => Some(TestOutcome::Passed),
        _ => None,
    }
}

/// `..i. 88/90`, as `cargo test -q` prints.
fn read_terse_marks(text: &str, results: &mut Results) {
    let rest = text.trim_start_matches(['.', 'i']);
    if rest.is_empty() || (rest.starts_with(' ') && rest.contains('/')) {
        for mark in text[..text.len() - rest.len()].bytes() {
            results.add_unnamed(match mark {
                b'.' => TestOutcome::Passed,
                _ => TestOutcome::Skipped,
            });
        }
    }
}

/// `ok. 3 passed; 0 failed; 1 ignored; 0 measured`
fn summary(text: &str) -> Option<OutcomeCounts> {
    let list = text
        .strip_prefix("ok. ")
        .or_else(|| text.strip_prefix("FAILED. "))?;
    let mut parts = list.split("; ");
    let passed = count_labelled(parts.next()?, "passed")?;
    let failed = count_labelled(parts.next()?, "failed")?;
    let ignored = count_labelled(parts.next()?, "ignored")?;
    let measured = count_labelled(parts.next()?, "measured")?;
    Some(OutcomeCounts::new(passed + measured, failed, ignored))
}

fn count_labelled(part: &str, label: &str) -> Option<u64> {
    match counted(part) {
        Some((count, rest)) if rest == label => Some(count),
        _ => None,
    }
}
