//! `dotnet test`, with VSTest or Microsoft.Testing.Platform, and with or without the terminal
//! logger. Projects run side by side, so a summary ends some run, and not the latest.

use super::parser::{KnownLines, Parser};
use super::phrases::labelled;
use crate::ecosystem::output::counts::{OutcomeCounts, number};
use crate::ecosystem::output::found_runs::FoundRuns;
use crate::ecosystem::output::lines::OutputLine;
use crate::ecosystem::output::report::TestReport;
use crate::ecosystem::output::results::Results;
use crate::ecosystem::output::signs::Sign;
use std::mem::take;

pub(super) const NAME: &str = "dotnet";

const ABORT_MESSAGES: [&str; 4] = [
    "Test Run Aborted",
    "Test Run Canceled.",
    "The active test run was aborted.",
    "The active Test Run was aborted ",
];

#[derive(Default)]
pub(super) struct Dotnet {
    /// The projects that VSTest has started and not summed up.
    open_projects: u64,
    /// Microsoft.Testing.Platform has started, and gives one summary for all projects.
    is_platform_open: bool,
    /// A summary with a count on each line, as far as it has been read.
    block: Option<SummaryBlock>,
    /// The names of the failures since the last summary.
    failures: Results,
    /// The sum of the summaries since the last build ended.
    summarised: OutcomeCounts,
    has_build_error: bool,
    /// VSTest said that the run failed, which it may for an error outside any test.
    has_failed_run: bool,
    has_failed_test: bool,
}

#[derive(Default)]
struct SummaryBlock {
    counts: OutcomeCounts,
    /// Microsoft.Testing.Platform's word on the run, such as `Passed!`.
    verdict: Option<PlatformVerdict>,
}

#[derive(Clone, Copy, PartialEq)]
enum PlatformVerdict {
    Whole,
    Failed,
    CutShort,
}

impl KnownLines for Dotnet {
    const KNOWN_BY: &'static [Sign] = &[
        Sign::runner_line("Test run for /", r"Test run for /"),
        Sign::runner_line("!  - Failed: ", r"\w+!  - Failed: +\d"),
        Sign::runner_line(
            "summary: ",
            r"Test (?:run )?summary: (?:total|Passed|Failed)",
        ),
    ];
}

impl Parser for Dotnet {
    fn read(&mut self, line: &OutputLine, runs_found: &mut FoundRuns) {
        let text = line.text;
        if self.block.is_some() && self.read_block(line, runs_found) {
            return;
        }
        // What a test prints is shown further in.
        if line.indent > 2 {
            return;
        }

        match text.as_bytes().first() {
            Some(b'T') => self.read_run_line(text, runs_found),
            Some(b'P' | b'F' | b'S' | b'f') => self.read_outcome(text, runs_found),
            Some(b'N') if is_without_tests(text) => {
                self.open_projects = self.open_projects.saturating_sub(1);
                runs_found.nothing_to_run(NAME);
            }
            Some(b'R') if text.starts_with("Running tests from ") && text.ends_with(')') => {
                self.is_platform_open |= text.contains(".dll (") || text.contains(".exe (");
            }
            Some(b'B') if text.starts_with("Build ") => self.end_build(text, runs_found),
            Some(b'/') if is_compiler_error(text) => self.count_build_error(runs_found),
            _ => {}
        }
    }

    fn finish(&mut self, runs_found: &mut FoundRuns) {
        self.close_block(runs_found);
        let is_unexplained = self.has_failed_run && !self.has_failed_test;
        if self.open_projects > 0 || self.is_platform_open || is_unexplained {
            let mut failures = take(&mut self.failures);
            failures.counts.failed = failures.failing.len() as u64;
            runs_found.stopped(failures.failures_only(NAME));
        }
    }
}

impl Dotnet {
    fn read_run_line(&mut self, text: &str, runs_found: &mut FoundRuns) {
        if text.starts_with("Test run for ") && text.ends_with(')') && text.contains(",Version=") {
            self.open_projects += 1;
        } else if let Some(total) = text.strip_prefix("Total tests: ") {
            // Other programs print these words too.
            if self.open_projects > 0 && (number(total).is_some() || total == "Unknown") {
                self.block = Some(SummaryBlock::default());
            }
        } else if let Some(verdict) = text.strip_prefix("Test run summary: ") {
            self.open_platform_block(verdict);
        } else if let Some(list) = text.strip_prefix("Test summary: total: ") {
            self.read_logger_summary(list, runs_found);
        } else if text == "The following Tests are available:" {
            self.open_projects = self.open_projects.saturating_sub(1);
        } else if text == "Test Run Failed." {
            self.has_failed_run = true;
        } else if ABORT_MESSAGES.iter().any(|start| text.starts_with(start)) {
            runs_found.stopped(TestReport::nothing_ran(NAME));
        }
    }

    /// A line on a failed test, or `Passed!  - Failed: 0, Passed: 5, …` on a project.
    fn read_outcome(&mut self, text: &str, runs_found: &mut FoundRuns) {
        if let Some(counts) = project_summary(text) {
            self.open_projects = self.open_projects.saturating_sub(1);
            let report = self.report(counts);
            runs_found.finished(runs_found.now, report);
        } else if (self.open_projects > 0 || self.is_platform_open)
            && let Some(name) = failed_test(text)
        {
            self.failures.name_failure(name);
        }
    }

