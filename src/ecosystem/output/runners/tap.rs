//! The Test Anything Protocol, from any producer. Subtests count as their parent alone.

use super::Parser;
use crate::ecosystem::output::found_runs::FoundRuns;
use crate::ecosystem::output::lines::Line;
use crate::ecosystem::output::results::{Results, number};
use crate::model::receipt::TestOutcome;
use std::mem::take;

const NAME: &str = "tap";

#[derive(Default)]
pub(super) struct Tap {
    start: Option<u64>,
    plan: Option<u64>,
    results: Results,
}

impl Parser for Tap {
    fn read(&mut self, line: &Line, runs_found: &mut FoundRuns) {
        let text = line.text;
        if line.indent > 0 {
            return;
        }
        let seen = self.results.counts.total();
        if text.starts_with("TAP version ") {
            self.restart(runs_found);
        } else if let Some(plan) = text.strip_prefix("1..") {
            let Some(plan) = number(plan.split(" #").next().unwrap_or(plan)) else {
                return;
            };
            if self.plan.is_some() || (seen > 0 && seen != plan) {
                self.restart(runs_found);
            }
            self.start.get_or_insert(line.position);
            self.plan = Some(plan);
        } else if let Some(point) = test_point(text) {
            if point.number == Some(1) && seen > 0 {
                self.restart(runs_found);
            }
            // Prose can start with "ok" too, but it does not count up from one.
            let is_next = match point.number {
                Some(number) => number == self.results.counts.total() + 1,
                None => self.plan.is_some(),
            };
            if is_next {
                self.start.get_or_insert(line.position);
                self.results.add(&point.name, point.outcome);
            }
        } else if text.starts_with("Bail out!") && self.start.is_some() {
            self.results.add_unnamed(TestOutcome::Failed);
            self.plan = Some(self.results.counts.total());
        }
        if self.plan == Some(self.results.counts.total()) {
            let Self { start, results, .. } = take(self);
            let counts = results.counts;
            let start = start.filter(|&start| !runs_found.covers(start));
            runs_found.finished(
                start.unwrap_or(runs_found.now),
                results.report(NAME, counts),
            );
        }
    }

    fn finish(&mut self, runs_found: &mut FoundRuns) {
        if let Some(start) = self.start {
            runs_found.unfinished(start, take(&mut self.results).failures_only(NAME));
        }
    }
}

impl Tap {
    fn restart(&mut self, runs_found: &mut FoundRuns) {
        let now = runs_found.now;
        self.finish(runs_found);
        runs_found.now = now;
        *self = Self {
            start: Some(now),
            ..Self::default()
        };
    }
}

pub(super) struct TestPoint {
    number: Option<u64>,
    pub name: String,
    pub outcome: TestOutcome,
}

/// `not ok 3 - name # TODO why`
pub(super) fn test_point(text: &str) -> Option<TestPoint> {
    let (mut outcome, rest) = match text.strip_prefix("not ok") {
        Some(rest) => (TestOutcome::Failed, rest),
        None => (TestOutcome::Passed, text.strip_prefix("ok")?),
    };
    if !rest.is_empty() && !rest.starts_with(' ') || rest.contains('\t') {
        return None;
    }
    let (rest, directive) = rest.split_once(" # ").unwrap_or((rest, ""));
    let is = |word: &str| {
        directive
            .get(..4)
            .is_some_and(|d| d.eq_ignore_ascii_case(word))
    };
    if is("todo") || (is("skip") && outcome == TestOutcome::Passed) {
        outcome = TestOutcome::Skipped;
    }
    let rest = rest.trim_start();
    let (first, after) = rest.split_once(' ').unwrap_or((rest, ""));
    let number = number(first);
    let name = if number.is_some() { after } else { rest };
    let name = name.strip_prefix("- ").unwrap_or(name);
    Some(TestPoint {
        number,
        name: name.replace(r"\#", "#").replace(r"\\", r"\"),
        outcome,
    })
}
