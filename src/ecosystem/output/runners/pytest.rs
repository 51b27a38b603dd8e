//! pytest. Names come from `-v`; otherwise its JUnit file supplies them.

use super::parser::{KnownLines, Parser};
use super::pytest_lines::{
    PytestSummary, are_marks, banner, before_percentage, marks_in, outcome_of_mark, tests_to_run,
    verbose_result,
};
use crate::ecosystem::output::found_runs::{FoundRuns, ReportKind};
use crate::ecosystem::output::lines::OutputLine;
use crate::ecosystem::output::results::Results;
use crate::ecosystem::output::sessions::{RunnerSession, RunnerSessions};
use crate::ecosystem::output::signs::Sign;
use std::mem::replace;

pub(super) const NAME: &str = "pytest";

const SUMMARY_LINE: &str = r"(?:=+ )?\d+ [a-z ]+(?:, \d+ [a-z ]+)* in \d+\.\d+s";

#[derive(Default)]
pub(super) struct Pytest {
    sessions: RunnerSessions<PytestState>,
    /// The latest row of marks. Under `-q -s`, it is the only sign that the next line is pytest's.
    last_marks: Option<u64>,
    previous_line: u64,
    /// The first `-q` summary that had no such sign.
    bare_summary: Option<u64>,
}

#[derive(Clone, Default)]
struct PytestState {
    style: PytestStyle,
    section: PytestSection,
    collection_errors: u64,
    was_interrupted: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum PytestStyle {
    /// With `-q` there is no header, and the summary is a plain line.
    #[default]
    Quiet,
    /// The header and the summary are titles between `===`.
    Full,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum PytestSection {
    #[default]
    Progress,
    Details,
    CapturedOutput,
    ShortSummary,
}

impl KnownLines for Pytest {
    const KNOWN_BY: &'static [Sign] = &[
        Sign::runner_line("= test session", "=+ test session starts =+$"),
        Sign::runner_line("passed in ", SUMMARY_LINE),
        Sign::runner_line("failed in ", SUMMARY_LINE),
        Sign::runner_line("skipped in ", SUMMARY_LINE),
        Sign::runner_line(" passed, ", SUMMARY_LINE),
        Sign::runner_line(" failed, ", SUMMARY_LINE),
        Sign::runner_line(" error in ", SUMMARY_LINE),
        Sign::runner_line(" errors in ", SUMMARY_LINE),
    ];
}

impl Parser for Pytest {
    fn read(&mut self, line: &OutputLine, runs_found: &mut FoundRuns) {
        let previous = replace(&mut self.previous_line, line.position);
        if line.indent > 0 {
            return;
        }

        let text = line.text;
        let marks_before = self.last_marks.filter(|&at| at == previous);
        if let Some(title) = banner(text, '=') {
            self.read_title(title, marks_before, runs_found);
        } else if let Some(summary) = PytestSummary::parse(text) {
            if marks_before.is_some() && !self.is_open() {
                self.open_quiet(marks_before, runs_found);
            }
            self.close(summary, PytestStyle::Quiet, runs_found);
        } else if text.starts_with("ImportError while loading conftest '") {
            runs_found.build_error(NAME);
        } else {
            self.note_marks(line, runs_found);
            if let Some(session) = self.sessions.current() {
                read_in_session(session, text);
            }
        }
    }

    fn finish(&mut self, runs_found: &mut FoundRuns) {
        for session in self.sessions.unfinished() {
            let mut report = session.results.failures_only(NAME);
            report.build_errors = session.state.collection_errors;
            // `-qq` prints neither a header nor a summary.
            match session.state.style {
                PytestStyle::Full => runs_found.abandoned(session.start, report),
                PytestStyle::Quiet => runs_found.unfinished(session.start, report),
            }
        }
    }
}

impl Pytest {
    fn is_open(&mut self) -> bool {
        self.sessions
            .current()
            .is_some_and(|session| !session.is_closed)
    }

    fn is_running_tests(&mut self) -> bool {
        self.sessions.current().is_some_and(|session| {
            !session.is_closed && session.state.section == PytestSection::Progress
        })
    }

    /// A row of marks with a percentage starts a quiet run, unless it continues a run.
    fn note_marks(&mut self, line: &OutputLine, runs_found: &FoundRuns) {
        if are_marks(line.text) {
            self.last_marks = Some(line.position);
        } else if before_percentage(line.text).is_some_and(are_marks) && !self.is_running_tests() {
            self.open_quiet(None, runs_found);
        }
    }

