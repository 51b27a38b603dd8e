//! `node --test`, with the TAP and the spec reporter. Tests are named without their suites.

use super::parser::{KnownLines, Parser};
use super::phrases::before_duration;
use super::tap::test_point;
use crate::ecosystem::output::counts::{OutcomeCounts, number};
use crate::ecosystem::output::found_runs::FoundRuns;
use crate::ecosystem::output::lines::OutputLine;
use crate::ecosystem::output::marks::{Confirmation, Marks};
use crate::ecosystem::output::names::is_test_file;
use crate::ecosystem::output::report::TestReport;
use crate::ecosystem::output::signs::Sign;
use crate::model::receipt::TestOutcome;
use std::mem::take;

pub(super) const NAME: &str = "node";

#[derive(Default)]
pub(super) struct Node {
    run: NodeRun,
    summary: Option<NodeSummary>,
    /// Inside the list of failures that follows the summary.
    in_recap: bool,
    /// TAP headers that no summary has followed yet. Runs side by side give several.
    open_headers: u32,
}

#[derive(Default)]
struct NodeRun {
    tap_header: Option<u64>,
    /// A `# Subtest:` line followed the header. Other producers of TAP print only the header.
    has_subtest: bool,
    /// The indent of the YAML block being skipped.
    yaml: Option<usize>,
    /// A suite and a test with subtests look alike, and only the summary tells which they were.
    /// So the results are kept both with such parents and without them.
    with_parents: Marks,
    leaves: Marks,
    previous_indent: usize,
    /// Node reports a file with no tests, or one that does not load, as a test.
    files: OutcomeCounts,
}

#[derive(Default)]
struct NodeSummary {
    counts: OutcomeCounts,
    suites: Option<u64>,
}

impl KnownLines for Node {
    const KNOWN_BY: &'static [Sign] = &[Sign::runner_line(
        "duration_ms ",
        r"[#ℹ] duration_ms [\d.]+$",
    )];
}

impl Parser for Node {
    fn read(&mut self, line: &OutputLine, runs_found: &mut FoundRuns) {
        let text = line.text;
        if text == "TAP version 13" && line.indent == 0 {
            self.run.yaml = None;
            self.open_headers = self.open_headers.saturating_add(1);
            if !self.run.has_subtest {
                self.run.tap_header = Some(line.position);
            }
        } else if let Some(total) = text.strip_prefix("ℹ ").or(text.strip_prefix("# ")) {
            if self.open_headers > 0 && total.starts_with("Subtest: ") {
                self.run.tap_header.get_or_insert(line.position);
                self.run.has_subtest = true;
            }
            if line.indent == 0 {
                self.read_total(total, runs_found);
            }
        } else if self.run.has_subtest {
            self.read_tap(line, runs_found);
        } else if !text.starts_with(|c: char| c.is_ascii()) {
            self.read_spec(line, runs_found);
        }
    }

    fn finish(&mut self, runs_found: &mut FoundRuns) {
        match self.run.tap_start() {
            Some(start) => {
                let results = take(&mut self.run.leaves.results);
                runs_found.cut_short(start, results.failures_only(NAME));
            }
            None => self.run.leaves.finish(NAME, runs_found),
        }
    }
}

impl Node {
    fn read_tap(&mut self, line: &OutputLine, runs_found: &FoundRuns) {
        match (self.run.yaml, line.text) {
            (None, "---") => self.run.yaml = Some(line.indent),
            (Some(indent), "...") if indent == line.indent => self.run.yaml = None,
            (None, text) => {
                if let Some(point) = test_point(text) {
                    self.run
                        .add(&point.name, point.outcome, line.indent, runs_found);
                }
            }
            _ => {}
        }
    }

    /// `✔ adds (0.5ms)`, or `✔ divides (0.1ms) # SKIP`.
    fn read_spec(&mut self, line: &OutputLine, runs_found: &FoundRuns) {
        let Some((symbol, rest)) = line.text.split_once(' ') else {
            return;
        };
        let mut outcome = match symbol {
            "✔" | "▶" => TestOutcome::Passed,
            "✖" => TestOutcome::Failed,
            "﹣" | "⚠" => TestOutcome::Skipped,
            _ => return,
        };
        self.in_recap = rest == "failing tests:" || (self.in_recap && symbol == "✖");

        let mut timed_name = rest;
        if let Some(unit) = rest.rfind("ms) # ") {
            timed_name = &rest[..unit + "ms)".len()];
            outcome = TestOutcome::Skipped;
        }
        let Some(name) = before_duration(timed_name) else {
            return;
        };

        // Other tools print ticks and crosses too, with times in whole milliseconds.
        if !self.in_recap && rest[name.len()..].contains('.') {
            self.run.add(name, outcome, line.indent, runs_found);
        }
    }

