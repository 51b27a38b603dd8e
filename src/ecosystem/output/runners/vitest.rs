//! Vitest. It names every test only with `--reporter=verbose`.

use super::parser::{KnownLines, Parser};
use super::phrases::{counted, is_duration};
use crate::ecosystem::output::counts::OutcomeCounts;
use crate::ecosystem::output::found_runs::FoundRuns;
use crate::ecosystem::output::lines::OutputLine;
use crate::ecosystem::output::sessions::{RunnerSession, RunnerSessions};
use crate::ecosystem::output::signs::Sign;
use crate::model::receipt::TestOutcome;

pub(super) const NAME: &str = "vitest";

#[derive(Default)]
pub(super) struct Vitest {
    sessions: RunnerSessions<VitestState>,
    /// The summary being read.
    summary: Option<VitestSummary>,
}

struct VitestSummary {
    files: OutcomeCounts,
    tests: Option<OutcomeCounts>,
}

#[derive(Clone, Default)]
struct VitestState {
    unloadable_files: u64,
}

impl KnownLines for Vitest {
    const KNOWN_BY: &'static [Sign] = &[Sign::runner_line(
        "Test Files  ",
        r" Test Files  .*\(\d+\)$",
    )];
}

impl Parser for Vitest {
    fn read(&mut self, line: &OutputLine, runs_found: &mut FoundRuns) {
        let text = line.text;
        // The summary has two spaces after each label, and the live display has one.
        if let Some(files) = text.strip_prefix("Test Files  ") {
            self.summary = totals(files).map(|files| VitestSummary { files, tests: None });
        } else if let Some(summary) = &mut self.summary {
            if !summary.extend(text) {
                self.end_summary(runs_found);
            }
        } else if text.starts_with("RUN  v") {
            self.sessions
                .open(line.position, None, VitestState::default());
        } else if text.starts_with("No test files found, exiting with code") {
            self.close(
                OutcomeCounts::default(),
                OutcomeCounts::default(),
                runs_found,
            );
        } else if !text.starts_with(|c: char| c.is_ascii())
            && let Some(session) = self.sessions.current()
        {
            read_result(session, line);
        }
    }

    fn finish(&mut self, runs_found: &mut FoundRuns) {
        self.end_summary(runs_found);

        // With no files to run, the header is all that reaches stdout.
        for session in self.sessions.unfinished() {
            if session.results.counts.failed > 0 {
                runs_found.unfinished(session.start, session.results.failures_only(NAME));
            }
        }
    }
}

impl Vitest {
    fn end_summary(&mut self, runs_found: &mut FoundRuns) {
        if let Some(summary) = self.summary.take()
            && let Some(tests) = summary.tests
        {
            self.close(summary.files, tests, runs_found);
        }
    }

    fn close(&mut self, files: OutcomeCounts, tests: OutcomeCounts, runs_found: &mut FoundRuns) {
        let session = match self.sessions.close(tests, |_| true, |_| false) {
            Some(session) => session,
            None => RunnerSession {
                start: runs_found.now,
                ..RunnerSession::default()
            },
        };

        let mut report = session.results.report(NAME, tests);
        // If no test failed, then each failed file is one that did not load.
        report.build_errors = match tests.failed {
            0 => files.failed,
            _ => session.state.unloadable_files,
        };
        runs_found.finished(session.start, report);
    }
}

impl VitestSummary {
    /// Adds a line that follows `Test Files`. Returns whether it belongs to the summary.
    fn extend(&mut self, text: &str) -> bool {
        if let Some(list) = text.strip_prefix("Tests  ") {
            self.tests = totals(list);
            return true;
        }
        if let Some(list) = text.strip_prefix("Errors  ")
            && let Some(tests) = &mut self.tests
        {
            tests.failed += counted(list).map_or(0, |(errors, _)| errors);
            return true;
        }
        text.starts_with("Type Errors")
    }
}

fn read_result(session: &mut RunnerSession<VitestState>, line: &OutputLine) {
    let Some((symbol, rest)) = line.text.split_once(' ') else {
        return;
    };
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
}

/// `1 failed | 2 passed (3)`
fn totals(text: &str) -> Option<OutcomeCounts> {
    let mut counts = OutcomeCounts::default();
    if text == "no tests" {
        return Some(counts);
    }

    let (list, _total) = text.rsplit_once(" (")?;
    for part in list.split(" | ") {
        match counted(part)? {
            (count, "passed") => counts.passed += count,
            (count, "failed") => counts.failed += count,
            (count, _skipped) => counts.skipped += count,
        }
    }
    Some(counts)
}
