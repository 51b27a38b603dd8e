//! `node --test`, with the TAP and the spec reporter. Tests are named without their suites.

use super::tap::test_point;
use super::{Parser, before_duration};
use crate::ecosystem::output::TestReport;
use crate::ecosystem::output::found_runs::FoundRuns;
use crate::ecosystem::output::lines::Line;
use crate::ecosystem::output::marks::Marks;
use crate::ecosystem::output::results::{Counts, is_test_file, number};
use crate::model::receipt::TestOutcome;
use std::mem::take;

const NAME: &str = "node";

#[derive(Default)]
pub(super) struct Node {
    run: NodeRun,
    summary: Option<Summary>,
    /// Inside the list of failures that follows the summary.
    in_recap: bool,
}

#[derive(Default)]
struct NodeRun {
    tap_header: Option<u64>,
    /// Other producers of TAP have the header too.
    has_subtest: bool,
    /// The indent of the YAML block being skipped.
    yaml: Option<usize>,
    /// A suite and a test with subtests look alike, and only the summary tells which they were.
    with_parents: Marks,
    leaves: Marks,
    previous_indent: usize,
    /// Node reports a file with no tests, or one that does not load, as a test.
    files: Counts,
}

#[derive(Default)]
struct Summary {
    counts: Counts,
    suites: Option<u64>,
}

impl Parser for Node {
    fn read(&mut self, line: &Line, runs_found: &mut FoundRuns) {
        let text = line.text;
        if text == "TAP version 13" && line.indent == 0 {
            self.run.yaml = None;
            if !self.run.has_subtest {
                self.run.tap_header = Some(line.position);
            }
        } else if let Some(total) = (text.strip_prefix("ℹ ")).or(text.strip_prefix("# ")) {
            self.run.has_subtest |= self.run.tap_header.is_some() && total.starts_with("Subtest: ");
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
        match self.run.tap_header.filter(|_| self.run.has_subtest) {
            Some(start) => {
                let results = take(&mut self.run.leaves.results);
                runs_found.unfinished(start, results.failures_only(NAME));
            }
            None => self.run.leaves.finish(NAME, runs_found),
        }
    }
}

impl Node {
    fn read_tap(&mut self, line: &Line, runs_found: &FoundRuns) {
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

    fn read_spec(&mut self, line: &Line, runs_found: &FoundRuns) -> Option<()> {
        let (symbol, rest) = line.text.split_once(' ')?;
        let outcome = match symbol {
            "✔" | "▶" => TestOutcome::Passed,
            "✖" => TestOutcome::Failed,
            "﹣" | "⚠" => TestOutcome::Skipped,
            _ => return None,
        };
        self.in_recap = rest == "failing tests:" || (self.in_recap && symbol == "✖");
        let (name, outcome) = match rest.rfind("ms) # ") {
            Some(end) => (before_duration(&rest[..end + 3])?, TestOutcome::Skipped),
            None => (before_duration(rest)?, outcome),
        };
        // Other tools print ticks and crosses too, with times in whole milliseconds.
        if !self.in_recap && rest[name.len()..].contains('.') {
            self.run.add(name, outcome, line.indent, runs_found);
        }
        Some(())
    }

    fn read_total(&mut self, text: &str, runs_found: &mut FoundRuns) -> Option<()> {
        let (what, value) = text.split_once(' ')?;
        if what == "tests" {
            self.summary = Some(Summary::default());
        }
        let summary = self.summary.as_mut()?;
        match what {
            "suites" => summary.suites = number(value),
            "pass" => summary.counts.passed = number(value)?,
            "fail" => summary.counts.failed = number(value)?,
            "cancelled" => summary.counts.failed += number(value)?,
            "skipped" | "todo" => summary.counts.skipped += number(value)?,
            "duration_ms" => {
                let summary = self.summary.take()?;
                self.close(summary.counts, summary.suites?, runs_found);
            }
            _ => {}
        }
        Some(())
    }

    fn close(&mut self, mut counts: Counts, suites: u64, runs_found: &mut FoundRuns) {
        let run = &mut self.run;
        let files = run.files;
        counts.passed = counts.passed.saturating_sub(files.passed);
        counts.failed = counts.failed.saturating_sub(files.failed);
        let (leaves, all) = (run.leaves.results.counts, run.with_parents.results.counts);
        // A failing hook fails its suite and no test.
        if counts.failed == 0 && all.failed > 0 && leaves.total() == counts.total() {
            counts.failed = 1;
        }
        let (start, mut report) = match run.tap_header.filter(|_| run.has_subtest) {
            Some(start) => {
                let run = take(run);
                let marks = if suites == 0 {
                    run.with_parents
                } else {
                    run.leaves
                };
                (start, marks.results.report(NAME, counts))
            }
            None => run.close_spec(counts, suites, runs_found),
        };
        report.build_errors = files.failed;
        runs_found.finished(start, report);
    }
}

impl NodeRun {
    fn close_spec(
        &mut self,
        counts: Counts,
        suites: u64,
        runs_found: &FoundRuns,
    ) -> (u64, TestReport) {
        let all = self.with_parents.results.counts;
        let is_confirmed =
            all.total() == counts.total() + suites && (all.failed > 0) == (counts.failed > 0);
        let with_parents = self
            .with_parents
            .close(NAME, counts, is_confirmed, runs_found);
        let leaves = self.leaves.close(NAME, counts, is_confirmed, runs_found);
        if is_confirmed || (all.total() > 0 && self.leaves.results.counts.total() == 0) {
            *self = Self::default();
        }
        if suites == 0 { with_parents } else { leaves }
    }

    fn add(&mut self, name: &str, outcome: TestOutcome, indent: usize, runs_found: &FoundRuns) {
        let is_parent = indent < std::mem::replace(&mut self.previous_indent, indent);
        if indent == 0 && !is_parent && is_test_file(name) {
            *self.files.of(outcome) += 1;
            return;
        }
        self.with_parents.add(Some(name), outcome, runs_found);
        if !is_parent {
            self.leaves.add(Some(name), outcome, runs_found);
        }
    }
}
