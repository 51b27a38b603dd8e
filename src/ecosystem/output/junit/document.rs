//! Builds a report from the elements of a JUnit file, as they open and close.

use super::error::{JunitError, MAX_DEPTH};
use super::tag::StartTag;
use crate::ecosystem::output::names::is_test_file;
use crate::ecosystem::output::report::TestReport;
use crate::ecosystem::output::results::Results;
use crate::model::receipt::TestOutcome;
use std::collections::BTreeMap;

/// The runner of a file that does not say who wrote it.
pub const UNKNOWN_PRODUCER: &str = "junit";
/// How much of an unexpected element's name an error shows.
const MAX_SHOWN_CHARS: usize = 40;

/// The names that runners give to the outermost element.
const PRODUCERS: &[(&str, &str)] = &[
    ("Mocha Tests", "mocha"),
    ("jest tests", "jest"),
    ("nextest-run", "nextest"),
    ("pytest", "pytest"),
    ("pytest tests", "pytest"),
    ("rspec", "rspec"),
    ("vitest tests", "vitest"),
];

enum OpenElement {
    Suite {
        /// How many failures the suite's own attributes admit.
        declared_failures: u64,
        /// What `failures_seen` was when the suite began.
        failures_before: u64,
    },
    Case(TestCase),
    Other,
}

#[derive(Default)]
pub(super) struct JunitDocument {
    /// Innermost last.
    open: Vec<OpenElement>,
    has_root: bool,
    producer: Option<&'static str>,
    results: Results,
    build_errors: u64,
    declared_tests: u64,
    /// Grows with every sign of a failure, including those that a rerun made good.
    failures_seen: u64,
    /// Some suite declares a failure and holds no test case that shows it.
    has_hidden_failure: bool,
}

impl JunitDocument {
    pub fn open(&mut self, tag: &StartTag) -> Result<(), JunitError> {
        if self.open.len() >= MAX_DEPTH {
            return Err(JunitError::TooDeep);
        }

        let element = match tag.element.as_str() {
            "testsuites" | "testsuite" => self.open_suite(tag),
            other if self.open.is_empty() => {
                let shown = other.chars().take(MAX_SHOWN_CHARS).collect();
                return Err(JunitError::OtherFormat(shown));
            }
            "testcase" => OpenElement::Case(TestCase::new(tag)),
            _ => {
                self.read_detail(tag);
                OpenElement::Other
            }
        };
        self.open.push(element);
        Ok(())
    }

    fn open_suite(&mut self, tag: &StartTag) -> OpenElement {
        self.has_root = true;
        let may_name_producer = self.open.len() <= 1 && self.results.counts.total() == 0;
        if may_name_producer && self.producer.is_none() {
            let known = PRODUCERS.iter().find(|(name, _)| *name == tag.name);
            self.producer = known.map(|(_, runner)| *runner);
        }
        if tag.element == "testsuite" {
            self.declared_tests += tag.tests;
        }
        OpenElement::Suite {
            declared_failures: tag.failures,
            failures_before: self.failures_seen,
        }
    }

    /// Reads an element such as `<failure>` or `<skipped>`.
    fn read_detail(&mut self, tag: &StartTag) {
        let is_failure = matches!(tag.element.as_str(), "failure" | "error");
        // Maven's `flaky…` and `rerun…` elements are earlier attempts, and decide no outcome.
        let is_attempt = tag.element.starts_with("flaky") || tag.element.starts_with("rerun");
        if is_failure || is_attempt {
            self.failures_seen += 1;
        }

        match self.open.last_mut() {
            Some(OpenElement::Case(case)) if is_failure => case.fail(&tag.message),
            Some(OpenElement::Case(case)) if tag.element == "skipped" => case.skip(&tag.message),
            Some(OpenElement::Suite { .. }) if is_failure => self.has_hidden_failure = true,
            _ => {}
        }
    }

    pub fn close(&mut self) {
        match self.open.pop() {
            Some(OpenElement::Case(case)) => self.count(&case),
            Some(OpenElement::Suite {
                declared_failures,
                failures_before,
            }) => {
                let shows_none = self.failures_seen == failures_before;
                self.has_hidden_failure |= declared_failures > 0 && shows_none;
            }
            Some(OpenElement::Other) | None => {}
        }
    }

    fn count(&mut self, case: &TestCase) {
        if case.is_file {
            if case.outcome == Some(TestOutcome::Failed) {
                self.build_errors += 1;
            }
            return;
        }

        if matches!(case.outcome, None | Some(TestOutcome::Failed)) {
            self.failures_seen += 1;
        }
        match case.outcome {
            // pytest leaves a nameless case for the test that was interrupted.
            Some(TestOutcome::Passed) if case.name.is_empty() && self.is_from_pytest() => {}
            Some(outcome) => self.results.add(&case.name, outcome),
            None => self.build_errors += 1,
        }
    }

    fn is_from_pytest(&self) -> bool {
        self.producer == Some("pytest")
    }

    pub fn finish(mut self) -> Result<TestReport, JunitError> {
        if !self.has_root {
            return Err(JunitError::Empty);
        }
        if !self.open.is_empty() {
            return Err(JunitError::Truncated);
        }

        let has_extra_cases = self.results.counts.total() > self.declared_tests;
        if self.is_from_pytest() && has_extra_cases && self.results.is_fully_named() {
            self.results = without_reruns(self.results.named);
        }
        let mut counts = self.results.counts;
        if self.has_hidden_failure {
            counts.failed = counts.failed.max(1);
        }

        let runner = self.producer.unwrap_or(UNKNOWN_PRODUCER);
        let mut report = self.results.report(runner, counts);
        report.build_errors = self.build_errors;
        report.sort();
        Ok(report)
    }
}

struct TestCase {
    name: String,
    /// `None` for a module that could not be loaded, which is no test.
    outcome: Option<TestOutcome>,
    /// It stands for a whole script, and not for a test in it.
    is_file: bool,
}

impl TestCase {
    fn new(tag: &StartTag) -> Self {
        let name = if tag.class.is_empty() || tag.class == tag.name {
            tag.name.clone()
        } else {
            format!("{}::{}", tag.class, tag.name)
        };
        let outcome = match tag.status.as_str() {
            "fail" | "failed" | "failure" | "error" => TestOutcome::Failed,
            "notrun" | "disabled" | "skipped" | "suppressed" | "ignored" => TestOutcome::Skipped,
            _ => TestOutcome::Passed,
        };
        Self {
            name,
            outcome: Some(outcome),
            // Node's class is always "test".
            is_file: tag.class == "test" && is_test_file(&tag.name),
        }
    }

    fn fail(&mut self, message: &str) {
        self.outcome = match message {
            "collection failure" => None,
            _ => Some(TestOutcome::Failed),
        };
    }

    fn skip(&mut self, message: &str) {
        // ctest writes a test whose program is missing as skipped, and fails the run.
        if message == "Unable to find executable" {
            self.outcome = None;
        } else if self.outcome == Some(TestOutcome::Passed) {
            self.outcome = Some(TestOutcome::Skipped);
        }
    }
}

/// pytest writes each attempt that was rerun as one more case, which looks like a pass.
fn without_reruns(named: Vec<(String, TestOutcome)>) -> Results {
    let mut tests = BTreeMap::new();
    for (name, outcome) in named {
        let kept = tests.entry(name).or_insert(outcome);
        if *kept == TestOutcome::Passed || outcome == TestOutcome::Failed {
            *kept = outcome;
        }
    }

    let mut results = Results::default();
    for (name, outcome) in tests {
        results.add(&name, outcome);
    }
    results
}
