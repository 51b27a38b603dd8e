//! Jest. It names every test only for a single file or with `--verbose`.

use super::parser::{KnownLines, Parser};
use super::phrases::{before_duration, counted};
use crate::ecosystem::output::counts::OutcomeCounts;
use crate::ecosystem::output::found_runs::FoundRuns;
use crate::ecosystem::output::lines::OutputLine;
use crate::ecosystem::output::report::TestReport;
use crate::ecosystem::output::results::Results;
use crate::ecosystem::output::signs::Sign;
use crate::model::receipt::TestOutcome;
use std::mem::take;

pub(super) const NAME: &str = "jest";
/// The indent of the heading over each failure's details.
const FAILURE_HEADING_INDENT: usize = 2;

#[derive(Default)]
pub(super) struct Jest {
    run: JestRun,
    summary: Option<JestSummary>,
    /// The first summary that no file's result came before, which a test may have printed.
    bare_summary: Option<u64>,
    /// A live display is on the terminal. It has the same totals as the summary.
    is_live: bool,
    /// Failures are printed a second time at the end of a long run.
    in_recap: bool,
}

#[derive(Default)]
struct JestRun {
    start: Option<u64>,
    files: OutcomeCounts,
    results: Results,
    /// From the headings of the failure sections, which have the full names.
    failures: Results,
    build_errors: u64,
}

#[derive(Default)]
struct JestSummary {
    files: OutcomeCounts,
    tests: Option<OutcomeCounts>,
    stage: SummaryStage,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum SummaryStage {
    #[default]
    Totals,
    /// The last line, which gives the time, has been read.
    AfterTime,
    /// A progress bar followed, as it can in the live display.
    AfterProgressBar,
}

impl KnownLines for Jest {
    const KNOWN_BY: &'static [Sign] = &[Sign::runner_line(
        "Test Suites: ",
        r"Test Suites: .*\d total$",
    )];
}

impl Parser for Jest {
    fn read(&mut self, line: &OutputLine, runs_found: &mut FoundRuns) {
        let text = line.text;
        if line.redraws {
            // A whole summary that is drawn over was part of the live display.
            self.is_live = false;
            self.summary
                .take_if(|summary| summary.stage != SummaryStage::Totals);
        }
        self.continue_summary(text, runs_found);

        if let Some(files) = totals(text, "Test Suites:") {
            self.summary = Some(JestSummary {
                files,
                ..JestSummary::default()
            });
        } else if text.starts_with("No tests found, exiting with code") {
            runs_found.nothing_to_run(NAME);
        } else if text.starts_with("RUNS ") {
            self.is_live = true;
        } else if text == "Summary of all failing tests" {
            self.in_recap = true;
        } else if !self.in_recap {
            self.run.read(line, runs_found);
        }
    }

    fn finish(&mut self, runs_found: &mut FoundRuns) {
        self.close(runs_found);
        let run = take(&mut self.run);
        if let Some(start) = run.start {
            let mut report = run.failures.failures_only(NAME);
            report.build_errors = run.build_errors;
            runs_found.cut_short(start, report);
        }
    }
}

impl Jest {
    fn continue_summary(&mut self, text: &str, runs_found: &mut FoundRuns) {
        let Some(summary) = &mut self.summary else {
            return;
        };
        match summary.stage {
            SummaryStage::Totals if text.starts_with("Time:") => {
                summary.stage = SummaryStage::AfterTime
            }
            SummaryStage::Totals => summary.tests = summary.tests.or(totals(text, "Tests:")),
            SummaryStage::AfterTime if text.starts_with('█') => {
                summary.stage = SummaryStage::AfterProgressBar
            }
            SummaryStage::AfterTime | SummaryStage::AfterProgressBar => self.close(runs_found),
        }
    }

