//! `go test`. Without `-v` it prints `ok` even if every test was skipped, so that proves nothing.

use super::{Parser, before_duration, is_duration};
use crate::ecosystem::output::TestReport;
use crate::ecosystem::output::found_runs::{FoundRuns, Kind};
use crate::ecosystem::output::lines::Line;
use crate::ecosystem::output::results::{Counts, Results};
use crate::model::receipt::TestOutcome;
use std::collections::{HashMap, HashSet};
use std::mem::take;

pub(super) const NAME: &str = "go";
const MAX_RUNNING: usize = 100_000;
const MAX_RUNNING_NAME_BYTES: usize = 4096;

#[derive(Default)]
pub(super) struct Go {
    package: Package,
    /// A package that seemed to end while tests were running. Either it crashed, or one of them
    /// printed the output of another `go test`, and will yet report its result.
    suspended: Option<Package>,
}

#[derive(Clone, Default)]
struct Package {
    start: Option<u64>,
    is_verbose: bool,
    results: Results,
    /// Each running test, with the number of results there were when it last got the output.
    running: HashMap<String, usize>,
    was_stopped: bool,
}

impl Parser for Go {
    fn read(&mut self, line: &Line, runs_found: &mut FoundRuns) {
        let text = line.text;
        if let Some(event) = text.strip_prefix("=== ") {
            if let Some(("RUN" | "CONT", name)) = event.split_once(' ') {
                self.package.start_test(name.trim_start(), line.position);
            }
        } else if let Some(rest) = (text.strip_prefix("ok  \t")).or(text.strip_prefix("FAIL\t")) {
            self.end_package(rest, text.starts_with("ok"), runs_found);
        } else if text.starts_with("?   \t") && text.ends_with("\t[no test files]") {
            runs_found.nothing_to_run(NAME);
        } else if text.ends_with("s)") {
            self.read_result(line);
        } else if self.package.start.is_some() || text.starts_with("signal: ") {
            let stops = ["signal: interrupt", "signal: terminated", "signal: killed"];
            self.package.was_stopped |= stops.iter().any(|stop| text.ends_with(stop));
        }
    }

    fn finish(&mut self, runs_found: &mut FoundRuns) {
        if let Some(start) = self.package.start {
            runs_found.unfinished(start, take(&mut self.package.results).failures_only(NAME));
        }
    }
}

impl Package {
    fn start_test(&mut self, name: &str, position: u64) {
        self.start.get_or_insert(position);
        self.is_verbose = true;
        if self.running.len() < MAX_RUNNING && name.len() < MAX_RUNNING_NAME_BYTES {
            (self.running).insert(name.to_owned(), self.results.named.len());
        }
    }
}

impl Go {
    /// `--- PASS: TestName (0.00s)`, perhaps after a test's output that had no newline.
    fn read_result(&mut self, line: &Line) -> Option<()> {
        let (front, name) = before_duration(line.text)?.rsplit_once(": ")?;
        let outcome = match front.rsplit_once("--- ")?.1 {
            "PASS" => TestOutcome::Passed,
            "FAIL" => TestOutcome::Failed,
            "SKIP" => TestOutcome::Skipped,
            _ => return None,
        };
        if !self.package.running.contains_key(name)
            && let Some(outer) = self.suspended.take_if(|p| p.running.contains_key(name))
        {
            self.package = outer;
        }
        let package = &mut self.package;
        if package.running.remove(name).is_some() || !package.is_verbose {
            package.start.get_or_insert(line.position);
            package.results.add(name, outcome);
        }
        Some(())
    }

    fn end_package(&mut self, text: &str, is_ok: bool, runs_found: &mut FoundRuns) {
        if text.ends_with(" [build failed]") || text.ends_with(" [setup failed]") {
            return runs_found.build_error(NAME);
        }
        let Some((path, rest)) = text.split_once('\t') else {
            return;
        };
        let cached = rest.starts_with("(cached)");
        if !cached && !rest.split([' ', '\t']).next().is_some_and(is_duration) {
            return;
        }
        let mut package = take(&mut self.package);
        if let Some(&own) = package.running.values().max() {
            let mut outer = package.clone();
            outer.results.truncate(own);
            self.suspended = Some(outer);
        }

        let start = package.start.unwrap_or(runs_found.now);
        let (kind, mut report) = if is_ok && rest.contains("[no tests to run]") {
            let nothing = Results::default().report(NAME, Counts::default());
            (Kind::Finished, nothing)
        } else if package.was_stopped && !is_ok {
            (Kind::Uncounted, package.results.failures_only(NAME))
        } else if is_ok && !package.is_verbose {
            (Kind::Uncounted, Results::default().failures_only(NAME))
        } else {
            if !is_ok && package.results.counts.failed == 0 && package.running.len() == 1 {
                for name in package.running.keys() {
                    package.results.add(name, TestOutcome::Failed);
                }
            }
            let mut report = package_report(path, &package.results, is_ok);
            report.outcomes.take_if(|_| !package.is_verbose);
            (Kind::Finished, report)
        };
        report.cached = cached;
        runs_found.record(kind, start, report);
    }
}

/// The package's own status overrules its tests' lines. A test whose subtests were all skipped
/// counts as skipped, though go calls it passed.
pub(super) fn package_report(path: &str, tests: &Results, is_ok: bool) -> TestReport {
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
        let is_hollow = parents.contains(&**name) && !parents_of_passes.contains(&**name);
        if is_hollow && *outcome == TestOutcome::Passed {
            counts = Counts::new(counts.passed - 1, counts.failed, counts.skipped + 1);
            results.add(&format!("{path}::{name}"), TestOutcome::Skipped);
        } else {
            results.add(&format!("{path}::{name}"), *outcome);
        }
    }
    counts.failed = if is_ok { 0 } else { counts.failed.max(1) };
    results.report(NAME, counts)
}
