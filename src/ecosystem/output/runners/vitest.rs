//! Vitest. It names every test only with `--reporter=verbose`.

use super::{Parser, counted, is_duration};
use crate::ecosystem::output::found_runs::FoundRuns;
use crate::ecosystem::output::lines::Line;
use crate::ecosystem::output::results::{Counts, Results};
use crate::ecosystem::output::sessions::{Session, Sessions};
use crate::model::receipt::TestOutcome;

const NAME: &str = "vitest";

#[derive(Default)]
pub(super) struct Vitest {
    sessions: Sessions<State>,
    /// The totals for files and for tests, while the summary is being read.
    summary: Option<(Counts, Option<Counts>)>,
}

#[derive(Clone, Default)]
struct State {
    unloadable_files: u64,
}

impl Parser for Vitest {
    fn read(&mut self, line: &Line, runs_found: &mut FoundRuns) {
        let text = line.text;
        // The summary has two spaces after each label, and the live display has one.
        if let Some(files) = text.strip_prefix("Test Files  ") {
            self.summary = totals(files).map(|files| (files, None));
        } else if let Some((files, tests)) = &mut self.summary {
            if let Some(list) = text.strip_prefix("Tests  ") {
                *tests = totals(list);
            } else if let (Some(list), Some(tests)) = (text.strip_prefix("Errors  "), &mut *tests) {
                tests.failed += counted(list).map_or(0, |(errors, _)| errors);
            } else if !text.starts_with("Type Errors") {
                if let (files, Some(tests)) = (*files, *tests) {
                    self.close(files, tests, runs_found);
                }
                self.summary = None;
            }
        } else if text.starts_with("RUN  v") {
            self.sessions.open(line.position, None, State::default());
        } else if text.starts_with("No test files found, exiting with code") {
            self.close(Counts::default(), Counts::default(), runs_found);
        } else if !text.starts_with(|c: char| c.is_ascii())
            && let Some(session) = self.sessions.current()
        {
            read_result(session, line);
        }
    }

    fn finish(&mut self, runs_found: &mut FoundRuns) {
        if let Some((files, Some(tests))) = self.summary.take() {
            self.close(files, tests, runs_found);
        }
        // With no files to run, the header is all that reaches stdout.
        for session in self.sessions.unfinished() {
            if session.results.counts.failed > 0 {
                runs_found.unfinished(session.start, session.results.failures_only(NAME));
            }
        }
    }
}

impl Vitest {
    fn close(&mut self, files: Counts, tests: Counts, runs_found: &mut FoundRuns) {
        let session = self.sessions.close(tests, |_| true, |_| false);
        let (start, results, state) = match session {
            Some(session) => (session.start, session.results, session.state),
            None => (runs_found.now, Results::default(), State::default()),
        };
        let mut report = results.report(NAME, tests);
        report.build_errors = match tests.failed {
            0 => files.failed,
            _ => state.unloadable_files,
        };
        runs_found.finished(start, report);
    }
}

fn read_result(session: &mut Session<State>, line: &Line) -> Option<()> {
    let (symbol, rest) = line.text.split_once(' ')?;
    let name = match rest.rsplit_once(' ') {
        Some((name, duration)) if is_duration(duration) => name,
        _ => rest,
    };
    // Other reporters list some of the tests, and which ones depends on the terminal.
    let is_verbose = line.indent == 1 && name.contains(" > ");
    match symbol {
        "✓" if is_verbose => session.results.add(name, TestOutcome::Passed),
        "↓" | "□" if is_verbose => session.results.add(name, TestOutcome::Skipped),
        "×" if is_verbose => session.results.add(name, TestOutcome::Failed),
        "×" => {
            session.results.add_unnamed(TestOutcome::Failed);
            session.results.name_failure(name);
        }
        "❯" if name.ends_with(" (0 test)") => session.state.unloadable_files += 1,
        _ => {}
    }
    Some(())
}

/// `1 failed | 2 passed (3)`
fn totals(text: &str) -> Option<Counts> {
    let mut counts = Counts::default();
    if text == "no tests" {
        return Some(counts);
    }
    for part in text.rsplit_once(" (")?.0.split(" | ") {
        match counted(part)? {
            (count, "passed") => counts.passed += count,
            (count, "failed") => counts.failed += count,
            (count, _skipped) => counts.skipped += count,
        }
    }
    Some(counts)
}