    /// The terminal logger sums up all projects, which a console logger may have done already.
    fn read_logger_summary(&mut self, list: &str, runs_found: &mut FoundRuns) {
        let Some((_total, list)) = list.split_once(", ") else {
            return;
        };
        let Some(counts) = counts_in(list) else {
            return;
        };
        self.open_projects = 0;
        if self.summarised != counts || counts.total() == 0 {
            let report = self.report(counts);
            runs_found.finished(runs_found.now, report);
        }
    }

    fn open_platform_block(&mut self, words: &str) {
        let verdict = if words.starts_with("Passed!") || words.starts_with("Zero tests ran") {
            PlatformVerdict::Whole
        } else if words.starts_with("Failed!") {
            PlatformVerdict::Failed
        } else {
            PlatformVerdict::CutShort
        };
        self.block = Some(SummaryBlock {
            verdict: Some(verdict),
            ..SummaryBlock::default()
        });
    }

    /// Whether the line belongs to the summary.
    fn read_block(&mut self, line: &OutputLine, runs_found: &mut FoundRuns) -> bool {
        let is_last = line.text.starts_with("duration: ") || line.text.starts_with("Total time: ");
        if is_last || line.indent == 0 {
            self.close_block(runs_found);
            return is_last;
        }
        if let Some(block) = &mut self.block
            && let Some((label, count)) = labelled(line.text)
        {
            add_labelled(&mut block.counts, label, count);
        }
        true
    }

    fn close_block(&mut self, runs_found: &mut FoundRuns) {
        let Some(SummaryBlock {
            mut counts,
            verdict,
        }) = self.block.take()
        else {
            return;
        };
        match verdict {
            Some(_) => self.is_platform_open = false,
            None => self.open_projects = self.open_projects.saturating_sub(1),
        }
        if verdict == Some(PlatformVerdict::Failed) {
            counts.failed = counts.failed.max(1);
        }

        let mut report = self.report(counts);
        report.unfinished = verdict == Some(PlatformVerdict::CutShort);
        runs_found.finished(runs_found.now, report);
    }

    fn report(&mut self, counts: OutcomeCounts) -> TestReport {
        self.summarised.add(counts);
        // Failures that were shown before a passing project's summary are another project's.
        if counts.failed == 0 {
            return Results::default().report(NAME, counts);
        }
        self.has_failed_test = true;
        take(&mut self.failures).report(NAME, counts)
    }

    /// `Build failed with 1 error(s) in 2.0s`, as the terminal logger ends.
    fn end_build(&mut self, text: &str, runs_found: &mut FoundRuns) {
        let has_failed = text == "Build FAILED."
            || (text.starts_with("Build failed with ") && text.contains(" error(s) "));
        if has_failed && self.summarised.failed == 0 {
            self.count_build_error(runs_found);
        }
        if has_failed || text.starts_with("Build succeeded") {
            self.summarised = OutcomeCounts::default();
        }
    }

    fn count_build_error(&mut self, runs_found: &mut FoundRuns) {
        if !self.has_build_error {
            self.has_build_error = true;
            runs_found.build_error(NAME);
        }
    }
}

fn is_without_tests(text: &str) -> bool {
    text.starts_with("No test is available in ")
        || text.starts_with("No test matches the given testcase filter ")
}

/// `/src/A.cs(3,5): error CS1002: ; expected [/src/A.csproj]`. Without the terminal logger, nothing
/// else shows that one project failed to build while another passed its tests.
fn is_compiler_error(text: &str) -> bool {
    let is_about_project = text.ends_with("proj]") || text.contains("proj::TargetFramework=");
    is_about_project && text.contains("): error ")
}

/// `Failed Name [12 ms]` or `failed Name (12ms)`
fn failed_test(text: &str) -> Option<&str> {
    let (name, _time) = match text.strip_prefix("Failed ") {
        Some(rest) => rest.strip_suffix("s]")?.rsplit_once(" [")?,
        None => (text.strip_prefix("failed ")?.strip_suffix("s)")?).rsplit_once(" (")?,
    };
    Some(name)
}

fn project_summary(text: &str) -> Option<OutcomeCounts> {
    let mut words = ["Passed!", "Failed!", "Skipped!"].into_iter();
    let rest = words.find_map(|word| text.strip_prefix(word))?;
    counts_in(rest.trim_start().strip_prefix("- ")?)
}

/// The first three counts in `failed: 0, succeeded: 5, skipped: 0, …`.
fn counts_in(list: &str) -> Option<OutcomeCounts> {
    let mut counts = OutcomeCounts::default();
    let mut parts = list.split(", ");
    for _ in 0..3 {
        let (label, count) = labelled(parts.next()?)?;
        add_labelled(&mut counts, label, count);
    }
    Some(counts)
}

fn add_labelled(counts: &mut OutcomeCounts, label: &str, count: u64) {
    match label {
        "Passed" | "succeeded" => counts.passed += count,
        "Failed" | "failed" => counts.failed += count,
        "Skipped" | "skipped" => counts.skipped += count,
        _ => {}
    }
}
