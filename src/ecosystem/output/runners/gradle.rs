//! Gradle. It prints no count when all tests pass, so a pass needs its report files, or a line for
//! each test from `testLogging`.

use super::parser::{KnownLines, Parser};
use super::phrases::counted;
use crate::ecosystem::output::counts::OutcomeCounts;
use crate::ecosystem::output::found_runs::{FoundRuns, ReportKind};
use crate::ecosystem::output::lines::OutputLine;
use crate::ecosystem::output::report::TestReport;
use crate::ecosystem::output::results::Results;
use crate::ecosystem::output::signs::Sign;
use crate::model::receipt::TestOutcome;
use std::mem::take;

pub(super) const NAME: &str = "gradle";

/// What stands before `Test` in the names of tasks that run tests. Many other tasks end in `Test`
/// too, such as `cleanTest` and `checkstyleTest`.
const TEST_KINDS: &str = "acceptance all api arch component contract desktop e2e func functional \
                          int integ integration js jsBrowser jsNode jvm native slow smoke system unit";

#[derive(Default)]
pub(super) struct Gradle {
    build: Option<GradleBuild>,
    /// A summary stood on this stream without its tasks, and explains the failure that follows.
    has_lone_summary: bool,
}

#[derive(Default)]
struct GradleBuild {
    /// From the lines on single tests.
    results: Results,
    /// The sum of the summaries, which only tasks with a failed test print.
    summarised: OutcomeCounts,
    has_test_task: bool,
    has_cached_tests: bool,
    has_failed_task: bool,
}

impl KnownLines for Gradle {
    const KNOWN_BY: &'static [Sign] = &[
        Sign::runner_line("> Task :", r"> Task :"),
        Sign::runner_line(" completed, ", r"\d+ tests? completed, \d+ failed"),
    ];
}

impl Parser for Gradle {
    fn read(&mut self, line: &OutputLine, runs_found: &mut FoundRuns) {
        let text = line.text;
        if line.indent > 0 {
            return;
        }

        if let Some(task) = text.strip_prefix("> Task :") {
            self.build.get_or_insert_default().read_task(task);
        } else if let Some(counts) = summary(text) {
            self.read_summary(counts, runs_found);
        } else if text.starts_with("FAILURE: Build ") {
            self.read_failure(runs_found);
        } else if let Some(build) = &mut self.build {
            if ends_build(text) {
                take(build).record(runs_found);
                self.build = None;
            } else if let Some((name, outcome)) = result(text) {
                build.results.add(name, outcome);
            }
        }
    }

    fn finish(&mut self, runs_found: &mut FoundRuns) {
        let Some(build) = self.build.take() else {
            return;
        };
        if build.has_failed_task {
            build.record(runs_found);
        } else if build.has_test_task || build.results.counts.total() > 0 {
            runs_found.stopped(build.results.failures_only(NAME));
        }
    }
}

impl Gradle {
    /// With `-q`, nothing else shows that a build failed before all of its tests ran.
    fn read_failure(&mut self, runs_found: &mut FoundRuns) {
        match &mut self.build {
            Some(build) => build.has_failed_task = true,
            None if take(&mut self.has_lone_summary) => {}
            None => runs_found.stopped(TestReport::nothing_ran(NAME)),
        }
    }

    /// Without a terminal, the summary is on stderr and the tasks are on stdout.
    fn read_summary(&mut self, counts: OutcomeCounts, runs_found: &mut FoundRuns) {
        let Some(build) = &mut self.build else {
            self.has_lone_summary = true;
            runs_found.finished(runs_found.now, Results::default().report(NAME, counts));
            return;
        };
        build.summarised.add(counts);
    }
}

impl GradleBuild {
    /// `app:test UP-TO-DATE`
    fn read_task(&mut self, text: &str) {
        let (path, status) = text.split_once(' ').unwrap_or((text, ""));
        let runs_tests = is_test_task(path.rsplit(':').next().unwrap_or(path));
        match status {
            "FAILED" => self.has_failed_task = true,
            "UP-TO-DATE" | "FROM-CACHE" => self.has_cached_tests |= runs_tests,
            "" => self.has_test_task |= runs_tests,
            _ => {}
        }
    }

    fn record(self, runs_found: &mut FoundRuns) {
        let logged = self.results.counts;
        let counts = OutcomeCounts::new(
            logged.passed.max(self.summarised.passed),
            logged.failed.max(self.summarised.failed),
            logged.skipped.max(self.summarised.skipped),
        );
        let mut report = self.results.report(NAME, counts);
        report.cached = self.has_cached_tests;
        report.build_errors = u64::from(self.has_failed_task && counts.failed == 0);
        // Tasks need not log the same events, so the lines may not be of every test.
        if counts.total() > 0 {
            report.outcomes = None;
        }

        // Other runners that the build starts are its tasks, and no output of a test.
        if counts.passed + counts.failed > 0 {
            runs_found.finished(runs_found.now, report);
        } else if report.cached || report.build_errors > 0 {
            runs_found.record(ReportKind::Notice, runs_found.now, report);
        }
    }
}

fn is_test_task(name: &str) -> bool {
    let Some(kind) = name.trim_end_matches('s').strip_suffix("Test") else {
        return name == "test";
    };
    // Android has `testDebugUnitTest` and the like.
    kind.starts_with("test") || TEST_KINDS.split(' ').any(|known| known == kind)
}

/// `BUILD FAILED` can be on the other stream, but the count of tasks that follows it is not.
fn ends_build(text: &str) -> bool {
    text.starts_with("BUILD SUCCESSFUL in ")
        || text.starts_with("BUILD FAILED in ")
        || counted(text).is_some_and(|(_, rest)| rest.starts_with("actionable task"))
}

/// `SampleTest > adds() PASSED`
fn result(text: &str) -> Option<(&str, TestOutcome)> {
    let (name, outcome) = match text.rsplit_once(' ')? {
        (name, "PASSED") => (name, TestOutcome::Passed),
        (name, "FAILED") => (name, TestOutcome::Failed),
        (name, "SKIPPED") => (name, TestOutcome::Skipped),
        _ => return None,
    };
    name.contains(" > ").then_some((name, outcome))
}

/// `3 tests completed, 1 failed, 1 skipped`. A terminal's live display has the same words, but
/// after the name of the task.
fn summary(text: &str) -> Option<OutcomeCounts> {
    let (total, rest) = counted(text)?;
    let list = rest
        .strip_prefix("tests completed, ")
        .or(rest.strip_prefix("test completed, "))?;

    let mut counts = OutcomeCounts::default();
    for part in list.split(", ") {
        match counted(part)? {
            (count, "failed") => counts.failed = count,
            (count, "skipped") => counts.skipped = count,
            _ => return None,
        }
    }
    counts.passed = total.checked_sub(counts.failed + counts.skipped)?;
    Some(counts)
}
