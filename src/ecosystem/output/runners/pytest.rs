//! pytest. Names come from `-v`; otherwise its JUnit file supplies them.

use super::{Parser, counted, is_duration};
use crate::ecosystem::output::found_runs::{FoundRuns, Kind};
use crate::ecosystem::output::lines::Line;
use crate::ecosystem::output::results::{Counts, Results};
use crate::ecosystem::output::sessions::{Session, Sessions};
use crate::model::receipt::TestOutcome;

const NAME: &str = "pytest";

#[derive(Default)]
pub(super) struct Pytest {
    sessions: Sessions<State>,
    /// Under `-q -s`, a row of marks is the only sign that the next line is pytest's own.
    last_marks: Option<u64>,
    previous_line: u64,
    /// The first `-q` summary that had no such sign.
    bare_summary: Option<u64>,
}

#[derive(Clone, Default)]
struct State {
    has_header: bool,
    section: Section,
    collection_errors: u64,
    was_interrupted: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Section {
    #[default]
    Progress,
    Details,
    CapturedOutput,
    ShortSummary,
}

impl Parser for Pytest {
    fn read(&mut self, line: &Line, runs_found: &mut FoundRuns) {
        let previous = std::mem::replace(&mut self.previous_line, line.position);
        let follows_marks = self.last_marks == Some(previous);
        let text = line.text;
        if line.indent > 0 {
            return;
        }
        if let Some(title) = banner(text, '=') {
            return self.read_title(title, follows_marks, runs_found);
        }
        if let Some(counts) = summary(text) {
            if follows_marks && !self.is_open() {
                self.open_quiet(follows_marks, runs_found);
            }
            return self.close(counts, false, runs_found);
        }
        if text.starts_with("ImportError while loading conftest '") {
            return runs_found.build_error(NAME);
        }
        if are_marks(text) {
            self.last_marks = Some(line.position);
        } else if before_percentage(text).is_some_and(are_marks) {
            let is_running = |s: &mut Session<State>| s.state.section == Section::Progress;
            if !self.is_open() || !self.sessions.current().is_some_and(is_running) {
                self.open_quiet(false, runs_found);
            }
        }
        if let Some(session) = self.sessions.current() {
            read_in_session(session, text);
        }
    }

    fn finish(&mut self, runs_found: &mut FoundRuns) {
        for session in self.sessions.unfinished() {
            let mut report = session.results.failures_only(NAME);
            report.build_errors = session.state.collection_errors;
            // `-qq` prints neither a header nor a summary.
            match session.state.has_header {
                true => runs_found.abandoned(session.start, report),
                false => runs_found.unfinished(session.start, report),
            }
        }
    }
}

impl Pytest {
    fn is_open(&mut self) -> bool {
        self.sessions.current().is_some_and(|s| !s.is_closed)
    }

    fn open_quiet(&mut self, follows_marks: bool, runs_found: &FoundRuns) {
        let printed = self.bare_summary.take();
        let printed = printed.filter(|&at| follows_marks && runs_found.has_only_since(NAME, at));
        let start = printed.or(self.last_marks.filter(|_| follows_marks));
        (self.sessions).open(start.unwrap_or(runs_found.now), None, State::default());
    }

    fn read_title(&mut self, title: &str, follows_marks: bool, runs_found: &mut FoundRuns) {
        if title == "test session starts" {
            let state = State {
                has_header: true,
                ..State::default()
            };
            return self.sessions.open(runs_found.now, None, state);
        }
        if let Some(counts) = summary(title) {
            return self.close(counts, true, runs_found);
        }
        let starts_details = matches!(title, "ERRORS" | "FAILURES" | "PASSES");
        if starts_details && self.sessions.current().is_none() {
            self.open_quiet(follows_marks, runs_found);
        }
        let Some(session) = self.sessions.current() else {
            return;
        };
        if title == "short test summary info" {
            session.state.section = Section::ShortSummary;
            if !session.results.is_fully_named() {
                session.results.failing.clear();
            }
        } else if starts_details || title.starts_with("warnings summary") {
            session.state.section = Section::Details;
        }
    }

