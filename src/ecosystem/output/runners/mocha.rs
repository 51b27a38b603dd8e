//! Mocha. Its spec reporter names tests, which are kept without their suites: a suite's title
//! cannot be told from a line that a test printed.

use super::parser::{KnownLines, Parser};
use super::phrases::{before_duration, counted, is_duration};
use crate::ecosystem::output::counts::{OutcomeCounts, number};
use crate::ecosystem::output::found_runs::FoundRuns;
use crate::ecosystem::output::lines::OutputLine;
use crate::ecosystem::output::marks::{Confirmation, Marks};
use crate::ecosystem::output::signs::Sign;
use crate::model::receipt::TestOutcome;
use std::mem::replace;
use std::ops::Range;

pub(super) const NAME: &str = "mocha";
/// The indent of the summary and of the outermost titles. Each suite adds as much again.
const INDENT: usize = 2;
/// Any bulleted list looks like pending tests. Until a tick shows that mocha is running, only this
/// many of them keep their names.
const MAX_PENDING_BEFORE_TICK: u64 = 1000;

#[derive(Default)]
pub(super) struct Mocha {
    marks: Marks,
    /// The summary being read.
    summary: Option<MochaSummary>,
    /// The indent of the latest tick.
    tick_indent: Option<usize>,
    /// Some numbered line has the indent of a tick, so it is a failure and not an item of a list.
    has_sure_failure: bool,
    /// The indent of the latest numbered line.
    failure_indent: Option<usize>,
    /// The numbers of the failure sections still to come. Their headings look like failed results.
    sections: Range<u64>,
    /// The latest tick, until a summary follows it.
    loose_tick: Option<u64>,
}

struct MochaSummary {
    counts: OutcomeCounts,
    last_line: u64,
}

impl KnownLines for Mocha {
    const KNOWN_BY: &'static [Sign] = &[
        Sign::runner_line(" passing (", r"  \d+ passing \(\d+m?[sm]\)$"),
        Sign::runner_line("  ✔ ", r"\S ( {2,}✔ )"),
    ];
}

impl Parser for Mocha {
    fn read(&mut self, line: &OutputLine, runs_found: &mut FoundRuns) {
        if let Some(summary) = &mut self.summary {
            if summary.extend(line) {
                return;
            }
            self.close(runs_found);
        }

        if let Some(summary) = MochaSummary::begin(line) {
            self.summary = Some(summary);
        } else if line.text.starts_with("Exception during run: ") {
            runs_found.build_error(NAME);
        } else if line.text.starts_with("Error: No test files found") {
            runs_found.nothing_to_run(NAME);
        } else if line.indent >= INDENT {
            self.read_result(line, runs_found);
        }
    }

    fn finish(&mut self, runs_found: &mut FoundRuns) {
        self.close(runs_found);
        if self.has_sure_failure {
            self.marks.finish(NAME, runs_found);
        }
        if let Some(position) = self.loose_tick {
            runs_found.loose_marks(position, NAME);
        }
    }
}

impl Mocha {
    fn close(&mut self, runs_found: &mut FoundRuns) {
        let Some(MochaSummary { counts, last_line }) = self.summary.take() else {
            return;
        };

        self.loose_tick = None;

        // More may be pending than the summary says, since a test can print such a line.
        let seen = self.marks.results.counts;
        let agrees = seen.total() > 0
            && seen.passed == counts.passed
            && seen.failed == counts.failed
            && seen.skipped >= counts.skipped;
        let confirmation = if agrees {
            Confirmation::Confirmed
        } else {
            Confirmation::Unconfirmed
        };

        // The run ends with its summary, and not with the line that is being read.
        let now = replace(&mut runs_found.now, last_line);
        let (start, report) = self.marks.close(NAME, counts, confirmation, runs_found);
        runs_found.finished(start, report);
        runs_found.now = now;

        let remaining = self.marks.results.counts;
        let accounted_for_marks = remaining.total() == 0 || remaining != seen;
        if accounted_for_marks {
            self.sections = 1..counts.failed + 1;
            self.tick_indent = None;
            self.failure_indent = None;
            self.has_sure_failure = false;
        }
    }

