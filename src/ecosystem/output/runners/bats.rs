//! The format that bats uses on a terminal. Elsewhere it prints TAP.

use super::parser::{KnownLines, Parser};
use super::phrases::counted;
use crate::ecosystem::output::counts::{OutcomeCounts, number};
use crate::ecosystem::output::found_runs::FoundRuns;
use crate::ecosystem::output::lines::OutputLine;
use crate::ecosystem::output::results::Results;
use crate::ecosystem::output::signs::Sign;
use crate::model::receipt::TestOutcome;

pub(super) const NAME: &str = "bats";
/// The name and the counter of a running test are drawn before its result.
const MAX_LINES_BEFORE_RESULT: u32 = 2;

#[derive(Default)]
pub(super) struct Bats {
    /// The last line that names a `.bats` file or is the counter of a first test, and how many
    /// lines have followed it.
    announcement: Option<(u64, u32)>,
    /// Where the run began, and its results.
    run: Option<(u64, Results)>,
}

impl KnownLines for Bats {
    const KNOWN_BY: &'static [Sign] = &[Sign::runner_line(
        " failure",
        r"\b\d+ tests?, \d+ failures?",
    )];
}

impl Parser for Bats {
    fn read(&mut self, line: &OutputLine, runs_found: &mut FoundRuns) {
        let text = line.text;
        let announcement = self.announcement.take();
        if let Some((position, lines @ ..MAX_LINES_BEFORE_RESULT)) = announcement {
            self.announcement = Some((position, lines + 1));
        }

        if line.indent == 1
            && let Some((name, outcome)) = result(text)
        {
            // Other programs print such marks too, so a run has to be announced.
            if let Some((start, _)) = announcement {
                self.run.get_or_insert((start, Results::default()));
            }
            if let Some((_, results)) = &mut self.run {
                results.add(name, outcome);
            }
        } else if is_first_counter(text) || is_file_heading(text) {
            self.announcement = Some((line.position, 0));
        } else if line.indent == 0
            && self.run.is_some()
            && let Some((counts, not_run)) = summary(text)
            && let Some((start, results)) = self.run.take()
        {
            self.announcement = None;
            let mut report = results.report(NAME, counts);
            report.unfinished = not_run > 0;
            runs_found.finished(start, report);
        }
    }

    fn finish(&mut self, runs_found: &mut FoundRuns) {
        if let Some((start, results)) = self.run.take() {
            runs_found.abandoned(start, results.failures_only(NAME));
        }
    }
}

fn is_file_heading(text: &str) -> bool {
    text.ends_with(".bats") && !text.contains(' ')
}

/// `1/3`, which is drawn beside a test while it runs. `--timing` adds ` in 0 sec`.
fn is_first_counter(text: &str) -> bool {
    let Some(rest) = text.strip_prefix("1/") else {
        return false;
    };
    let total = rest.split_once(" in ").map_or(rest, |(total, _)| total);
    number(total).is_some()
}

fn result(text: &str) -> Option<(&str, TestOutcome)> {
    if let Some(name) = text.strip_prefix("✓ ") {
        return Some((without_time(name), TestOutcome::Passed));
    }
    if let Some(name) = text.strip_prefix("✗ ") {
        return Some((without_time(name), TestOutcome::Failed));
    }
    let (name, _why) = text.strip_prefix("- ")?.rsplit_once(" (skipped")?;
    Some((name, TestOutcome::Skipped))
}

/// The name in `name [12]` or `name [timeout: 1s]`.
fn without_time(text: &str) -> &str {
    match text.strip_suffix(']').and_then(|it| it.rsplit_once(" [")) {
        Some((name, time)) if number(time).is_some() || time.contains("timeout: ") => name,
        _ => text,
    }
}

/// The counts, and how many tests never ran, in `4 tests, 1 failure, 1 skipped, 1 not run`.
fn summary(text: &str) -> Option<(OutcomeCounts, u64)> {
    let list = text.split_once(" in ").map_or(text, |(list, _time)| list);
    let (total, rest) = list.split_once(", ")?;
    let (total, "test" | "tests") = counted(total)? else {
        return None;
    };

    let mut counts = OutcomeCounts::default();
    let mut not_run = 0;
    for part in rest.split(", ") {
        match counted(part)? {
            (count, "failure" | "failures" | "timed out") => counts.failed += count,
            (count, "skipped") => counts.skipped += count,
            (count, "not run") => not_run += count,
            _ => return None,
        }
    }
    counts.passed = total.saturating_sub(counts.failed + counts.skipped + not_run);
    Some((counts, not_run))
}
