//! The Test Anything Protocol, from any producer. Subtests count as their parent alone.

use super::parser::{KnownLines, Parser};
use crate::ecosystem::output::counts::number;
use crate::ecosystem::output::found_runs::FoundRuns;
use crate::ecosystem::output::lines::OutputLine;
use crate::ecosystem::output::report::TestReport;
use crate::ecosystem::output::results::Results;
use crate::ecosystem::output::signs::Sign;
use crate::model::receipt::TestOutcome;
use std::mem::take;

pub(super) const NAME: &str = "tap";

#[derive(Default)]
pub(super) struct Tap {
    start: Option<u64>,
    plan: Option<u64>,
    results: Results,
    subtests_run: u64,
}

impl KnownLines for Tap {
    const KNOWN_BY: &'static [Sign] = &[
        Sign::runner_line("TAP version ", r"TAP version \d+$"),
        Sign::runner_line("1..", r"\b1\.\.\d+(?: #.*)?$"),
    ];
}

impl Parser for Tap {
    fn read(&mut self, line: &OutputLine, runs_found: &mut FoundRuns) {
        if line.indent > 0 {
            let has_run = |point: TestPoint| point.outcome != TestOutcome::Skipped;
            self.subtests_run += u64::from(test_point(line.text).is_some_and(has_run));
            return;
        }

        let text = line.text;
        if text.starts_with("TAP version ") {
            self.restart(runs_found);
        } else if let Some(plan) = plan(text) {
            self.read_plan(plan, line.position, runs_found);
        } else if let Some(point) = test_point(text) {
            self.read_point(&point, line.position, runs_found);
        } else if text.starts_with("Bail out!") && self.start.is_some() {
            self.results.add_unnamed(TestOutcome::Failed);
            self.plan = Some(self.seen());
        } else if text.starts_with("# bats warning: Executed ") && self.plan.is_some() {
            self.close(runs_found);
            runs_found.stopped(TestReport::nothing_ran(NAME));
        }

        if self.plan == Some(self.seen()) {
            self.close(runs_found);
        }
    }

    fn finish(&mut self, runs_found: &mut FoundRuns) {
        let Some(start) = self.start else { return };
        let ran_tests = self.seen() > 0;
        let report = take(&mut self.results).failures_only(NAME);
        if ran_tests {
            runs_found.cut_short(start, report);
        } else {
            runs_found.unfinished(start, report);
        }
    }
}

impl Tap {
    fn seen(&self) -> u64 {
        self.results.counts.total()
    }

    /// A plan comes before all of its tests or after all of them. Any other starts a new run.
    fn read_plan(&mut self, plan: u64, position: u64, runs_found: &mut FoundRuns) {
        if self.plan.is_some() || (self.seen() > 0 && self.seen() != plan) {
            self.restart(runs_found);
        }
        self.start.get_or_insert(position);
        self.plan = Some(plan);
    }

    fn read_point(&mut self, point: &TestPoint, position: u64, runs_found: &mut FoundRuns) {
        if point.number == Some(1) && self.seen() > 0 {
            self.restart(runs_found);
        }

        // Prose can start with "ok" too, but it does not count up from one.
        let is_next = match point.number {
            Some(number) => number == self.seen() + 1,
            None => self.plan.is_some(),
        };
        if is_next {
            self.start.get_or_insert(position);
            self.results.add(&point.name, point.outcome);
        }
    }

    fn close(&mut self, runs_found: &mut FoundRuns) {
        let run = take(self);
        let start = match run.start {
            Some(start) if !runs_found.covers(start) => start,
            _ => runs_found.now,
        };
        let counts = run.results.counts;
        let mut report = without_times(run.results).report(NAME, counts);
        report.subtests_run = run.subtests_run;
        runs_found.finished(start, report);
    }

    /// Records the run so far as unfinished, and starts another at this line.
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

/// `bats --timing` ends every name with ` in 12ms`.
fn without_times(results: Results) -> Results {
    let untimed = results.named.iter().map(|(name, outcome)| {
        let (name, time) = name.strip_suffix("ms")?.rsplit_once(" in ")?;
        number(time).map(|_| (name.to_owned(), *outcome))
    });
    match untimed.collect::<Option<Vec<_>>>() {
        Some(named) if results.is_fully_named() => named.iter().collect(),
        _ => results,
    }
}

/// The number of tests in `1..3`, which may have a comment after it.
fn plan(text: &str) -> Option<u64> {
    number(text.strip_prefix("1..")?.split(" #").next()?)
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
    let is_whole_word = rest.is_empty() || rest.starts_with(' ');
    if !is_whole_word || rest.contains('\t') {
        return None;
    }

    let (rest, directive) = rest.split_once(" # ").unwrap_or((rest, ""));
    let is_skipped = outcome == TestOutcome::Passed && is_directive(directive, "skip");
    if is_skipped || is_directive(directive, "todo") {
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

fn is_directive(comment: &str, word: &str) -> bool {
    comment
        .get(..word.len())
        .is_some_and(|start| start.eq_ignore_ascii_case(word))
}
