//! Perl's `prove`, and `make test` through Test::Harness. Its run replaces the TAP that `-v` shows.

use super::parser::{KnownLines, Parser};
use super::tap;
use crate::ecosystem::output::counts::{OutcomeCounts, number};
use crate::ecosystem::output::found_runs::FoundRuns;
use crate::ecosystem::output::lines::OutputLine;
use crate::ecosystem::output::names::portable;
use crate::ecosystem::output::report::TestReport;
use crate::ecosystem::output::results::Results;
use crate::ecosystem::output::signs::Sign;
use crate::model::receipt::TestOutcome;
use std::collections::HashSet;
use std::mem::take;

pub(super) const NAME: &str = "prove";
const MAX_FILES: usize = 10_000;

#[derive(Default)]
pub(super) struct Prove {
    run: ProveRun,
    /// From the line before, if it was `Files=2, Tests=5, …`.
    totals: Option<Totals>,
}

struct Totals {
    files: u64,
    tests: u64,
}

#[derive(Default)]
struct ProveRun {
    /// The first line about a file.
    start: Option<u64>,
    /// Other programs print `name .. ok` too, though hardly of a `.t` file.
    is_certain: bool,
    is_in_report: bool,
    /// The files that were skipped whole, and the names of those that failed.
    files: Results,
    failed_tests: u64,
    /// Files that failed with no failed test: by their exit status, their plan or a bail-out.
    broken_files: u64,
    /// The file that the report is on, while no failure of it is counted.
    blameless_file: Option<String>,
    /// Files that were shown to fail before the report.
    early_failures: Results,
    last_file: String,
    /// The `.t` files that were named.
    perl_files: HashSet<String>,
    bailed_out: bool,
}

impl KnownLines for Prove {
    const KNOWN_BY: &'static [Sign] = &[Sign::runner_line(
        "wallclock secs",
        r"Files=\d+, Tests=\d+, +\d+ wallclock",
    )];
}

impl Parser for Prove {
    fn read(&mut self, line: &OutputLine, runs_found: &mut FoundRuns) {
        let text = line.text;
        if let Some(totals) = self.totals.take()
            && let Some(result) = text.strip_prefix("Result: ")
        {
            take(&mut self.run).record(&totals, result, runs_found);
        } else if let Some(counts) = text.strip_prefix("Files=") {
            self.totals = totals(counts);
        } else if self.run.is_in_report {
            self.run.read_report(text);
        } else if line.indent == 0 {
            self.run.read_progress(line, runs_found);
        }
    }

    fn finish(&mut self, runs_found: &mut FoundRuns) {
        let run = take(&mut self.run);
        let (Some(start), true) = (run.start, run.is_certain) else {
            return;
        };
        let mut report = run.early_failures.failures_only(NAME);
        // Under `-v`, the TAP reader has counted the failures.
        if runs_found
            .runs_since(start)
            .any(|tap| tap.report.failed > 0)
        {
            report = Results::default().failures_only(NAME);
        }
        runs_found.abandoned(start, report);
    }
}

impl ProveRun {
    fn read_progress(&mut self, line: &OutputLine, runs_found: &FoundRuns) {
        let text = line.text;
        if let Some((file, status)) = file_line(text) {
            self.read_file(file, status, runs_found);
        } else if text == "Test Summary Report" {
            self.is_in_report = true;
        } else if text.starts_with("Bailout called.  Further testing stopped:") {
            self.bailed_out = true;
        } else if self.is_certain && text.starts_with("Failed ") && text.ends_with(" subtests") {
            self.early_failures
                .add(&self.last_file, TestOutcome::Failed);
        }
    }

