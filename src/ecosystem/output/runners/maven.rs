//! Maven's Surefire and Failsafe. Only their report files name the tests that pass.

use super::parser::{KnownLines, Parser};
use super::phrases::labelled;
use crate::ecosystem::output::counts::OutcomeCounts;
use crate::ecosystem::output::found_runs::FoundRuns;
use crate::ecosystem::output::lines::OutputLine;
use crate::ecosystem::output::report::TestReport;
use crate::ecosystem::output::results::{MAX_FAILING, Results};
use crate::ecosystem::output::signs::Sign;
use std::mem::take;

pub(super) const NAME: &str = "maven";
const LEVELS: [&str; 4] = ["[INFO] ", "[WARNING] ", "[ERROR] ", "[WARN] "];

#[derive(Default)]
pub(super) struct Maven {
    build: MavenBuild,
    /// How many builds that tests started are still in progress.
    nested_builds: u32,
    modules: Option<OpenModules>,
    /// The list that is being read, and the names from it.
    list: ResultList,
    listed: Results,
    /// The failures of single classes, for a run that ends before its totals.
    class_failures: u64,
}

#[derive(Default)]
struct MavenBuild {
    is_open: bool,
    has_tests: bool,
    has_failure: bool,
    /// The last goal was to run tests, and ran none. A build that goes on to package them is
    /// hardly meant as a test.
    ends_without_tests: bool,
}

/// The modules that are running their tests. With `-T` there can be several.
struct OpenModules {
    start: u64,
    count: u32,
    /// The sum of those that have ended meanwhile.
    ended: Option<TestReport>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum ResultList {
    #[default]
    None,
    Failures,
    Flakes,
}

impl KnownLines for Maven {
    const KNOWN_BY: &'static [Sign] = &[
        Sign::runner_line("Scanning for projects", r"\[INFO\] Scanning for projects"),
        Sign::runner_line("T E S T S", r"\[INFO\]  T E S T S"),
        Sign::runner_line(
            "[ERROR] ",
            r"\[ERROR\] (?:Tests run: \d|Failed to execute goal)",
        ),
    ];
}

impl Parser for Maven {
    fn read(&mut self, line: &OutputLine, runs_found: &mut FoundRuns) {
        if line.text.starts_with('[') {
            let mut levels = LEVELS.iter();
            if let Some(message) = levels.find_map(|level| line.text.strip_prefix(level)) {
                self.read_logged(message, runs_found);
            }
        } else if self.nested_builds == 0 && (line.text == "T E S T S" || self.modules.is_some()) {
            // Before version 2.20, Surefire prints past Maven's logger.
            self.read_tests(line.text, runs_found);
        }
    }

    fn finish(&mut self, runs_found: &mut FoundRuns) {
        self.abandon_build(runs_found);
        self.abandon_modules(runs_found);
    }
}

impl Maven {
    fn read_logged(&mut self, message: &str, runs_found: &mut FoundRuns) {
        let is_result = matches!(message, "BUILD SUCCESS" | "BUILD FAILURE");
        if message == "Scanning for projects..." {
            self.start_build(runs_found);
        } else if self.nested_builds > 0 {
            self.nested_builds -= u32::from(is_result);
        } else if is_result {
            self.end_build(message, runs_found);
        } else if message.starts_with("Failed to execute goal ") {
            // With `-q`, nothing else shows that the build failed.
            if self.modules.is_none() {
                self.count_failed_build(runs_found);
            }
        } else if matches!(message, "Tests are skipped." | "No tests to run.") {
            self.build.ends_without_tests = true;
        } else if message.starts_with("--- ") {
            self.build.ends_without_tests = false;
        } else {
            self.read_listed(message.trim_start());
            self.read_tests(message.trim_start(), runs_found);
        }
    }

    fn start_build(&mut self, runs_found: &mut FoundRuns) {
        if self.modules.is_some() {
            self.nested_builds = self.nested_builds.saturating_add(1);
        } else {
            self.abandon_build(runs_found);
            self.build = MavenBuild {
                is_open: true,
                ..MavenBuild::default()
            };
        }
    }

    fn end_build(&mut self, result: &str, runs_found: &mut FoundRuns) {
        let now = runs_found.now;
        self.abandon_modules(runs_found);
        runs_found.now = now;

        if result == "BUILD FAILURE" {
            self.count_failed_build(runs_found);
        } else if self.build.ends_without_tests && !self.build.has_tests {
            runs_found.nothing_to_run(NAME);
        }
        self.build.is_open = false;
    }