    /// One line of the summary, which runs from `tests 3` to `duration_ms 41.5`.
    fn read_total(&mut self, text: &str, runs_found: &mut FoundRuns) {
        let Some((label, value)) = text.split_once(' ') else {
            return;
        };
        match label {
            "tests" => self.summary = Some(NodeSummary::default()),
            "duration_ms" => {
                if let Some(summary) = self.summary.take()
                    && let Some(suites) = summary.suites
                {
                    self.open_headers = self.open_headers.saturating_sub(1);
                    self.run.close(summary.counts, suites, runs_found);
                }
            }
            _ => {
                if let Some(summary) = &mut self.summary {
                    summary.add(label, number(value));
                }
            }
        }
    }
}

impl NodeSummary {
    fn add(&mut self, label: &str, value: Option<u64>) {
        match (label, value) {
            ("suites", _) => self.suites = value,
            ("pass", Some(count)) => self.counts.passed = count,
            ("fail", Some(count)) => self.counts.failed = count,
            ("cancelled", Some(count)) => self.counts.failed += count,
            ("skipped" | "todo", Some(count)) => self.counts.skipped += count,
            _ => {}
        }
    }
}

impl NodeRun {
    /// Where the run began, if it is reported as TAP.
    fn tap_start(&self) -> Option<u64> {
        if self.has_subtest {
            self.tap_header
        } else {
            None
        }
    }

    fn close(&mut self, summary: OutcomeCounts, suites: u64, runs_found: &mut FoundRuns) {
        let counts = self.counts_of_tests(summary);
        let build_errors = self.files.failed;
        let (start, mut report) = match self.tap_start() {
            Some(start) => (start, self.close_tap(counts, suites)),
            None => self.close_spec(counts, suites, runs_found),
        };
        report.build_errors = build_errors;
        runs_found.finished(start, report);
    }

    /// The summary's counts, without the files that it counts as tests.
    fn counts_of_tests(&self, mut counts: OutcomeCounts) -> OutcomeCounts {
        counts.passed = counts.passed.saturating_sub(self.files.passed);
        counts.failed = counts.failed.saturating_sub(self.files.failed);

        // A failing hook fails its suite and no test.
        let hook_failed = counts.failed == 0
            && self.with_parents.results.counts.failed > 0
            && self.leaves.results.counts.total() == counts.total();
        if hook_failed {
            counts.failed = 1;
        }
        counts
    }

    fn close_tap(&mut self, counts: OutcomeCounts, suites: u64) -> TestReport {
        let run = take(self);
        let marks = if suites == 0 {
            run.with_parents
        } else {
            run.leaves
        };
        marks.results.report(NAME, counts)
    }

    fn close_spec(
        &mut self,
        counts: OutcomeCounts,
        suites: u64,
        runs_found: &FoundRuns,
    ) -> (u64, TestReport) {
        let all = self.with_parents.results.counts;
        let agrees =
            all.total() == counts.total() + suites && (all.failed > 0) == (counts.failed > 0);
        let confirmation = if agrees {
            Confirmation::Confirmed
        } else {
            Confirmation::Unconfirmed
        };

        let with_parents = self
            .with_parents
            .close(NAME, counts, confirmation, runs_found);
        let leaves = self.leaves.close(NAME, counts, confirmation, runs_found);
        if agrees || (all.total() > 0 && self.leaves.results.counts.total() == 0) {
            *self = Self::default();
        }
        if suites == 0 { with_parents } else { leaves }
    }

    fn add(&mut self, name: &str, outcome: TestOutcome, indent: usize, runs_found: &FoundRuns) {
        // A parent's result comes after those of its children, which are indented further.
        let is_parent = indent < self.previous_indent;
        self.previous_indent = indent;

        if indent == 0 && !is_parent && is_test_file(name) {
            self.files.add_one(outcome);
            return;
        }
        self.with_parents.add(Some(name), outcome, runs_found);
        if !is_parent {
            self.leaves.add(Some(name), outcome, runs_found);
        }
    }
}
