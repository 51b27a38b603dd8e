//! `cargo test`, and anything else that prints like libtest.

use super::{Parser, counted};
use crate::ecosystem::output::found_runs::{FoundRuns, Kind};
use crate::ecosystem::output::lines::Line;
use crate::ecosystem::output::results::{Counts, Results};
use crate::ecosystem::output::sessions::{Session, Sessions};
use crate::model::receipt::TestOutcome;

const NAME: &str = "cargo";

#[derive(Default)]
pub(super) struct Cargo {
    sessions: Sessions<State>,
}

#[derive(Clone, Default)]
struct State {
    /// The test whose own output came between its name and its result.
    waiting: Option<String>,
    section: Section,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Section {
    #[default]
    Results,
    CapturedOutput,
    FailedNames,
}

impl Parser for Cargo {
    fn read(&mut self, line: &Line, runs_found: &mut FoundRuns) {
        let text = line.text;
        if line.indent == 0 {
            if let Some((total, "test" | "tests")) = text.strip_prefix("running ").and_then(counted)
            {
                return (self.sessions).open(line.position, Some(total), State::default());
            } else if let Some(counts) = text.strip_prefix("test result: ").and_then(summary) {
                return self.close(counts, runs_found);
            } else if text.starts_with("error: could not compile `") {
                return runs_found.build_error(NAME);
            } else if text.starts_with("error: test failed, to rerun pass") {
                let report = Results::default().failures_only(NAME);
                return runs_found.record(Kind::Crash, line.position, report);
            }
        }
        if let Some(session) = self.sessions.current() {
            read_result(session, line);
        }
    }

    fn finish(&mut self, runs_found: &mut FoundRuns) {
        self.sessions.abandon(NAME, runs_found);
    }
}

impl Cargo {
    fn close(&mut self, counts: Counts, runs_found: &mut FoundRuns) {
        let fits = |session: &Session<State>| session.expected == Some(counts.total());
        let is_doubtful =
            |session: &Session<State>| session.state.section == Section::CapturedOutput;
        // With no header, the output went through `tail` or `grep`.
        let (start, results) = match self.sessions.close(counts, fits, is_doubtful) {
            Some(session) => (session.start, session.results),
            None => (runs_found.now, Results::default()),
        };
        runs_found.finished(start, results.report(NAME, counts));
    }
}

fn read_result(session: &mut Session<State>, line: &Line) {
    let (text, state, results) = (line.text, &mut session.state, &mut session.results);
    match (state.section, text) {
        (_, "failures:") => state.section = Section::FailedNames,
        (_, "successes:") => state.section = Section::CapturedOutput,
        (Section::FailedNames, _) if line.indent == 4 => {
            if !results.is_fully_named() || results.counts.total() < session.expected.unwrap_or(0) {
                results.name_failure(text);
            }
        }
        (Section::FailedNames | Section::CapturedOutput, _) => {
            state.section = Section::CapturedOutput;
        }
        _ if line.indent > 0 => {}
        _ => {
            let test = text
                .strip_prefix("test ")
                .and_then(|t| t.split_once(" ..."));
            if let Some((name, rest)) = test {
                let name = name.strip_suffix(" - should panic").unwrap_or(name).trim();
                match outcome(rest.trim_start()) {
                    Some(outcome) => results.add(name, outcome),
                    None => state.waiting = Some(name.to_owned()),
                }
            } else if let Some(name) = text.strip_suffix(" --- FAILED") {
                results.add(name, TestOutcome::Failed);
            } else if let Some(outcome) = outcome(text)
                && let Some(name) = state.waiting.take()
            {
                results.add(&name, outcome);
            } else {
                terse_marks(text, results);
            }
        }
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
fn terse_marks(text: &str, results: &mut Results) {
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

fn summary(text: &str) -> Option<Counts> {
    let list = (text.strip_prefix("ok. ")).or_else(|| text.strip_prefix("FAILED. "))?;
    let mut parts = list.split("; ").map(counted);
    let mut next = |word| parts.next()?.filter(|part| part.1 == word).map(|p| p.0);
    let (passed, failed, ignored) = (next("passed")?, next("failed")?, next("ignored")?);
    Some(Counts::new(passed + next("measured")?, failed, ignored))
}