    fn read_result(&mut self, line: &OutputLine, runs_found: &FoundRuns) {
        let text = line.text;
        if let Some(rest) = text.strip_prefix("✔ ").or(text.strip_prefix("✓ ")) {
            self.read_tick(rest, line.indent, runs_found);
        } else if let Some(name) = text.strip_prefix("- ") {
            self.read_pending(name, line.indent, runs_found);
        } else if let Some((ordinal, name)) = numbered(text) {
            self.read_numbered(ordinal, name, line.indent, runs_found);
        } else if text.chars().all(|c| matches!(c, '.' | '․' | ',' | '!')) {
            self.read_dots(text, runs_found);
        }

        if self.tick_indent.is_some_and(|indent| indent > INDENT)
            && self.tick_indent == self.failure_indent
        {
            self.has_sure_failure = true;
        }
    }

    fn read_tick(&mut self, text: &str, indent: usize, runs_found: &FoundRuns) {
        self.sections = 0..0;
        self.tick_indent = Some(indent);
        self.loose_tick = Some(runs_found.now);
        let name = before_duration(text).unwrap_or(text);
        self.marks.add(Some(name), TestOutcome::Passed, runs_found);
    }

    fn read_pending(&mut self, name: &str, indent: usize, runs_found: &FoundRuns) {
        // The lines of a diff in a failure section start with a dash too.
        let follows_failed_run = self.sections.end > 1;
        if follows_failed_run && (!self.sections.is_empty() || indent > 2 * INDENT) {
            return;
        }

        let is_plain_list = self.tick_indent.is_none()
            && self.marks.results.counts.skipped > MAX_PENDING_BEFORE_TICK;
        let name = if is_plain_list { None } else { Some(name) };
        self.marks.add(name, TestOutcome::Skipped, runs_found);
    }

    /// A numbered line heads the next failure section, or is the next failed test, or is neither.
    fn read_numbered(&mut self, ordinal: u64, name: &str, indent: usize, runs_found: &FoundRuns) {
        if indent == INDENT && !self.sections.is_empty() && ordinal == self.sections.start {
            self.sections.start += 1;
        } else if ordinal == self.marks.results.counts.failed + 1 {
            self.failure_indent = Some(indent);
            self.marks.add(Some(name), TestOutcome::Failed, runs_found);
        }
    }

    fn read_dots(&mut self, row: &str, runs_found: &FoundRuns) {
        for mark in row.chars() {
            let outcome = match mark {
                ',' => TestOutcome::Skipped,
                '!' => TestOutcome::Failed,
                _ => TestOutcome::Passed,
            };
            self.marks.add(None, outcome, runs_found);
        }
    }
}

impl MochaSummary {
    /// `3 passing (12ms)`
    fn begin(line: &OutputLine) -> Option<Self> {
        let (passed, rest) = total(line)?;
        let time = rest.strip_prefix("passing (")?.strip_suffix(')')?;
        if !is_duration(time) {
            return None;
        }
        Some(Self {
            counts: OutcomeCounts::new(passed, 0, 0),
            last_line: line.position,
        })
    }

    /// Adds `1 pending` or `2 failing`. Returns whether the line was one of those.
    fn extend(&mut self, line: &OutputLine) -> bool {
        match total(line) {
            Some((count, "pending")) => self.counts.skipped = count,
            Some((count, "failing")) => self.counts.failed = count,
            _ => return false,
        }
        self.last_line = line.position;
        true
    }
}

/// The count and the rest of a line that may belong to a summary.
fn total<'t>(line: &OutputLine<'t>) -> Option<(u64, &'t str)> {
    if line.indent != INDENT {
        return None;
    }
    counted(line.text)
}

/// `2) name`
fn numbered(text: &str) -> Option<(u64, &str)> {
    if !text.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let (ordinal, name) = text.split_once(") ")?;
    Some((number(ordinal)?, name))
}