    /// A build can fail with no failed test: in the compiler, or when a test ends its JVM.
    fn count_failed_build(&mut self, runs_found: &mut FoundRuns) {
        if !self.build.has_failure {
            self.build.has_failure = true;
            runs_found.build_error(NAME);
        }
    }

    fn read_tests(&mut self, text: &str, runs_found: &mut FoundRuns) {
        match text {
            "T E S T S" => self.open_module(runs_found.now),
            "Failures:" | "Errors:" => self.list = ResultList::Failures,
            "Flakes:" => self.list = ResultList::Flakes,
            _ if text.starts_with("Tests run: ") => self.read_counts(text, runs_found),
            _ => {}
        }
    }

    /// Only the first line of an entry goes through the logger.
    fn read_listed(&mut self, text: &str) {
        match (self.list, listed_name(text)) {
            (ResultList::Failures, Some(name)) => self.listed.name_failure(name),
            (ResultList::Flakes, Some(name)) => self.listed.name_retried(name),
            _ => {}
        }
    }

    fn open_module(&mut self, position: u64) {
        let modules = self.modules.get_or_insert(OpenModules {
            start: position,
            count: 0,
            ended: None,
        });
        modules.count = modules.count.saturating_add(1);
    }

    fn read_counts(&mut self, text: &str, runs_found: &mut FoundRuns) {
        let (list, class) = match text.split_once(", Time elapsed: ") {
            Some((list, class)) => (list, Some(class)),
            None => (text, None),
        };
        let Some((counts, flakes)) = counts(list) else {
            return;
        };
        let listed = take(&mut self.listed);
        self.list = ResultList::None;
        if class.is_some() {
            self.class_failures += counts.failed;
            return;
        }

        let mut report = listed.report(NAME, counts);
        if flakes > 0 {
            report.retried.get_or_insert_default();
        }
        self.build.has_tests = true;
        self.build.has_failure |= counts.failed > 0;
        self.close_module(report, runs_found);
    }

    fn close_module(&mut self, mut report: TestReport, runs_found: &mut FoundRuns) {
        self.class_failures = 0;
        let Some(mut modules) = self.modules.take() else {
            runs_found.finished(runs_found.now, report);
            return;
        };

        if let Some(ended) = modules.ended.take() {
            report.add(ended);
            report.failing.truncate(MAX_FAILING);
        }
        modules.count -= 1;
        if modules.count == 0 {
            runs_found.finished(modules.start, report);
        } else {
            modules.ended = Some(report);
            self.modules = Some(modules);
        }
    }

    fn abandon_modules(&mut self, runs_found: &mut FoundRuns) {
        let Some(modules) = self.modules.take() else {
            return;
        };
        let ended = modules.ended.unwrap_or_default();
        let failed = ended.failed + take(&mut self.class_failures);
        self.build.has_failure |= failed > 0;

        let report = TestReport {
            runners: vec![NAME],
            failed,
            failing: ended.failing,
            ..TestReport::default()
        };
        runs_found.abandoned(modules.start, report);
    }

    /// A build that stops between two modules has not run the tests of the second.
    fn abandon_build(&mut self, runs_found: &mut FoundRuns) {
        if self.build.is_open && self.build.has_tests {
            runs_found.stopped(TestReport::nothing_ran(NAME));
        }
    }
}

/// The counts and the flakes in `Tests run: 3, Failures: 1, Errors: 0, Skipped: 1, Flakes: 1`.
fn counts(text: &str) -> Option<(OutcomeCounts, u64)> {
    let mut counts = OutcomeCounts::default();
    let (mut total, mut flakes) = (0, 0);
    for part in text.split(", ") {
        match labelled(part)? {
            ("Tests run", count) => total = count,
            ("Failures" | "Errors", count) => counts.failed += count,
            ("Skipped", count) => counts.skipped = count,
            ("Flakes", count) => flakes = count,
            _ => {}
        }
    }
    counts.passed = total.saturating_sub(counts.failed + counts.skipped);
    text.contains(", Skipped: ").then_some((counts, flakes))
}

/// The test in `SampleTest.adds:12 message` or `SampleTest.adds(SampleTest)`. The lines on each
/// attempt have none.
fn listed_name(text: &str) -> Option<&str> {
    let name = text.split([':', ' ', '(']).next()?;
    let (class, method) = name.rsplit_once('.')?;
    let is_identifier = |word: &str| word.starts_with(char::is_alphabetic);
    (is_identifier(class) && is_identifier(method)).then_some(name)
}
