//! RSpec. Neither of its formats names the tests that passed in a way that can be told apart.

use super::parser::{KnownLines, Parser};
use super::phrases::counted;
use crate::ecosystem::output::counts::OutcomeCounts;
use crate::ecosystem::output::found_runs::FoundRuns;
use crate::ecosystem::output::lines::OutputLine;
use crate::ecosystem::output::marks::{Confirmation, Marks};
use crate::ecosystem::output::names::portable;
use crate::ecosystem::output::results::{MAX_FAILING, Results};
use crate::ecosystem::output::signs::Sign;
use crate::model::receipt::TestOutcome;
use std::mem::take;

pub(super) const NAME: &str = "rspec";

#[derive(Default)]
pub(super) struct Rspec {
    marks: Marks,
    /// The line before was `Finished in …`, which the summary follows.
    follows_time: bool,
    has_failure_section: bool,
    has_pending_section: bool,
    /// Failures as the documentation format shows them, for a run that is cut short.
    failures: Results,
    last_failure: u64,
}

impl KnownLines for Rspec {
    const KNOWN_BY: &'static [Sign] = &[Sign::runner_line(
        "(files took ",
        r"Finished in .+ \(files took ",
    )];
}

impl Parser for Rspec {
    fn read(&mut self, line: &OutputLine, runs_found: &mut FoundRuns) {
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
            name_failure(rerun, runs_found);
        } else if let Some(rest) = text.strip_suffix(')') {
            self.read_documented(rest, line.position);
        } else if line.indent == 0 && text.bytes().all(|b| matches!(b, b'.' | b'*' | b'F')) {
            self.read_marks(text, runs_found);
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
    /// `name (FAILED - 1`, as the documentation format prints it before a closing parenthesis.
    fn read_documented(&mut self, text: &str, position: u64) {
        let before_number = text.trim_end_matches(|c: char| c.is_ascii_digit());
        if let Some(name) = before_number.strip_suffix(" (FAILED - ") {
            self.failures.add(name, TestOutcome::Failed);
            self.last_failure = position;
        }
    }

    fn read_marks(&mut self, row: &str, runs_found: &FoundRuns) {
        for mark in row.bytes() {
            let outcome = match mark {
                b'.' => TestOutcome::Passed,
                b'*' => TestOutcome::Skipped,
                _ => TestOutcome::Failed,
            };
            self.marks.add(None, outcome, runs_found);
        }
    }

    fn close(&mut self, counts: OutcomeCounts, errors: u64, runs_found: &mut FoundRuns) {
        // A section that lists failed or pending tests confirms a summary that counts some.
        let mut confirmation = Confirmation::Unconfirmed;
        if counts.failed > 0 && self.has_failure_section {
            self.has_failure_section = false;
            confirmation = Confirmation::Confirmed;
        }
        if counts.skipped > 0 && self.has_pending_section {
            self.has_pending_section = false;
            confirmation = Confirmation::Confirmed;
        }

        if counts.failed > 0 {
            self.failures = Results::default();
        }
        let (start, mut report) = self.marks.close(NAME, counts, confirmation, runs_found);
        report.build_errors = errors;
        runs_found.finished(start, report);
    }
}

/// After its summary, RSpec lists each failure as `rspec ./a_spec.rb:4 # name`.
fn name_failure(rerun: &str, runs_found: &mut FoundRuns) {
    if let Some((_place, name)) = rerun.split_once(" # ")
        && let Some(report) = runs_found.last_report(NAME)
        && report.failing.len() < MAX_FAILING
        && (report.failing.len() as u64) < report.failed
    {
        report.failing.push(portable(name));
    }
}

/// The counts and the load errors in `3 examples, 1 failure, 1 pending`.
fn summary(text: &str) -> Option<(OutcomeCounts, u64)> {
    let mut parts = text.split(", ");
    let (total, "example" | "examples") = counted(parts.next()?)? else {
        return None;
    };

    let mut counts = OutcomeCounts::default();
    let mut errors = 0;
    for part in parts {
        match counted(part)? {
            (count, "failure" | "failures") => counts.failed += count,
            (count, "pending") => counts.skipped += count,
            (count, what) if what.starts_with("error") => errors += count,
            _ => {}
        }
    }
    counts.passed = total.checked_sub(counts.failed + counts.skipped)?;
    Some((counts, errors))
}
