//! ctest. Each test is a program, and the tests inside that program are not counted.

use super::parser::{KnownLines, Parser};
use super::phrases::split_digits;
use crate::ecosystem::output::counts::{OutcomeCounts, number};
use crate::ecosystem::output::found_runs::FoundRuns;
use crate::ecosystem::output::lines::OutputLine;
use crate::ecosystem::output::names::portable;
use crate::ecosystem::output::report::TestReport;
use crate::ecosystem::output::results::{MAX_FAILING, MAX_NAMES_BYTES, Results, stored_size};
use crate::ecosystem::output::signs::Sign;
use crate::model::receipt::TestOutcome;
use std::collections::BTreeMap;
use std::mem::take;

pub(super) const NAME: &str = "ctest";
/// How many runs can be in progress at once, each inside the one before.
const MAX_DEPTH: usize = 16;

#[derive(Default)]
pub(super) struct Ctest {
    /// The runs in progress, innermost last.
    runs: Vec<CtestRun>,
    /// The last summary stood without its tests' lines, so the lists that follow it are needed.
    needs_lists: bool,
    /// Of the names in all of `runs`.
    names_bytes: usize,
}

#[derive(Default)]
struct CtestRun {
    /// Where its first test started. The header is printed even if no test is to run.
    start: Option<u64>,
    expected: u64,
    /// The latest attempt at each test, by the test's number.
    tests: BTreeMap<u64, CtestTest>,
}

struct CtestTest {
    name: String,
    status: CtestStatus,
    failed_before: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum CtestStatus {
    Passed,
    Failed,
    Skipped,
    /// The summary leaves these out.
    Disabled,
    /// Its program is missing, or its fixture failed. The summary calls that a failure.
    NotRun,
}

impl KnownLines for Ctest {
    const KNOWN_BY: &'static [Sign] = &[
        Sign::runner_line("Test project /", r"Test project /"),
        Sign::runner_line("% tests passed", r"\d+% tests passed"),
    ];
}

impl Parser for Ctest {
    fn read(&mut self, line: &OutputLine, runs_found: &mut FoundRuns) {
        let text = line.text;
        if text.starts_with(|c: char| c.is_ascii_digit()) {
            self.read_numbered(line, runs_found);
        } else if text.starts_with("Test project ") && line.indent == 0 {
            self.open();
        } else if text == "No tests were found!!!" {
            runs_found.nothing_to_run(NAME);
        } else if let Some(run) = self.runs.last_mut() {
            if is_start(text) {
                run.start.get_or_insert(line.position);
            } else {
                // Under `--repeat`, only one attempt at a test has a counter before it.
                self.read_result(text, line.position);
            }
        }
    }

    fn finish(&mut self, runs_found: &mut FoundRuns) {
        for run in take(&mut self.runs) {
            if let Some(start) = run.start {
                runs_found.abandoned(start, run.results().failures_only(NAME));
            }
        }
    }
}

impl Ctest {
    fn open(&mut self) {
        self.runs.pop_if(|run| run.start.is_none());
        if self.runs.len() < MAX_DEPTH {
            self.runs.push(CtestRun::default());
        }
    }

    fn read_numbered(&mut self, line: &OutputLine, runs_found: &mut FoundRuns) {
        let (_, rest) = split_digits(line.text);
        if let Some(rest) = rest.strip_prefix("% tests passed") {
            if let Some(summary) = summary(rest) {
                self.close(summary, runs_found);
            }
        } else if let Some(listed) = rest.strip_prefix(" - ") {
            if self.needs_lists && line.indent > 0 {
                read_listed(listed, runs_found);
            }
        } else if let Some((expected, result)) = after_counter(rest)
            && let Some(run) = self.runs.last_mut()
        {
            run.expected = expected;
            self.read_result(result, line.position);
        }
    }

    fn read_result(&mut self, text: &str, position: u64) {
        let (Some(run), Some((number, name, status))) = (self.runs.last_mut(), result(text)) else {
            return;
        };
        run.start.get_or_insert(position);

        if let Some(test) = run.tests.get_mut(&number) {
            test.failed_before |= test.status == CtestStatus::Failed;
            test.status = status;
        } else if self.names_bytes < MAX_NAMES_BYTES {
            let name = portable(name);
            self.names_bytes += stored_size(&name);
            let test = CtestTest {
                name,
                status,
                failed_before: false,
            };
            run.tests.insert(number, test);
        }
    }