    /// Opens a run that has no header. `marks_before` is the line before, if it is a row of marks.
    fn open_quiet(&mut self, marks_before: Option<u64>, runs_found: &FoundRuns) {
        let start = match (marks_before, self.bare_summary.take()) {
            // The run's first test may have printed that summary, before there was any mark.
            (Some(_), Some(printed)) if runs_found.has_only_since(NAME, printed) => printed,
            (Some(marks), _) => marks,
            (None, _) => runs_found.now,
        };
        self.sessions.open(start, None, PytestState::default());
    }

    fn read_title(&mut self, title: &str, marks_before: Option<u64>, runs_found: &mut FoundRuns) {
        if title == "test session starts" {
            let state = PytestState {
                style: PytestStyle::Full,
                ..PytestState::default()
            };
            self.sessions.open(runs_found.now, None, state);
            return;
        }
        if let Some(summary) = PytestSummary::parse(title) {
            self.close(summary, PytestStyle::Full, runs_found);
            return;
        }

        let starts_details = matches!(title, "ERRORS" | "FAILURES" | "PASSES");
        if starts_details && self.sessions.current().is_none() {
            self.open_quiet(marks_before, runs_found);
        }
        let Some(session) = self.sessions.current() else {
            return;
        };

        if title == "short test summary info" {
            session.state.section = PytestSection::ShortSummary;
            if !session.results.is_fully_named() {
                session.results.failing.clear();
            }
        } else if starts_details || title.starts_with("warnings summary") {
            session.state.section = PytestSection::Details;
        }
    }

    fn close(&mut self, summary: PytestSummary, style: PytestStyle, runs_found: &mut FoundRuns) {
        let mut counts = summary.counts;
        counts.failed += summary.errors;

        let fits = |session: &RunnerSession<PytestState>| session.state.style == style;
        let is_doubtful = |session: &RunnerSession<PytestState>| {
            session.state.section == PytestSection::CapturedOutput
        };
        let Some(session) = self.sessions.close(counts, fits, is_doubtful) else {
            if style == PytestStyle::Quiet {
                self.bare_summary.get_or_insert(runs_found.now);
            }
            runs_found.finished(runs_found.now, Results::default().report(NAME, counts));
            return;
        };

        let build_errors = session.state.collection_errors.min(summary.errors);
        counts.failed -= build_errors;
        let mut kind = ReportKind::Finished;
        if session.state.was_interrupted {
            kind = ReportKind::Uncounted;
            counts.passed = 0;
            counts.skipped = 0;
        }

        let mut report = session.results.report(NAME, counts);
        report.build_errors = build_errors;
        report.retried = (summary.has_reruns && counts.failed == 0).then(Vec::new);
        report.unfinished = session.state.was_interrupted;
        runs_found.record(kind, session.start, report);
    }
}

fn read_in_session(session: &mut RunnerSession<PytestState>, text: &str) {
    let state = &mut session.state;
    if let Some(title) = banner(text, '!') {
        state.was_interrupted |=
            title.starts_with("KeyboardInterrupt") || title.contains("outcomes.Exit");
    } else if state.section == PytestSection::Progress {
        read_progress(session, text);
    } else if let Some(title) = banner(text, '_') {
        if title.starts_with("ERROR collecting ") {
            state.collection_errors += 1;
        }
        state.section = PytestSection::Details;
    } else if let Some(title) = banner(text, '-') {
        state.section = if title.starts_with("Captured ") {
            PytestSection::CapturedOutput
        } else {
            PytestSection::Details
        };
    } else if state.section == PytestSection::ShortSummary
        && let Some(("FAILED" | "ERROR", test)) = text.split_once(' ')
        && test.contains("::")
    {
        let name = test.split_once(" - ").map_or(test, |(name, _why)| name);
        session.results.name_failure(name);
    }
}

fn read_progress(session: &mut RunnerSession<PytestState>, text: &str) {
    let header = text.strip_prefix("collecting ... ").unwrap_or(text);
    if let Some(collected) = header.strip_prefix("collected ") {
        session.expected = session.expected.or(tests_to_run(collected));
        return;
    }

    if let Some((name, outcome)) = verbose_result(text) {
        session.results.add(name, outcome);
    } else if let Some(marks) = marks_in(text) {
        for outcome in marks.bytes().filter_map(outcome_of_mark) {
            session.results.add_unnamed(outcome);
        }
    }

    if text.ends_with("[100%]") && session.state.style == PytestStyle::Quiet {
        session.state.section = PytestSection::Details;
    }
}
