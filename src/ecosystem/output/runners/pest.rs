//! Pest, and Laravel's `artisan test`, which prints alike.

use super::parser::{KnownLines, Parser};
use super::phrases::counted;
use crate::ecosystem::output::counts::OutcomeCounts;
use crate::ecosystem::output::found_runs::FoundRuns;
use crate::ecosystem::output::lines::OutputLine;
use crate::ecosystem::output::results::Results;
use crate::ecosystem::output::signs::Sign;
use crate::model::receipt::TestOutcome;
use std::mem::take;

pub(super) const NAME: &str = "pest";

#[derive(Default)]
pub(super) struct Pest {
    /// The heading of the first class.
    start: Option<u64>,
    failures: Results,
    /// From the line before, if it looked like the summary, with how many tests never ran.
    summary: Option<(OutcomeCounts, u64)>,
}

impl KnownLines for Pest {
    const KNOWN_BY: &'static [Sign] = &[Sign::runner_line(
        " assertion",
        r"  Tests:    \d+ \w+.* assertions?\)$",
    )];
}

impl Parser for Pest {
    fn read(&mut self, line: &OutputLine, runs_found: &mut FoundRuns) {
        let text = line.text;
        let summary_before = self.summary.take();
        if !(2..=3).contains(&line.indent) {
            return;
        }

        if let Some((counts, pending)) = summary_before
            && (text.starts_with("Duration: ") || text.starts_with("Time: "))
        {
            let run = take(self);
            let mut report = run.failures.report(NAME, counts);
            report.unfinished = pending > 0;
            runs_found.finished(run.start.unwrap_or(runs_found.now), report);
        } else if let Some(list) = text.strip_prefix("Tests:  ") {
            self.summary = summary(list.trim_start());
        } else if is_class_heading(text) {
            self.start.get_or_insert(line.position);
        } else if self.start.is_some()
            && let Some(test) = text.strip_prefix("⨯ ")
        {
            let name = test.split_once("  ").map_or(test, |(name, _time)| name);
            self.failures.add(name, TestOutcome::Failed);
        }
    }

    fn finish(&mut self, runs_found: &mut FoundRuns) {
        if let Some(start) = self.start {
            runs_found.abandoned(start, take(&mut self.failures).failures_only(NAME));
        }
    }
}

/// `PASS  Tests\Unit\SampleTest`
fn is_class_heading(text: &str) -> bool {
    let mut words = ["PASS  ", "FAIL  ", "WARN  "].into_iter();
    let class = words.find_map(|word| text.strip_prefix(word));
    class.is_some_and(|class| class.contains('\\') && !class.contains('.'))
}

/// `1 failed, 1 skipped, 2 passed (3 assertions)`
fn summary(text: &str) -> Option<(OutcomeCounts, u64)> {
    let list = text.split_once(" (").map_or(text, |(list, _)| list);
    let mut counts = OutcomeCounts::default();
    let mut pending = 0;
    for part in list.split(", ") {
        let (count, word) = counted(part)?;
        match word.trim_end_matches('s') {
            "passed" | "risky" | "warning" | "notice" | "deprecated" => counts.passed += count,
            "failed" => counts.failed += count,
            "skipped" | "incomplete" | "todo" => counts.skipped += count,
            "pending" => pending += count,
            _ => return None,
        }
    }
    Some((counts, pending))
}
