//! JUnit XML, as its many producers write it.

use super::error::ReportError;
use super::junit_attempts::{GoRepeats, add_go_package, without_pytest_reruns};
use super::tag::StartTag;
use super::tally::Tally;
use super::xml_document::XmlDocument;
use crate::ecosystem::output::names::{is_test_file, portable};
use crate::ecosystem::output::report::TestReport;
use crate::model::receipt::{MAX_LISTED, TestOutcome};

pub(super) const NAME: &str = "junit";

/// The names that runners give to the outermost element.
const PRODUCERS: &[(&str, &str)] = &[
    ("Mocha Tests", "mocha"),
    ("bun test", "bun"),
    ("jest tests", "jest"),
    ("nextest-run", "nextest"),
    ("pytest", "pytest"),
    ("pytest tests", "pytest"),
    ("rspec", "rspec"),
    ("vitest tests", "vitest"),
];

enum OpenElement {
    Suite(Suite),
    Case(TestCase),
    Other,
}

struct Suite {
    /// It is a `<testsuites>`.
    is_list: bool,
    /// How many failures the suite's own attributes admit.
    declared_failures: u64,
    /// What `failures_seen` was when the suite began.
    failures_before: u64,
    /// How many named results there were when the suite began.
    results_before: usize,
    is_go_package: bool,
}

pub(super) struct JunitDocument {
    go_repeats: GoRepeats,
    /// Innermost last.
    open: Vec<OpenElement>,
    producer: Option<&'static str>,
    tally: Tally,
    build_errors: u64,
    unloaded: Vec<String>,
    declared_tests: u64,
    /// Grows with every sign of a failure, including those that a rerun made good.
    failures_seen: u64,
}

impl XmlDocument for JunitDocument {
    fn open(&mut self, tag: &StartTag) {
        let element = match tag.element {
            "testsuites" | "testsuite" => self.open_suite(tag),
            "testcase" => self.open_case(tag),
            _ => {
                self.read_detail(tag);
                OpenElement::Other
            }
        };
        self.open.push(element);
    }

    fn close(&mut self, _element: &str) {
        match self.open.pop() {
            Some(OpenElement::Case(case)) => self.count(&case),
            Some(OpenElement::Suite(suite)) => self.close_suite(&suite),
            Some(OpenElement::Other) | None => {}
        }
    }

    fn finish(mut self: Box<Self>) -> Result<TestReport, ReportError> {
        let results = &self.tally.results;
        let has_extra_cases = results.counts.total() > self.declared_tests;
        if self.is_from_pytest() && has_extra_cases && results.is_fully_named() {
            self.tally.results = without_pytest_reruns(&results.named);
        }

        let mut report = self.tally.report(self.producer.unwrap_or(NAME));
        report.build_errors = self.build_errors;
        report.unloaded = self.unloaded;
        Ok(report)
    }
}

impl JunitDocument {
    pub fn new(go_repeats: GoRepeats) -> Self {
        Self {
            go_repeats,
            open: Vec::new(),
            producer: None,
            tally: Tally::default(),
            build_errors: 0,
            unloaded: Vec::new(),
            declared_tests: 0,
            failures_seen: 0,
        }
    }

    fn open_suite(&mut self, tag: &StartTag) -> OpenElement {
        let may_name_producer = self.open.len() <= 1 && self.tally.results.counts.total() == 0;
        if may_name_producer && self.producer.is_none() {
            let suite_name = tag.text("name");
            let known = PRODUCERS.iter().find(|(name, _)| *name == suite_name);
            self.producer = known.map(|(_, runner)| *runner);
        }

        let is_list = tag.element == "testsuites";
        if !is_list {
            self.declared_tests += tag.sum(&["tests"]);
        }
        OpenElement::Suite(Suite {
            is_list,
            declared_failures: tag.sum(&["failures", "errors"]),
            failures_before: self.failures_seen,
            results_before: self.tally.results.named.len(),
            is_go_package: false,
        })
    }

    fn open_case(&self, tag: &StartTag) -> OpenElement {
        // Node puts the case for a whole script outside any suite, and its class is always "test".
        let is_outside_suites =
            matches!(self.open.last(), Some(OpenElement::Suite(suite)) if suite.is_list);
        let mut case = TestCase::new(tag);
        case.is_file =
            is_outside_suites && tag.text("classname") == "test" && is_test_file(&tag.text("name"));
        OpenElement::Case(case)
    }

    /// Reads an element such as `<failure>` or `<skipped>`.
    fn read_detail(&mut self, tag: &StartTag) {
        let is_failure = matches!(tag.element, "failure" | "error");
        // Maven's `flaky…` and `rerun…` elements are earlier attempts, and decide no outcome.
        let is_attempt = tag.element.starts_with("flaky") || tag.element.starts_with("rerun");
        if is_failure || is_attempt {
            self.failures_seen += 1;
        }

        match self.open.as_mut_slice() {
            [.., OpenElement::Case(case)] if is_failure => case.fail(&tag.text("message")),
            [.., OpenElement::Case(case)] if is_attempt => case.was_retried = true,
            [.., OpenElement::Case(case)] if tag.element == "skipped" => {
                case.skip(&tag.text("message"));
            }
            [.., OpenElement::Suite(_)] if is_failure => self.tally.admits_failure = true,
            [.., OpenElement::Suite(suite), OpenElement::Other] if tag.element == "property" => {
                suite.is_go_package |= tag.text("name") == "go.version";
            }
            _ => {}
        }
    }

    fn close_suite(&mut self, suite: &Suite) {
        let shows_none = self.failures_seen == suite.failures_before;
        self.tally.admits_failure |= suite.declared_failures > 0 && shows_none;

        let results = &mut self.tally.results;
        if suite.is_go_package
            && results.is_fully_named()
            && let Some(cases) = results.named.get(suite.results_before..).map(<[_]>::to_vec)
        {
            results.truncate(suite.results_before);
            add_go_package(&cases, self.go_repeats, results);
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
            Some(outcome) => self.tally.results.add(&case.name, outcome),
            None => {
                self.build_errors += 1;
                if self.unloaded.len() < MAX_LISTED {
                    self.unloaded.push(portable(&case.name));
                }
            }
        }
        if case.was_retried && case.outcome == Some(TestOutcome::Passed) {
            self.tally.results.name_retried(&case.name);
        }
    }

    fn is_from_pytest(&self) -> bool {
        self.producer == Some("pytest")
    }
}

struct TestCase {
    name: String,
    /// `None` for a module that could not be loaded, which is no test.
    outcome: Option<TestOutcome>,
    /// It stands for a whole script, and not for a test in it.
    is_file: bool,
    was_retried: bool,
}

impl TestCase {
    fn new(tag: &StartTag) -> Self {
        let (class, name) = (tag.text("classname"), tag.text("name"));
        let name = if class.is_empty() || class == name {
            name
        } else {
            format!("{class}::{name}")
        };

        // The status "run" says nothing about the outcome, so a result may replace it.
        let mut status = tag.word("status");
        if status.is_empty() || status == "run" {
            status = tag.word("result");
        }
        let outcome = match status.as_str() {
            "fail" | "failed" | "failure" | "error" => TestOutcome::Failed,
            "notrun" | "disabled" | "skipped" | "suppressed" | "ignored" => TestOutcome::Skipped,
            _ => TestOutcome::Passed,
        };
        Self {
            name,
            outcome: Some(outcome),
            is_file: false,
            was_retried: false,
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
