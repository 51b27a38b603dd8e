//! `cargo nextest run`.

use super::{Parser, counted};
use crate::ecosystem::output::found_runs::{FoundRuns, Kind};
use crate::ecosystem::output::lines::Line;
use crate::ecosystem::output::results::{Counts, MAX_FAILING, Results, number};
use crate::model::receipt::TestOutcome;
use regex::Regex;
use std::sync::LazyLock;

const NAME: &str = "nextest";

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
    .ok()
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
    relays_output: bool,
    /// After a signal, nextest counts the tests that it stops as failed.
    was_stopped: bool,
}

impl Parser for Nextest {
    fn read(&mut self, line: &Line, runs_found: &mut FoundRuns) {
        let text = line.text;
        let may_hold_event = self.run.is_some()
            || text.starts_with("Starting ") && text.contains(" across ")
            || text.starts_with("Summary [")
            || text.starts_with("Nextest run ID ")
            || text.starts_with('─') && text.contains("  S");
        if !may_hold_event {
            return;
        }
        for event in EVENT.iter().flat_map(|event| event.captures_iter(text)) {
            let field = |name| event.name(name).map(|found| found.as_str());
            if let Some(expected) = field("start").and_then(number) {
                self.open(expected, line);
            } else if let Some(summary) = field("summary") {
                self.close(summary, runs_found);
            } else if let Some(run) = self.run.as_mut().filter(|run| run.nested == 0) {
                run.was_stopped |= field("stop").is_some();
                if let (Some(status), Some(name)) = (field("status"), field("name")) {
                    run.read_status(status, name, field("retry").is_some());
                }
            }
        }
    }

    fn finish(&mut self, runs_found: &mut FoundRuns) {
        if let Some(run) = self.run.take() {
            runs_found.abandoned(run.start, run.results.failures_only(NAME));
        }
    }
}

impl Nextest {
    fn open(&mut self, expected: u64, line: &Line) {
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
        let mut counts = Counts::default();
        for (count, what) in summary.split(", ").filter_map(counted) {
            match what.split(" (").next() {
                Some("passed") => counts.passed += count,
                Some("failed" | "exec failed" | "timed out") => counts.failed += count,
                Some("skipped") => counts.skipped += count,
                _ => {}
            }
        }
        let ran = counts.passed + counts.failed;
        let Some(mut run) = self.run.take() else {
            return runs_found.finished(runs_found.now, Results::default().report(NAME, counts));
        };
        if run.nested > 0 || ran > run.expected {
            run.nested = run.nested.saturating_sub(1);
            self.run = Some(run);
        } else if run.was_stopped {
            runs_found.record(Kind::Uncounted, run.start, run.results.failures_only(NAME));
        } else {
            for name in &run.retrying {
                run.results.add(name, TestOutcome::Failed);
            }
            let kind = match run.relays_output {
                true => Kind::Relaying,
                false => Kind::Finished,
            };
            runs_found.record(kind, run.start, run.results.report(NAME, counts));
        }
    }
}

impl NextestRun {
    fn read_status(&mut self, status: &str, name: &str, is_retry: bool) {
        let outcome = match status {
            _ if self.was_stopped => return,
            "START" => return self.relays_output = true,
            "PASS" | "LEAK" | "TIMEOUT-PASS" => TestOutcome::Passed,
            "SKIP" => TestOutcome::Skipped,
            "ABORT" | "XFAIL" | "TIMEOUT" | "TMT" | "SEGV" | "ABRT" => TestOutcome::Failed,
            _ if status.starts_with("SIG") || status.contains("FAIL") => TestOutcome::Failed,
            _ => return,
        };
        self.retrying.retain(|other| other != name);
        if !is_retry || outcome != TestOutcome::Failed {
            self.results.add(name, outcome);
        } else if self.retrying.len() < MAX_FAILING {
            self.retrying.push(name.to_owned());
        }
    }
}