    fn read_file(&mut self, file: &str, status: &str, runs_found: &FoundRuns) {
        let is_perl_test = file.ends_with(".t");
        let is_stale = |start| runs_found.covers(start) || (is_perl_test && !self.is_certain);
        if self.start.is_none_or(is_stale) {
            *self = Self {
                start: Some(runs_found.now),
                is_certain: is_perl_test,
                // Without a terminal, a bail-out is printed before its file's name.
                bailed_out: self.bailed_out,
                ..Self::default()
            };
        }

        if is_perl_test && self.perl_files.len() < MAX_FILES {
            self.perl_files.insert(portable(file));
        }
        file.clone_into(&mut self.last_file);
        if status.starts_with("skipped: ") {
            self.files.add(file, TestOutcome::Skipped);
        }
    }

    /// A line of the report on the files that have problems. A to-do test that passed is none.
    fn read_report(&mut self, text: &str) {
        if let Some((file, failed)) = reported_file(text) {
            self.failed_tests += failed;
            self.blameless_file = None;
            if failed > 0 {
                self.files.name_failure(file);
            } else {
                self.blameless_file = Some(file.to_owned());
            }
        } else if (text.starts_with("Non-zero ") || text.starts_with("Parse errors: "))
            && let Some(file) = self.blameless_file.take()
        {
            self.broken_files += 1;
            self.files.name_failure(&file);
        }
    }

    fn record(mut self, totals: &Totals, result: &str, runs_found: &mut FoundRuns) {
        let start = match self.start {
            Some(start) if self.is_certain || runs_found.has_only_since(tap::NAME, start) => start,
            _ => runs_found.now,
        };

        // Only the TAP that `-v` shows has the names of tests, and which of them were skipped.
        let runs = runs_found.runs_since(start);
        let taps = runs.filter(|run| run.report.runners == [tap::NAME]);
        let shown = TestReport::sum(taps.map(|run| run.report.clone())).unwrap_or_default();
        let skipped_files = self.files.counts.skipped;
        if shown.failed > 0 && shown.failed == self.failed_tests && self.broken_files == 0 {
            self.files.failing.clear();
        }
        for (name, outcome) in shown.outcomes.iter().flatten() {
            self.files.add(name, *outcome);
        }

        let mut counts = OutcomeCounts::new(
            totals
                .tests
                .saturating_sub(self.failed_tests + shown.skipped),
            self.failed_tests + self.broken_files,
            shown.skipped + skipped_files,
        );
        if result == "FAIL" || self.bailed_out {
            counts.failed = counts.failed.max(1);
        }
        let mut report = self.files.report(NAME, counts);
        report.subtests_run = shown.subtests_run;
        // The other files were those of an earlier run, which never gave its summary.
        report.unfinished = self.perl_files.len() as u64 > totals.files;
        runs_found.finished(start, report);
    }
}

/// The file and what follows the dots in `t/a.t .... ok`. `--timer` puts the time before it.
fn file_line(text: &str) -> Option<(&str, &str)> {
    let text = match text.as_bytes() {
        [b'[', _, _, b':', _, _, b':', _, _, b']', b' ', ..] => &text["[00:00:00] ".len()..],
        _ => text,
    };
    let (file, rest) = text.split_at(memchr::memchr(b' ', text.as_bytes())?);
    let status = rest.strip_prefix(" ..")?.trim_start_matches('.');
    if !file.contains(['/', '.']) {
        return None;
    }
    Some((file, status.trim_start()))
}

/// The file and its failed tests in `t/a.t (Wstat: 256 (exited 1) Tests: 3 Failed: 1)`.
fn reported_file(text: &str) -> Option<(&str, u64)> {
    let (rest, failed) = text.strip_suffix(')')?.rsplit_once(" Failed: ")?;
    let (file, _) = rest.split_once("(Wstat: ")?;
    Some((file.trim_end(), number(failed)?))
}

/// `2, Tests=5,  0 wallclock secs`
fn totals(text: &str) -> Option<Totals> {
    let (files, rest) = text.split_once(", Tests=")?;
    Some(Totals {
        files: number(files)?,
        tests: number(rest.split(',').next()?)?,
    })
}
