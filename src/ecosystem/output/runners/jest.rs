//! Jest. It names every test only for a single file or with `--verbose`.

use super::{Parser, before_duration, counted};
use crate::ecosystem::output::found_runs::FoundRuns;
use crate::ecosystem::output::lines::Line;
use crate::ecosystem::output::results::{Counts, Results};
use crate::model::receipt::TestOutcome;
use std::mem::take;

const NAME: &str = "jest";

#[derive(Default)]
pub(super) struct Jest {
    run: JestRun,
    summary: Option<Summary>,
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
    files: Counts,
    results: Results,
    /// From the headings of the failure sections, which have the full names.
    failures: Results,
    build_errors: u64,
}

#[derive(Default)]
struct Summary {
    files: Counts,
    tests: Option<Counts>,
    /// Lines read since the last line of the summary.
    lines_after: Option<u8>,
}

impl Parser for Jest {
    fn read(&mut self, line: &Line, runs_found: &mut FoundRuns) {
        let text = line.text;
        if line.redraws {
            self.is_live = false;
            self.summary
                .take_if(|summary| summary.lines_after.is_some());
        }
        if let Some(summary) = &mut self.summary {
            match summary.lines_after {
                // The live display can end in a progress bar.
                Some(0) if text.starts_with('█') => summary.lines_after = Some(1),
                Some(_) => self.close(runs_found),
                None if text.starts_with("Time:") => summary.lines_after = Some(0),
                None => summary.tests = summary.tests.or(totals(text, "Tests:")),
            }
        }
        if let Some(files) = totals(text, "Test Suites:") {
            self.summary = Some(Summary {
                files,
                ..Summary::default()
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
            runs_found.unfinished(start, report);
        }
    }
}

impl Jest {
    fn close(&mut self, runs_found: &mut FoundRuns) {
        let Some(summary) = self.summary.take().filter(|_| !self.is_live) else {
            return;
        };
        let Some(counts) = summary.tests else {
            return;
        };
        self.in_recap = false;
        self.run.forget_foreign(runs_found);
        // Passing files go unlisted under some reporters, and failing ones never do.
        if self.run.files.failed != summary.files.failed || self.run.start.is_none() {
            if self.run.start.is_none() {
                self.bare_summary.get_or_insert(runs_found.now);
            }
            let mut report = Results::default().report(NAME, counts);
            report.build_errors = summary.files.failed * u64::from(counts.failed == 0);
            return runs_found.finished(runs_found.now, report);
        }
        let mut run = take(&mut self.run);
        run.results.failing = run.failures.failing;
        let mut report = run.results.report(NAME, counts);
        report.build_errors = match counts.failed {
            0 => summary.files.failed,
            _ => run.build_errors,
        };
        let printed = self.bare_summary.take();
        let start = printed.filter(|&at| runs_found.has_only_since(NAME, at));
        runs_found.finished(start.or(run.start).unwrap_or(runs_found.now), report);
    }
}

impl JestRun {
    fn forget_foreign(&mut self, runs_found: &FoundRuns) {
        if self.start.is_some_and(|start| runs_found.covers(start)) {
            *self = Self::default();
        }
    }

    fn read(&mut self, line: &Line, runs_found: &FoundRuns) {
        let text = line.text;
        if text.starts_with("PASS ") || text.starts_with("FAIL ") {
            let is_script = |word: &str| word.ends_with(['s', 'x']) && word.contains('.');
            let is_vitests = text.contains(" > ") || text.ends_with(" ]");
            if line.indent <= 1 && !is_vitests && text.split(' ').any(is_script) {
                self.forget_foreign(runs_found);
                self.start.get_or_insert(line.position);
                self.files.failed += u64::from(text.starts_with('F'));
            }
        } else if self.start.is_some()
            && !text.starts_with(|c: char| c.is_ascii())
            && let Some((symbol, rest)) = text.split_once(' ')
        {
            let name = before_duration(rest).unwrap_or(rest);
            match symbol {
                "✓" => self.results.add(name, TestOutcome::Passed),
                "✕" => self.results.add(name, TestOutcome::Failed),
                "○" | "✎" => {
                    let name = name.split_once(' ').map_or(name, |(_why, name)| name);
                    self.results.add(name, TestOutcome::Skipped);
                }
                "●" if line.indent != 2 || self.files.failed == 0 || rest == "Console" => {}
                "●" if rest == "Test suite failed to run" => self.build_errors += 1,
                "●" => self.failures.add(rest, TestOutcome::Failed),
                _ => {}
            }
        }
    }
}

/// `Tests:       1 failed, 2 passed, 3 total`
fn totals(text: &str, label: &str) -> Option<Counts> {
    let list = text.strip_prefix(label)?.trim_start();
    let mut counts = Counts::default();
    for part in list.split(", ") {
        match counted(part)? {
            (count, "passed") => counts.passed += count,
            (count, "failed") => counts.failed += count,
            (count, "skipped" | "todo") => counts.skipped += count,
            _ => {}
        }
    }
    list.ends_with(" total").then_some(counts)
}
