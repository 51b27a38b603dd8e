//! `go test`. Without `-v` it prints `ok` even if every test was skipped, so that proves nothing.

use super::gotestsum_summary;
use super::parser::{KnownLines, Parser};
use super::phrases::{before_duration, is_duration};
use crate::ecosystem::output::found_runs::{FoundRuns, ReportKind};
use crate::ecosystem::output::lines::OutputLine;
use crate::ecosystem::output::report::TestReport;
use crate::ecosystem::output::results::Results;
use crate::ecosystem::output::signs::Sign;
use crate::model::receipt::TestOutcome;
use std::collections::{HashMap, HashSet};
use std::mem::take;

pub(super) const NAME: &str = "go";
const MAX_RUNNING: usize = 100_000;
const MAX_RUNNING_NAME_BYTES: usize = 4096;
/// How go says that a signal stopped the tests.
const STOP_MESSAGES: [&str; 3] = ["signal: interrupt", "signal: terminated", "signal: killed"];

/// What go says of a package as a whole.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum PackageStatus {
    Ok,
    Failed,
}

#[derive(Default)]
pub(super) struct Go {
    package: GoPackage,
    /// A package that seemed to end while tests were running. Either it crashed, or one of them
    /// printed the output of another `go test`, and will yet report its result.
    suspended: Option<GoPackage>,
}

#[derive(Clone, Default)]
struct GoPackage {
    start: Option<u64>,
    is_verbose: bool,
    results: Results,
    /// Each running test, with how many results there were when it last started or continued.
    running: HashMap<String, usize>,
    was_stopped: bool,
    /// What the test program said of itself, after its last test.
    own_status: Option<PackageStatus>,
}

impl KnownLines for Go {
    const KNOWN_BY: &'static [Sign] = &[
        Sign::runner_line("=== RUN", r"=== RUN   \w"),
        Sign::runner_line("ok  \t", r"ok  \t\S+\t"),
        Sign::runner_line("FAIL\t", r"FAIL\t\S"),
    ];
}

impl Parser for Go {
    fn read(&mut self, line: &OutputLine, runs_found: &mut FoundRuns) {
        let text = line.text;
        if let Some(event) = text.strip_prefix("=== ") {
            if let Some(("RUN" | "CONT", name)) = event.split_once(' ') {
                self.package.start_test(name.trim_start(), line.position);
            }
        } else if let Some(rest) = text.strip_prefix("ok  \t") {
            self.end_package(rest, PackageStatus::Ok, runs_found);
        } else if let Some(rest) = text.strip_prefix("FAIL\t") {
            self.end_package(rest, PackageStatus::Failed, runs_found);
        } else if text.starts_with("?   \t") && text.ends_with("\t[no test files]") {
            runs_found.nothing_to_run(NAME);
        } else if let Some(status) = own_status(text) {
            self.package.own_status = Some(status);
        } else if self.package.running.is_empty() && gotestsum_summary::summary(text).is_some() {
            // gotestsum shows the lines of failed tests, and never the end of their package.
            self.package = GoPackage::default();
        } else if text.ends_with("s)") {
            self.read_result(line);
        } else if self.package.start.is_some() || text.starts_with("signal: ") {
            self.package.was_stopped |= STOP_MESSAGES.iter().any(|stop| text.ends_with(stop));
        }
    }

    fn finish(&mut self, runs_found: &mut FoundRuns) {
        if let Some(start) = self.package.start {
            runs_found.unfinished(start, take(&mut self.package.results).failures_only(NAME));
        }
    }
}

impl GoPackage {
    fn start_test(&mut self, name: &str, position: u64) {
        self.start.get_or_insert(position);
        self.is_verbose = true;
        self.own_status = None;
        if self.running.len() < MAX_RUNNING && name.len() < MAX_RUNNING_NAME_BYTES {
            self.running
                .insert(name.to_owned(), self.results.named.len());
        }
    }

    /// The package as it was before the results that a running test may have printed.
    fn before_printed_results(&self) -> Option<Self> {
        let own_results = *self.running.values().max()?;
        let mut earlier = self.clone();
        earlier.results.truncate(own_results);
        Some(earlier)
    }

    fn into_report(mut self, path: &str, status: PackageStatus) -> (ReportKind, TestReport) {
        let status = real_status(status, self.own_status, &self.results);
        match status {
            PackageStatus::Failed if self.was_stopped => {
                return (ReportKind::Uncounted, self.results.failures_only(NAME));
            }
            PackageStatus::Ok if !self.is_verbose => {
                return (
                    ReportKind::Uncounted,
                    Results::default().failures_only(NAME),
                );
            }
            PackageStatus::Failed => self.blame_sole_running_test(),
            PackageStatus::Ok => {}
        }

        let mut report = package_report(path, &self.results, status);
        if !self.is_verbose {
            report.outcomes = None;
        }
        report.unfinished =
            status == PackageStatus::Ok && self.own_status.is_none() && !self.running.is_empty();
        (ReportKind::Finished, report)
    }

