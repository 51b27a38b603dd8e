//! gotestsum, in any of its formats. Under `--rerun-fails` it sums up after each round, and counts
//! every attempt as a test.

use super::go::NAME;
use super::gotestsum_summary::{Summary, summary};
use super::parser::{KnownLines, Parser};
use crate::ecosystem::output::counts::{OutcomeCounts, number};
use crate::ecosystem::output::found_runs::FoundRuns;
use crate::ecosystem::output::lines::OutputLine;
use crate::ecosystem::output::names::portable;
use crate::ecosystem::output::report::TestReport;
use crate::ecosystem::output::results::{MAX_FAILING, Results};
use crate::ecosystem::output::signs::Sign;
use std::mem::take;
use std::ops::Range;

#[derive(Default)]
pub(super) struct Gotestsum {
    round: Round,
    /// The run that the last summary ended, which another round can continue.
    run: Option<GotestsumRun>,
}

/// What was printed since the last summary.
#[derive(Default)]
struct Round {
    /// The first line in one of gotestsum's own formats. The `standard-…` formats are go's.
    first_progress: Option<u64>,
    /// The first heading of the lists before the summary.
    first_heading: Option<u64>,
    is_listing_errors: bool,
    has_compiler_error: bool,
    cached: bool,
    /// The listed failures, each with the round in which it happened.
    failures: Vec<(String, u64)>,
}

#[derive(Clone, Copy)]
struct GotestsumRun {
    start: u64,
    end: u64,
    first: Summary,
    latest: Summary,
    cached: bool,
}

impl KnownLines for Gotestsum {
    const KNOWN_BY: &'static [Sign] = &[Sign::runner_line(
        "DONE ",
        r"DONE \d+ (?:runs, \d+ )?tests?\b.* in \d",
    )];
}

impl Parser for Gotestsum {
    fn read(&mut self, line: &OutputLine, runs_found: &mut FoundRuns) {
        if line.indent > 0 {
            return;
        }
        match summary(line.text) {
            Some(summary) => self.close(summary, runs_found),
            None => self.round.read(line),
        }
    }

    fn finish(&mut self, _runs_found: &mut FoundRuns) {}
}

impl Round {
    fn read(&mut self, line: &OutputLine) {
        let text = line.text;
        if let Some(title) = text.strip_prefix("=== ") {
            if matches!(title, "Skipped" | "Failed" | "Errors") {
                self.first_heading.get_or_insert(line.position);
                self.is_listing_errors = title == "Errors";
            } else if let Some(test) = title.strip_prefix("FAIL: ")
                && self.failures.len() < MAX_FAILING
            {
                self.failures.extend(listed_failure(test));
            }
        } else if self.is_listing_errors {
            // Any line on go's stderr is listed, also a warning from the C compiler or the linker.
            self.has_compiler_error |= text.contains(".go:") && !text.contains("warning");
        } else if is_progress(text) {
            self.first_progress.get_or_insert(line.position);
            self.cached |= text.contains(" (cached)");
        }
    }
}

impl Gotestsum {
    fn close(&mut self, summary: Summary, runs_found: &mut FoundRuns) {
        let round = take(&mut self.round);
        let earlier = self.run.take();
        let (mut run, failed) = match earlier {
            Some(run) if summary.rounds == run.latest.rounds + 1 => {
                (run, summary.failed.abs_diff(run.latest.failed))
            }
            // Without the earlier summaries, as after `tail`, it is not known what failed last.
            _ if summary.rounds > 1 => {
                runs_found.stopped(TestReport::nothing_ran(NAME));
                return;
            }
            _ => {
                let earliest = earlier.map_or(0, |run| run.end + 1);
                let run = first_round(&round, summary, earliest, runs_found);
                (run, summary.failed)
            }
        };
        run.latest = summary;
        run.end = runs_found.now;
        self.run = Some(run);

        // What go itself printed has the name of every test.
        let is_shown_by_go = summary.rounds == 1
            && round
                .first_heading
                .is_none_or(|heading| run.start < heading)
            && summary.errors == 0
            && shown_by_go(run.start, runs_found).is_some_and(|shown| shown == summary.tests);
        if !is_shown_by_go || summary.tests == 0 {
            runs_found.finished(run.start, run.report(failed, round));
        }
    }
}

