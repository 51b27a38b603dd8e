//! `bun test`. Under a coding agent it names only the tests that fail.

use super::parser::{KnownLines, Parser};
use super::phrases::{counted, is_duration};
use crate::ecosystem::output::counts::{OutcomeCounts, number};
use crate::ecosystem::output::found_runs::FoundRuns;
use crate::ecosystem::output::lines::OutputLine;
use crate::ecosystem::output::names::is_test_file;
use crate::ecosystem::output::report::TestReport;
use crate::ecosystem::output::results::Results;
use crate::ecosystem::output::signs::Sign;
use crate::model::receipt::TestOutcome;
use std::mem::take;

pub(super) const NAME: &str = "bun";
/// How many runs can be in progress at once, each inside the one before.
const MAX_DEPTH: usize = 16;

#[derive(Default)]
pub(super) struct Bun {
    /// The runs in progress, innermost last.
    runs: Vec<BunRun>,
    /// The counts on the lines before `Ran 3 tests`.
    totals: Option<BunTotals>,
}

#[derive(Default)]
struct BunRun {
    start: u64,
    results: Results,
    last_result: u64,
    /// Marks such as `✓` are bun's only after the name of a file.
    is_in_file: bool,
    /// A long run lists its failures and skips again.
    is_repeating: bool,
}

#[derive(Default)]
struct BunTotals {
    counts: OutcomeCounts,
    /// Errors outside any test. A file that does not load is counted as a failure too.
    errors: u64,
}

impl KnownLines for Bun {
    const KNOWN_BY: &'static [Sign] = &[
        Sign::runner_line("bun test v", r"bun test v\d"),
        Sign::runner_line("Ran ", r"Ran \d+ tests? across \d"),
    ];
}

impl Parser for Bun {
    fn read(&mut self, line: &OutputLine, runs_found: &mut FoundRuns) {
        let text = line.text;
        if let Some((count, what)) = counted(text) {
            self.read_count(count, what);
        } else if line.indent == 0 && (!self.runs.is_empty() || may_stand_alone(text)) {
            self.read_unindented(line, runs_found);
        }
    }

    fn finish(&mut self, runs_found: &mut FoundRuns) {
        for run in take(&mut self.runs) {
            if run.results.counts.failed > 0 {
                runs_found.unfinished(run.last_result, run.results.failures_only(NAME));
            }
        }
    }
}

impl Bun {
    fn read_unindented(&mut self, line: &OutputLine, runs_found: &mut FoundRuns) {
        let text = line.text;
        if text.starts_with("bun test v") {
            // The rest of the run may be on the other stream, and will then answer this notice.
            runs_found.stopped(TestReport::nothing_ran(NAME));
            self.open(line.position);
        } else if is_summary(text) {
            self.close(runs_found);
        } else if is_without_tests(text) {
            let start = self.runs.pop().map_or(line.position, |run| run.start);
            runs_found.finished(start, TestReport::nothing_ran(NAME));
        } else if let Some((test, outcome)) = plain_result(text) {
            if self.runs.is_empty() {
                self.open(line.position);
            }
            self.add(test, outcome, line.position);
        } else if let Some(run) = self.runs.last_mut() {
            run.is_in_file |= text.strip_suffix(':').is_some_and(is_test_file);
            if run.is_in_file
                && let Some((test, outcome)) = marked_result(text)
            {
                self.add(test, outcome, line.position);
            }
        }
    }

    fn open(&mut self, start: u64) {
        if self.runs.len() == MAX_DEPTH {
            self.runs.pop();
        }
        self.runs.push(BunRun {
            start,
            ..BunRun::default()
        });
    }

    fn add(&mut self, test: &str, outcome: TestOutcome, position: u64) {
        let Some(run) = self.runs.last_mut().filter(|run| !run.is_repeating) else {
            return;
        };
        let test = without_time(test);
        let name = before_attempt(test).unwrap_or(test);
        run.results.add(name, outcome);
        run.last_result = position;
        if name != test && outcome == TestOutcome::Passed {
            run.results.name_retried(name);
        }
    }

    fn read_count(&mut self, count: u64, what: &str) {
        match (what, &mut self.totals) {
            ("pass", _) => {
                let counts = OutcomeCounts::new(count, 0, 0);
                self.totals = Some(BunTotals { counts, errors: 0 });
            }
            ("skip" | "todo", Some(totals)) => totals.counts.skipped += count,
            ("fail", Some(totals)) => totals.counts.failed += count,
            ("error" | "errors", Some(totals)) => totals.errors += count,
            ("tests failed:" | "tests skipped:" | "tests todo:", _) => {
                if let Some(run) = self.runs.last_mut() {
                    run.is_repeating = true;
                }
            }
            _ => {}
        }
    }

    fn close(&mut self, runs_found: &mut FoundRuns) {
        let (start, results) = match self.runs.pop() {
            Some(run) => (run.start, run.results),
            None => (runs_found.now, Results::default()),
        };
        // `--bail` prints no counts.
        let BunTotals { mut counts, errors } = self.totals.take().unwrap_or(BunTotals {
            counts: OutcomeCounts::new(results.counts.passed, 1, results.counts.skipped),
            errors: 0,
        });
        counts.failed = results
            .counts
            .failed
            .max(counts.failed.saturating_sub(errors));

        let mut report = results.report(NAME, counts);
        report.build_errors = errors;
        runs_found.finished(start, report);
    }
}

/// A quick test for the lines that count outside any known run.
fn may_stand_alone(text: &str) -> bool {
    text.starts_with(['b', '(', 'R', 'N', 'T', 'e'])
}

/// `Ran 3 tests across 1 file. [9.00ms]`
fn is_summary(text: &str) -> bool {
    let words = text.strip_prefix("Ran ").and_then(counted);
    words.is_some_and(|(_, rest)| rest.contains(" across ") && without_time(rest) != rest)
}

fn is_without_tests(text: &str) -> bool {
    text == "No tests found!"
        || text.starts_with("The following filters did not match any test files")
        || text.starts_with("error: 0 test files matching ")
        || (text.starts_with("error: regex ") && text.contains(" matched 0 tests. "))
}

fn plain_result(text: &str) -> Option<(&str, TestOutcome)> {
    match text.strip_prefix('(')?.split_once(") ")? {
        ("pass", test) => Some((test, TestOutcome::Passed)),
        ("fail", test) => Some((test, TestOutcome::Failed)),
        ("skip" | "todo", test) => Some((test, TestOutcome::Skipped)),
        _ => None,
    }
}

fn marked_result(text: &str) -> Option<(&str, TestOutcome)> {
    let mut characters = text.chars();
    let outcome = match characters.next()? {
        '✓' => TestOutcome::Passed,
        '✗' => TestOutcome::Failed,
        '»' | '✎' => TestOutcome::Skipped,
        _ => return None,
    };
    Some((characters.as_str().strip_prefix(' ')?, outcome))
}

/// The text before ` [0.12ms]`.
fn without_time(text: &str) -> &str {
    match text.strip_suffix(']').and_then(|it| it.rsplit_once(" [")) {
        Some((before, time)) if is_duration(time) => before,
        _ => text,
    }
}

/// The name in `name (attempt 2)`.
fn before_attempt(text: &str) -> Option<&str> {
    let (name, attempt) = text.strip_suffix(')')?.rsplit_once(" (attempt ")?;
    number(attempt).and(Some(name))
}