    fn close(&mut self, runs_found: &mut FoundRuns) {
        let Some(summary) = self.summary.take() else {
            return;
        };
        let Some(counts) = summary.tests else {
            return;
        };
        if self.is_live {
            return;
        }

        self.in_recap = false;
        self.run.forget_foreign(runs_found);
        if self.run.start.is_none() {
            self.bare_summary.get_or_insert(runs_found.now);
        }

        // Only the failing files are compared, since some reporters do not list the passing ones.
        let (start, mut report) = match self.run.start {
            Some(start) if self.run.files.failed == summary.files.failed => {
                self.take_run(start, counts, runs_found)
            }
            _ => (runs_found.now, Results::default().report(NAME, counts)),
        };
        // If no test failed, then each failed file is one that did not load.
        if counts.failed == 0 {
            report.build_errors = summary.files.failed;
        }
        runs_found.finished(start, report);
    }

    /// The start and the report of the run in progress, whose first file is at `first_file`.
    fn take_run(
        &mut self,
        first_file: u64,
        counts: OutcomeCounts,
        runs_found: &FoundRuns,
    ) -> (u64, TestReport) {
        let mut run = take(&mut self.run);
        run.results.failing = run.failures.failing;
        let mut report = run.results.report(NAME, counts);
        report.build_errors = run.build_errors;

        let start = match self.bare_summary.take() {
            Some(printed) if runs_found.has_only_since(NAME, printed) => printed,
            _ => first_file,
        };
        (start, report)
    }
}

impl JestRun {
    fn forget_foreign(&mut self, runs_found: &FoundRuns) {
        if self.start.is_some_and(|start| runs_found.covers(start)) {
            *self = Self::default();
        }
    }

    fn read(&mut self, line: &OutputLine, runs_found: &FoundRuns) {
        let text = line.text;
        if text.starts_with("PASS ") || text.starts_with("FAIL ") {
            self.read_file_result(line, runs_found);
        } else if self.start.is_some() && !text.starts_with(|c: char| c.is_ascii()) {
            self.read_test_result(line);
        }
    }

    /// `PASS src/a.test.js`
    fn read_file_result(&mut self, line: &OutputLine, runs_found: &FoundRuns) {
        let text = line.text;
        let is_from_vitest = text.contains(" > ") || text.ends_with(" ]");
        if line.indent > 1 || is_from_vitest || !text.split(' ').any(looks_like_script) {
            return;
        }

        self.forget_foreign(runs_found);
        self.start.get_or_insert(line.position);
        if text.starts_with("FAIL ") {
            self.files.failed += 1;
        }
    }

    /// `✓ adds (2 ms)`, or the heading `● suite › subtracts`.
    fn read_test_result(&mut self, line: &OutputLine) {
        let Some((symbol, rest)) = line.text.split_once(' ') else {
            return;
        };
        let name = before_duration(rest).unwrap_or(rest);
        match symbol {
            "✓" => self.results.add(name, TestOutcome::Passed),
            "✕" => self.results.add(name, TestOutcome::Failed),
            "○" | "✎" => {
                let name = name.split_once(' ').map_or(name, |(_why, name)| name);
                self.results.add(name, TestOutcome::Skipped);
            }
            "●" if line.indent == FAILURE_HEADING_INDENT && self.files.failed > 0 => match rest {
                "Console" => {}
                "Test suite failed to run" => self.build_errors += 1,
                _ => self.failures.add(rest, TestOutcome::Failed),
            },
            _ => {}
        }
    }
}

/// `Tests:       1 failed, 2 passed, 3 total`
fn totals(text: &str, label: &str) -> Option<OutcomeCounts> {
    let list = text.strip_prefix(label)?.trim_start();
    if !list.ends_with(" total") {
        return None;
    }

    let mut counts = OutcomeCounts::default();
    for part in list.split(", ") {
        match counted(part)? {
            (count, "passed") => counts.passed += count,
            (count, "failed") => counts.failed += count,
            (count, "skipped" | "todo") => counts.skipped += count,
            _ => {}
        }
    }
    Some(counts)
}

/// A name such as `a.test.js` or `b.tsx`.
fn looks_like_script(word: &str) -> bool {
    word.ends_with(['s', 'x']) && word.contains('.')
}
