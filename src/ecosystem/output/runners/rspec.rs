//! RSpec. Neither of its formats names the tests that passed in a way that can be told apart.

use super::{Parser, counted};
use crate::ecosystem::output::found_runs::FoundRuns;
use crate::ecosystem::output::lines::Line;
use crate::ecosystem::output::marks::Marks;
use crate::ecosystem::output::results::{Counts, MAX_FAILING, Results, portable};
use crate::model::receipt::TestOutcome;
use std::mem::take;

const NAME: &str = "rspec";

#[derive(Default)]
pub(super) struct Rspec {
    marks: Marks,
    follows_time: bool,
    has_failure_section: bool,
    has_pending_section: bool,
    /// Failures as the documentation format shows them, for a run that is cut short.
    failures: Results,
    last_failure: u64,
}

impl Parser for Rspec {
    fn read(&mut self, line: &Line, runs_found: &mut FoundRuns) {
        let text = line.text;
        if take(&mut self.follows_time)
            && let Some((counts, errors)) = summary(text)
        {
            self.close(counts, errors, runs_found);
        } else if text.starts_with("Finished in ") {
            self.follows_time = true;
        } else if text == "Failures:" {
            self.has_failure_section = true;
            self.marks.begin(runs_found);
        } else if text.starts_with("Pending: (Failures listed here") {
            self.has_pending_section = true;
            self.marks.begin(runs_found);
        } else if let Some(rerun) = text.strip_prefix("rspec ") {
            if let Some((_place, name)) = rerun.split_once(" # ")
                && let Some(report) = runs_found.last_report(NAME)
                && report.failing.len() < MAX_FAILING
                && (report.failing.len() as u64) < report.failed
            {
                report.failing.push(portable(name));
            }
        } else if let Some(rest) = text.strip_suffix(')') {
            let rest = rest.trim_end_matches(|c: char| c.is_ascii_digit());
            if let Some(name) = rest.strip_suffix(" (FAILED - ") {
                self.failures.add(name, TestOutcome::Failed);
                self.last_failure = line.position;
            }
        } else if line.indent == 0 && text.bytes().all(|b| matches!(b, b'.' | b'*' | b'F')) {
            for mark in text.bytes() {
                let outcome = match mark {
                    b'.' => TestOutcome::Passed,
                    b'*' => TestOutcome::Skipped,
                    _ => TestOutcome::Failed,
                };
                self.marks.add(None, outcome, runs_found);
            }
        }
    }

    fn finish(&mut self, runs_found: &mut FoundRuns) {
        if self.failures.counts.failed > 0 {
            let failures = take(&mut self.failures);
            runs_found.unfinished(self.last_failure, failures.failures_only(NAME));
        }
    }
}

impl Rspec {
    fn close(&mut self, counts: Counts, errors: u64, runs_found: &mut FoundRuns) {
        let is_confirmed = (counts.failed > 0 && take(&mut self.has_failure_section))
            | (counts.skipped > 0 && take(&mut self.has_pending_section));
        if counts.failed > 0 {
            self.failures = Results::default();
        }
        let (start, mut report) = self.marks.close(NAME, counts, is_confirmed, runs_found);
        report.build_errors = errors;
        runs_found.finished(start, report);
    }
}

/// The counts and the load errors in `3 examples, 1 failure, 1 pending`.
fn summary(text: &str) -> Option<(Counts, u64)> {
    let mut parts = text.split(", ").map(counted);
    let (total, "example" | "examples") = parts.next()?? else {
        return None;
    };
    let (mut counts, mut errors) = (Counts::default(), 0);
    for part in parts {
        match part? {
            (count, "failure" | "failures") => counts.failed += count,
            (count, "pending") => counts.skipped += count,
            (count, what) if what.starts_with("error") => errors += count,
            _ => {}
        }
    }
    counts.passed = total.checked_sub(counts.failed + counts.skipped)?;
    Some((counts, errors))
}
