//! `cargo nextest run`.

use super::parser::{KnownLines, Parser};
use super::phrases::counted;
use crate::ecosystem::output::counts::{OutcomeCounts, number};
use crate::ecosystem::output::found_runs::{FoundRuns, ReportKind};
use crate::ecosystem::output::lines::OutputLine;
use crate::ecosystem::output::results::{MAX_FAILING, Results};
use crate::ecosystem::output::signs::Sign;
use crate::model::error::OrLog;
use crate::model::receipt::TestOutcome;
use regex::{Captures, Regex};
use std::sync::LazyLock;

pub(super) const NAME: &str = "nextest";

/// On a terminal nextest pads its lines to the full width instead of ending them, so several
/// events can share one line.
static EVENT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(concat!(
        r"(?-u)(?:^|  )(?:Starting (?<start>\d+) tests? across \d+ binar",
        r"|Summary \[[ \d.]+s\] \d+(?:/\d+)? tests? run: (?<summary>[!-~]+(?: [!-~]+)*)",
        r"|(?:Cancell?ing|Killing) due to (?:second )?(?<stop>signal|interrupt))",
        r"|(?:^| )(?<retry>TRY \d+ )?(?<status>[A-Z][A-Z+-]+) \[[ \d.>s]+\] (?:\((?u:[^)])*\) )?",
        r"(?<name>[!-~]+ (?u:[^\s─])+)",
    ))
    .or_log("compile the pattern for nextest's events")
});

#[derive(Default)]
pub(super) struct Nextest {
    run: Option<NextestRun>,
}

#[derive(Default)]
struct NextestRun {
    start: u64,
    expected: u64,
    results: Results,
    /// Tests whose latest attempt failed, and which may be tried again.
    retrying: Vec<String>,
    /// Runs that its tests started, and whose summaries are still to come.
    nested: u32,
    /// Each test's own output is passed on, with its harness's report in it.
    relays_output: bool,
    /// After a signal, nextest counts the tests that it stops as failed.
    was_stopped: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum TestAttempt {
    Only,
    /// Marked `TRY 2` or the like, so another attempt may follow.
    Numbered,
}

impl KnownLines for Nextest {
    const KNOWN_BY: &'static [Sign] = &[
        Sign::runner_line(" across ", r"    Starting \d+ tests? across \d"),
        Sign::runner_line("Summary [", r"     Summary \[[ \d.]+s\] \d"),
    ];
}

impl Parser for Nextest {
    fn read(&mut self, line: &OutputLine, runs_found: &mut FoundRuns) {
        if self.run.is_none() && !may_start_or_end_run(line.text) {
            return;
        }
        let Some(pattern) = &*EVENT else {
            return;
        };
        for event in pattern.captures_iter(line.text) {
            self.read_event(&event, line, runs_found);
        }
    }

    fn finish(&mut self, runs_found: &mut FoundRuns) {
        if let Some(run) = self.run.take() {
            runs_found.abandoned(run.start, run.results.failures_only(NAME));
        }
    }
}

impl Nextest {
    fn read_event(&mut self, event: &Captures, line: &OutputLine, runs_found: &mut FoundRuns) {
        let field = |name| event.name(name).map(|found| found.as_str());
        if let Some(expected) = field("start").and_then(number) {
            self.open(expected, line);
        } else if let Some(summary) = field("summary") {
            self.close(summary, runs_found);
        } else if let Some(run) = &mut self.run
            && run.nested == 0
        {
            run.was_stopped |= field("stop").is_some();
            if let Some(status) = field("status")
                && let Some(name) = field("name")
            {
                let attempt = match field("retry") {
                    Some(_) => TestAttempt::Numbered,
                    None => TestAttempt::Only,
                };
                run.read_status(status, name, attempt);
            }
        }
    }

    fn open(&mut self, expected: u64, line: &OutputLine) {
        match &mut self.run {
            Some(run) => run.nested = run.nested.saturating_add(1),
            None => {
                self.run = Some(NextestRun {
                    start: line.position,
                    expected,
                    ..NextestRun::default()
                });
            }
        }
    }

    fn close(&mut self, summary: &str, runs_found: &mut FoundRuns) {
        let counts = totals(summary);
        let Some(mut run) = self.run.take() else {
            runs_found.finished(runs_found.now, Results::default().report(NAME, counts));
            return;
        };

        let was_printed_by_test = run.nested > 0 || counts.passed + counts.failed > run.expected;
        if was_printed_by_test {
            run.nested = run.nested.saturating_sub(1);
            self.run = Some(run);
        } else {
            run.record(counts, runs_found);
            // A quiet run shows no attempts, and only counts them: `2 passed (1 flaky)`.
            if summary.contains(" flaky")
                && let Some(report) = runs_found.last_report(NAME)
            {
                report.retried.get_or_insert_default();
            }
        }
    }
}

impl NextestRun {
    fn read_status(&mut self, status: &str, name: &str, attempt: TestAttempt) {
        if self.was_stopped {
            return;
        }
        if status == "START" {
            self.relays_output = true;
            return;
        }
        let Some(outcome) = outcome(status) else {
            return;
        };

        self.retrying.retain(|other| other != name);
        if attempt == TestAttempt::Only || outcome != TestOutcome::Failed {
            self.results.add(name, outcome);
            if attempt == TestAttempt::Numbered && outcome == TestOutcome::Passed {
                self.results.name_retried(name);
            }
        } else if self.retrying.len() < MAX_FAILING {
            self.retrying.push(name.to_owned());
        }
    }

    fn record(mut self, counts: OutcomeCounts, runs_found: &mut FoundRuns) {
        if self.was_stopped {
            runs_found.record(
                ReportKind::Uncounted,
                self.start,
                self.results.failures_only(NAME),
            );
            return;
        }

        for name in &self.retrying {
            self.results.add(name, TestOutcome::Failed);
        }
        let kind = if self.relays_output {
            ReportKind::Relaying
        } else {
            ReportKind::Finished
        };
        runs_found.record(kind, self.start, self.results.report(NAME, counts));
    }
}

/// A quick test, which spares ordinary lines the regular expression.
fn may_start_or_end_run(text: &str) -> bool {
    (text.starts_with("Starting ") && text.contains(" across "))
        || text.starts_with("Summary [")
        || text.starts_with("Nextest run ID ")
        || (text.starts_with('─') && text.contains("  S"))
}

fn outcome(status: &str) -> Option<TestOutcome> {
    match status {
        "PASS" | "LEAK" | "TIMEOUT-PASS" => Some(TestOutcome::Passed),
        "SKIP" => Some(TestOutcome::Skipped),
        "ABORT" | "XFAIL" | "TIMEOUT" | "TMT" | "SEGV" | "ABRT" => Some(TestOutcome::Failed),
        _ if status.starts_with("SIG") || status.contains("FAIL") => Some(TestOutcome::Failed),
        _ => None,
    }
}

/// `2 passed (1 slow), 1 failed, 1 skipped`
fn totals(summary: &str) -> OutcomeCounts {
    let mut counts = OutcomeCounts::default();
    for (count, what) in summary.split(", ").filter_map(counted) {
        match what.split(" (").next() {
            Some("passed") => counts.passed += count,
            Some("failed" | "exec failed" | "timed out") => counts.failed += count,
            Some("skipped") => counts.skipped += count,
            _ => {}
        }
    }
    counts
}
