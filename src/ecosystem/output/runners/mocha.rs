//! Mocha. Its spec reporter names tests, which are kept without their suites: a suite's title
//! cannot be told from a line that a test printed.

use super::{Parser, before_duration, counted, is_duration};
use crate::ecosystem::output::found_runs::FoundRuns;
use crate::ecosystem::output::lines::Line;
use crate::ecosystem::output::marks::Marks;
use crate::ecosystem::output::results::{Counts, number};
use crate::model::receipt::TestOutcome;

const NAME: &str = "mocha";
/// Any bulleted list looks like pending tests, and is not worth the memory.
const MAX_PENDING_BEFORE_TICK: u64 = 1000;

#[derive(Default)]
pub(super) struct Mocha {
    marks: Marks,
    /// The summary being read, and its last line.
    summary: Option<(Counts, u64)>,
    /// The indent of the latest tick.
    tick_indent: Option<usize>,
    /// Some failure stands in line with a tick, so the numbered lines are no mere list.
    has_sure_failure: bool,
    failure_indent: Option<usize>,
    /// The failure sections still to come, which are numbered like the results.
    sections: std::ops::Range<u64>,
}

impl Parser for Mocha {
    fn read(&mut self, line: &Line, runs_found: &mut FoundRuns) {
        let text = line.text;
        let total = (line.indent == 2).then(|| counted(text)).flatten();
        if let Some((counts, last_line)) = &mut self.summary {
            match total {
                Some((count, "pending")) => counts.skipped = count,
                Some((count, "failing")) => counts.failed = count,
                _ => return self.close_before(line, runs_found),
            }
            *last_line = line.position;
        } else if let Some((passed, rest)) = total
            && let Some(time) = rest.strip_prefix("passing (")
            && time.strip_suffix(')').is_some_and(is_duration)
        {
            self.summary = Some((Counts::new(passed, 0, 0), line.position));
        } else if text.starts_with("Exception during run: ") {
            runs_found.build_error(NAME);
        } else if text.starts_with("Error: No test files found") {
            runs_found.nothing_to_run(NAME);
        } else if line.indent >= 2 {
            self.read_result(line, runs_found);
        }
    }

    fn finish(&mut self, runs_found: &mut FoundRuns) {
        self.close(runs_found);
        if self.has_sure_failure {
            self.marks.finish(NAME, runs_found);
        }
    }
}

impl Mocha {
    fn close_before(&mut self, line: &Line, runs_found: &mut FoundRuns) {
        self.close(runs_found);
        self.read(line, runs_found);
    }

    fn close(&mut self, runs_found: &mut FoundRuns) {
        let Some((counts, last_line)) = self.summary.take() else {
            return;
        };
        // A test can print a line that looks like a pending one.
        let seen = self.marks.results.counts;
        let is_confirmed = seen.total() > 0
            && (seen.passed, seen.failed) == (counts.passed, counts.failed)
            && seen.skipped >= counts.skipped;
        let now = std::mem::replace(&mut runs_found.now, last_line);
        let (start, report) = self.marks.close(NAME, counts, is_confirmed, runs_found);
        runs_found.finished(start, report);
        runs_found.now = now;
        let left = self.marks.results.counts;
        if left.total() == 0 || left != seen {
            self.sections = 1..counts.failed + 1;
            (self.tick_indent, self.failure_indent) = (None, None);
            self.has_sure_failure = false;
        }
    }

    fn read_result(&mut self, line: &Line, runs_found: &FoundRuns) {
        let text = line.text;
        if let Some(rest) = (text.strip_prefix("✔ ")).or(text.strip_prefix("✓ ")) {
            self.sections = 0..0;
            self.tick_indent = Some(line.indent);
            let name = before_duration(rest).unwrap_or(rest);
            self.marks.add(Some(name), TestOutcome::Passed, runs_found);
        } else if let Some(name) = text.strip_prefix("- ") {
            // Diffs in the failure sections start with a dash too.
            if self.sections.end <= 1 || (self.sections.is_empty() && line.indent <= 4) {
                let is_plain_list = self.tick_indent.is_none()
                    && self.marks.results.counts.skipped > MAX_PENDING_BEFORE_TICK;
                let name = (!is_plain_list).then_some(name);
                self.marks.add(name, TestOutcome::Skipped, runs_found);
            }
        } else if text.starts_with(|c: char| c.is_ascii_digit())
            && let Some((ordinal, name)) = text.split_once(") ")
            && let Some(ordinal) = number(ordinal)
        {
            if line.indent == 2 && self.sections.clone().next() == Some(ordinal) {
                self.sections.start += 1;
            } else if ordinal == self.marks.results.counts.failed + 1 {
                self.failure_indent = Some(line.indent);
                self.marks.add(Some(name), TestOutcome::Failed, runs_found);
            }
        } else if text.chars().all(|c| matches!(c, '.' | '․' | ',' | '!')) {
            for mark in text.chars() {
                let outcome = match mark {
                    ',' => TestOutcome::Skipped,
                    '!' => TestOutcome::Failed,
                    _ => TestOutcome::Passed,
                };
                self.marks.add(None, outcome, runs_found);
            }
        }
        self.has_sure_failure |=
            self.tick_indent > Some(2) && self.tick_indent == self.failure_indent;
    }
}