    /// If a package fails with no failed test while just one is running, that one crashed it.
    fn blame_sole_running_test(&mut self) {
        if self.results.counts.failed == 0
            && self.running.len() == 1
            && let Some(name) = self.running.keys().next()
        {
            self.results.add(name, TestOutcome::Failed);
        }
    }
}

impl Go {
    fn read_result(&mut self, line: &OutputLine) {
        let Some((output, name, outcome)) = test_result(line.text) else {
            return;
        };
        if !self.package.running.contains_key(name)
            && let Some(outer) = self
                .suspended
                .take_if(|outer| outer.running.contains_key(name))
        {
            self.package = outer;
        }

        let package = &mut self.package;
        // Only a running test can have printed something before its own result.
        if package.running.remove(name).is_some() || (!package.is_verbose && output.is_empty()) {
            package.own_status = None;
            package.start.get_or_insert(line.position);
            package.results.add(name, outcome);
        }
    }

    /// `text` follows `ok` or `FAIL`, and has the package's path and then its time or `(cached)`.
    fn end_package(&mut self, text: &str, status: PackageStatus, runs_found: &mut FoundRuns) {
        if text.ends_with(" [build failed]") || text.ends_with(" [setup failed]") {
            runs_found.build_error(NAME);
            return;
        }
        let Some((path, rest)) = text.split_once('\t') else {
            return;
        };
        let cached = rest.starts_with("(cached)");
        if !cached && !rest.split([' ', '\t']).next().is_some_and(is_duration) {
            return;
        }

        let package = take(&mut self.package);
        if let Some(outer) = package.before_printed_results() {
            self.suspended = Some(outer);
        }

        let start = package.start.unwrap_or(runs_found.now);
        let ran_nothing = status == PackageStatus::Ok && rest.contains("[no tests to run]");
        let (kind, mut report) = if ran_nothing {
            (ReportKind::Finished, TestReport::nothing_ran(NAME))
        } else {
            package.into_report(path, status)
        };
        report.cached = cached;
        runs_found.record(kind, start, report);
    }
}

/// The word that a test program prints last.
pub(super) fn own_status(text: &str) -> Option<PackageStatus> {
    match text {
        "PASS" => Some(PackageStatus::Ok),
        "FAIL" => Some(PackageStatus::Failed),
        _ => None,
    }
}

/// go goes by the exit status alone, which a `TestMain` can set to 0 after its tests have failed.
pub(super) fn real_status(
    status: PackageStatus,
    own_status: Option<PackageStatus>,
    tests: &Results,
) -> PackageStatus {
    if tests.counts.failed > 0 && own_status != Some(PackageStatus::Ok) {
        return PackageStatus::Failed;
    }
    status
}

/// `--- PASS: TestName (0.00s)`, and before it any output of the test that had no newline.
fn test_result(text: &str) -> Option<(&str, &str, TestOutcome)> {
    let (front, name) = before_duration(text)?.rsplit_once(": ")?;
    let (output, word) = front.rsplit_once("--- ")?;
    let outcome = match word {
        "PASS" => TestOutcome::Passed,
        "FAIL" => TestOutcome::Failed,
        "SKIP" => TestOutcome::Skipped,
        _ => return None,
    };
    Some((output, name, outcome))
}

/// The package's own status overrules its tests' lines. A test whose subtests were all skipped
/// counts as skipped, though go calls it passed.
pub(super) fn package_report(path: &str, tests: &Results, status: PackageStatus) -> TestReport {
    let mut parents = HashSet::new();
    let mut parents_of_passes = HashSet::new();
    for (name, outcome) in &tests.named {
        for (slash, _) in name.match_indices('/') {
            parents.insert(&name[..slash]);
            if *outcome == TestOutcome::Passed {
                parents_of_passes.insert(&name[..slash]);
            }
        }
    }

    let mut counts = tests.counts;
    let mut results = Results::default();
    for (name, outcome) in &tests.named {
        let mut outcome = *outcome;
        let no_subtest_passed =
            parents.contains(name.as_str()) && !parents_of_passes.contains(name.as_str());
        if outcome == TestOutcome::Passed && no_subtest_passed {
            outcome = TestOutcome::Skipped;
            counts.passed -= 1;
            counts.skipped += 1;
        }
        results.add(&format!("{path}::{name}"), outcome);
    }

    counts.failed = match status {
        PackageStatus::Ok => 0,
        PackageStatus::Failed => counts.failed.max(1),
    };
    results.report(NAME, counts)
}