    /// `summary` has the skipped tests among those that passed.
    fn close(&mut self, summary: OutcomeCounts, runs_found: &mut FoundRuns) {
        // A run that a test printed may have had no test to start.
        if self.runs.len() > 1 {
            self.runs.pop_if(|run| run.start.is_none());
        }
        let run = self.runs.pop().unwrap_or_default();
        if self.runs.is_empty() {
            self.names_bytes = 0;
        }

        self.needs_lists = run.as_summarised() != summary;
        let report = if self.needs_lists {
            Results::default().report(NAME, summary)
        } else {
            run.report()
        };
        runs_found.finished(run.start.unwrap_or(runs_found.now), report);
    }
}

impl CtestRun {
    fn count(&self, statuses: &[CtestStatus]) -> u64 {
        let tests = self.tests.values();
        tests.filter(|test| statuses.contains(&test.status)).count() as u64
    }

    fn as_summarised(&self) -> OutcomeCounts {
        OutcomeCounts::new(
            self.count(&[CtestStatus::Passed, CtestStatus::Skipped]),
            self.count(&[CtestStatus::Failed, CtestStatus::NotRun]),
            0,
        )
    }

    fn results(&self) -> Results {
        let mut results = Results::default();
        for test in self.tests.values() {
            let outcome = match test.status {
                CtestStatus::Passed => TestOutcome::Passed,
                CtestStatus::Failed => TestOutcome::Failed,
                CtestStatus::Skipped | CtestStatus::Disabled => TestOutcome::Skipped,
                CtestStatus::NotRun => continue,
            };
            results.add(&test.name, outcome);
            if test.failed_before && outcome == TestOutcome::Passed {
                results.name_retried(&test.name);
            }
        }
        results
    }

    fn report(&self) -> TestReport {
        let results = self.results();
        let counts = results.counts;
        TestReport {
            build_errors: self.count(&[CtestStatus::NotRun]),
            // `--stop-time` ends a run early, and its summary is of the tests that ran.
            unfinished: (self.tests.len() as u64) < self.expected,
            ..results.report(NAME, counts)
        }
    }
}

/// `Start 12: name`
fn is_start(text: &str) -> bool {
    let test = text.strip_prefix("Start ");
    test.and_then(|test| test.split_once(": "))
        .is_some_and(|(digits, _)| number(digits.trim_start()).is_some())
}

/// The number of tests and the rest of the line, from `/4 Test #1: …`.
fn after_counter(text: &str) -> Option<(u64, &str)> {
    let (expected, rest) = text.strip_prefix('/')?.split_once(' ')?;
    if !rest.starts_with("Test ") {
        return None;
    }
    Some((number(expected)?, rest))
}

/// `Test  #2: name .....***Failed    0.01 sec`
fn result(text: &str) -> Option<(u64, &str, CtestStatus)> {
    let test = text.strip_prefix("Test ")?.trim_start().strip_prefix('#')?;
    let (digits, rest) = test.strip_suffix(" sec")?.split_once(": ")?;
    let (name, status) = match rest.split_once(".***") {
        Some((name, words)) => (name, status(words)),
        None => (rest.rsplit_once(".   Passed ")?.0, CtestStatus::Passed),
    };
    let name = name.trim_end_matches('.').trim_end();
    Some((number(digits)?, name, status))
}

fn status(words: &str) -> CtestStatus {
    if words.starts_with("Skipped") {
        CtestStatus::Skipped
    } else if words.starts_with("Not Run (Disabled)") {
        CtestStatus::Disabled
    } else if words.starts_with("Not Run") {
        CtestStatus::NotRun
    } else {
        CtestStatus::Failed
    }
}

/// What follows `75% tests passed`: `, 1 tests failed out of 4`, or just ` out of 4`.
fn summary(text: &str) -> Option<OutcomeCounts> {
    let (failures, total) = text.split_once(" out of ")?;
    let failed = match failures.strip_prefix(", ") {
        Some(failures) => number(failures.split(' ').next()?)?,
        None => 0,
    };
    let passed = number(total)?.checked_sub(failed)?;
    Some(OutcomeCounts::new(passed, failed, 0))
}

/// `name (Skipped)`, from the lists after the summary. Labels may follow it.
fn read_listed(text: &str, runs_found: &mut FoundRuns) {
    let (Some((name, why)), Some(report)) = (text.rsplit_once(" ("), runs_found.last_report(NAME))
    else {
        return;
    };

    if why.starts_with("Skipped)") && report.passed > 0 {
        report.passed -= 1;
        report.skipped += 1;
    } else if why.starts_with("Disabled)") {
        report.skipped += 1;
        report.outcomes = None;
    } else if report.failing.len() < MAX_FAILING && (report.failing.len() as u64) < report.failed {
        report.failing.push(portable(name));
    }
}