    fn close(
        &mut self,
        (mut counts, errors): (Counts, u64),
        has_header: bool,
        runs_found: &mut FoundRuns,
    ) {
        counts.failed += errors;
        let fits = |session: &Session<State>| session.state.has_header == has_header;
        let is_doubtful = |s: &Session<State>| s.state.section == Section::CapturedOutput;
        let Some(session) = self.sessions.close(counts, fits, is_doubtful) else {
            if !has_header {
                self.bare_summary.get_or_insert(runs_found.now);
            }
            return runs_found.finished(runs_found.now, Results::default().report(NAME, counts));
        };
        let build_errors = session.state.collection_errors.min(errors);
        counts.failed -= build_errors;
        if session.state.was_interrupted {
            (counts.passed, counts.skipped) = (0, 0);
        }
        let mut report = session.results.report(NAME, counts);
        (report.build_errors, report.unfinished) = (build_errors, session.state.was_interrupted);
        match session.state.was_interrupted {
            true => runs_found.record(Kind::Uncounted, session.start, report),
            false => runs_found.finished(session.start, report),
        }
    }
}

fn read_in_session(session: &mut Session<State>, text: &str) {
    let state = &mut session.state;
    if let Some(title) = banner(text, '!') {
        state.was_interrupted |=
            title.starts_with("KeyboardInterrupt") || title.contains("outcomes.Exit");
    } else if state.section == Section::Progress {
        read_progress(session, text);
    } else if let Some(title) = banner(text, '_') {
        state.collection_errors += u64::from(title.starts_with("ERROR collecting "));
        state.section = Section::Details;
    } else if let Some(title) = banner(text, '-') {
        state.section = match title.starts_with("Captured ") {
            true => Section::CapturedOutput,
            false => Section::Details,
        };
    } else if state.section == Section::ShortSummary
        && let Some(("FAILED" | "ERROR", test)) = text.split_once(' ')
        && test.contains("::")
    {
        let name = test.split_once(" - ").map_or(test, |(name, _why)| name);
        session.results.name_failure(name);
    }
}

fn read_progress(session: &mut Session<State>, text: &str) {
    let header = text.strip_prefix("collecting ... ").unwrap_or(text);
    if let Some(collected) = header.strip_prefix("collected ") {
        let mut parts = collected.split(" / ").filter_map(counted);
        let selected = parts.clone().find(|part| part.1 == "selected");
        session.expected = session.expected.or(selected.or(parts.next()).map(|p| p.0));
        return;
    }
    let row = before_percentage(text).unwrap_or(text);
    let marks = match row.rsplit_once(' ') {
        Some((file, marks)) if file.ends_with(".py") || row.len() < text.len() => marks,
        _ => row,
    };
    if let Some((name, outcome)) = verbose_result(row) {
        session.results.add(name, outcome);
    } else if are_marks(marks) {
        for mark in marks.bytes() {
            match mark {
                b'.' | b'X' => session.results.add_unnamed(TestOutcome::Passed),
                b'F' | b'E' => session.results.add_unnamed(TestOutcome::Failed),
                b's' | b'x' => session.results.add_unnamed(TestOutcome::Skipped),
                _ => {}
            }
        }
    }
    if text.ends_with("[100%]") && !session.state.has_header {
        session.state.section = Section::Details;
    }
}

/// `a.py::test PASSED`, or with xdist `[gw0] [ 50%] PASSED a.py::test`.
fn verbose_result(row: &str) -> Option<(&str, TestOutcome)> {
    let (name, word) = if row.starts_with("[gw") {
        let (word, name) = row.split_once("%] ")?.1.split_once(' ')?;
        (name, word)
    } else if row.split(' ').next()?.contains("::") {
        let with_reason = [" SKIPPED (", " XFAIL (", " XPASS ("].iter().find_map(|w| {
            let (name, _reason) = row.split_once(w)?;
            Some((name, w.trim_matches([' ', '('])))
        });
        with_reason.or(row.rsplit_once(' '))?
    } else {
        return None;
    };
    let outcome = match word {
        "PASSED" | "XPASS" => TestOutcome::Passed,
        "FAILED" | "ERROR" => TestOutcome::Failed,
        "SKIPPED" | "XFAIL" => TestOutcome::Skipped,
        _ => return None,
    };
    Some((name.split(" <- ").next()?, outcome))
}

fn are_marks(text: &str) -> bool {
    let is_mark = |byte| {
        matches!(
            byte,
            b'.' | b'F' | b'E' | b's' | b'x' | b'X' | b'R' | b'u' | b','
        )
    };
    !text.is_empty() && text.bytes().all(is_mark)
}

fn before_percentage(text: &str) -> Option<&str> {
    Some(text.strip_suffix("%]")?.rsplit_once('[')?.0.trim_end())
}

/// The title in `=== title ===`.
fn banner(text: &str, rule: char) -> Option<&str> {
    let inside = text.strip_prefix(rule)?.strip_suffix(rule)?;
    inside
        .trim_matches(rule)
        .strip_prefix(' ')?
        .strip_suffix(' ')
}

/// The counts, and apart from them the errors, in `1 failed, 2 passed in 0.12s`.
fn summary(text: &str) -> Option<(Counts, u64)> {
    let may_be_one =
        text.starts_with(|c: char| c.is_ascii_digit()) || text.starts_with("no tests ");
    if !may_be_one || !text.ends_with(['s', ')']) {
        return None;
    }
    let (list, time) = text.rsplit_once(" in ")?;
    let seconds = time.split(" (").next()?;
    if !is_duration(seconds) || !seconds.contains('.') || seconds.ends_with("ms") {
        return None;
    }
    let (mut counts, mut errors) = (Counts::default(), 0);
    let mut is_pytests = false;
    for part in list.split(", ") {
        if part.starts_with("no tests ") || part.contains(" collected") {
            is_pytests |= part.contains("test");
            continue;
        }
        match counted(part)? {
            (count, "passed" | "xpassed") => counts.passed += count,
            (count, "failed" | "subtests failed") => counts.failed += count,
            (count, "skipped" | "xfailed") => counts.skipped += count,
            (count, "error" | "errors") => errors += count,
            (_, "deselected" | "warning" | "warnings") => {}
            _ => continue,
        }
        is_pytests = true;
    }
    is_pytests.then_some((counts, errors))
}