/// A run starts at its first line, or with the runs of go that it shows. `earliest` is the line
/// after gotestsum's run before.
fn first_round(
    round: &Round,
    summary: Summary,
    earliest: u64,
    runs_found: &FoundRuns,
) -> GotestsumRun {
    let lists = round.first_heading.unwrap_or(runs_found.now);
    let start = match round.first_progress {
        Some(progress) if progress < lists && runs_found.has_only_since(NAME, progress) => progress,
        Some(_) => lists,
        None => start_of_go_output(summary, earliest..lists, runs_found),
    };
    let has_cached_package = runs_found.runs_since(start).any(|run| run.report.cached);
    GotestsumRun {
        start,
        end: runs_found.now,
        first: summary,
        latest: summary,
        cached: round.cached || has_cached_package,
    }
}

/// An earlier `go test` looks the same, so no more is taken than the summary accounts for.
fn start_of_go_output(summary: Summary, lines: Range<u64>, runs_found: &FoundRuns) -> u64 {
    let mut start = lines.end;
    let mut taken = OutcomeCounts::default();
    let mut is_quiet = false;
    for run in runs_found.runs_since(lines.start) {
        if run.start >= lines.end {
            continue;
        }
        // One run of gotestsum shows the passes of every package, or of none.
        is_quiet |= run.report.outcomes.is_none() && run.report.passed == 0;
        taken.add(run.report.counts());
        let fits = run.report.runners == [NAME]
            && !(is_quiet && taken.passed > 0)
            && taken.failed <= summary.failed
            && taken.passed + taken.skipped <= summary.tests
            && (run.report.build_errors == 0 || summary.errors > 0);
        if !fits {
            break;
        }
        if taken.passed == 0 || taken.total() >= summary.tests {
            start = run.start;
        }
        if taken.total() >= summary.tests && run.report.counts().total() > 0 {
            break;
        }
    }
    start
}

/// How many tests go's own lines name from `start` on, if they name all that they count.
fn shown_by_go(start: u64, runs_found: &FoundRuns) -> Option<u64> {
    let runs = runs_found.runs_since(start);
    runs.map(|run| Some(run.report.outcomes.as_ref()?.len() as u64))
        .sum()
}

impl GotestsumRun {
    /// `failed` is how many tests failed in the latest round.
    fn report(self, failed: u64, round: Round) -> TestReport {
        let last_round = self.latest.rounds - 1;
        let mut results = Results::default();
        for (name, _) in round.failures.iter().filter(|(_, at)| *at == last_round) {
            results.name_failure(name);
        }
        for (name, _) in &round.failures {
            if !results.failing.contains(name) {
                results.name_retried(name);
            }
        }

        let skipped = self.first.skipped;
        let passed = self.first.tests.saturating_sub(failed + skipped);
        let mut report = results.report(NAME, OutcomeCounts::new(passed, failed, skipped));
        if failed < self.first.failed {
            report.retried.get_or_insert_default();
        }
        report.cached = self.cached;
        let ran_nothing = self.latest.errors > 0 && self.latest.tests == 0;
        report.build_errors = u64::from(round.has_compiler_error || ran_nothing);
        report
    }
}

/// A line of the `pkgname`, `testname` or `dots` format.
fn is_progress(text: &str) -> bool {
    match text.chars().next() {
        Some(mark @ ('✓' | '✖' | '∅')) => text[mark.len_utf8()..].starts_with("  "),
        Some('P' | 'F') => text.starts_with("PASS ") || text.starts_with("FAIL "),
        Some('E') => text.starts_with("EMPTY "),
        Some('[') => text.ends_with(['·', '✖', '↷']),
        _ => false,
    }
}

/// The name and the round in `pkg TestName (re-run 1) (0.00s)`. A package's own failure has none.
fn listed_failure(text: &str) -> Option<(String, u64)> {
    let (package, rest) = text.split_once(' ')?;
    let (test, notes) = rest.split_once(' ').unwrap_or((rest, ""));
    let round = match notes.strip_prefix("(re-run ") {
        Some(rest) => number(rest.split(')').next()?)?,
        None => 0,
    };
    match (package, test) {
        (_, "") => None,
        (".", test) => Some((portable(test), round)),
        _ => Some((portable(&format!("{package}::{test}")), round)),
    }
}
