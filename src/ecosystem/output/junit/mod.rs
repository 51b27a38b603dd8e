//! Reads JUnit XML. Test cases are counted one by one, since producers disagree on totals.

mod decode;

use super::TestReport;
use super::results::{Results, is_test_file, number};
use crate::model::receipt::TestOutcome;
use decode::Utf8Reader;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use std::collections::BTreeMap;
use std::io::{self, BufRead};

pub(super) const UNKNOWN_PRODUCER: &str = "junit";
const MAX_DEPTH: usize = 256;
/// One tag or one stretch of text. The file as a whole can be of any size.
const MAX_PIECE_BYTES: usize = 256 * 1024 * 1024;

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

#[derive(Debug, thiserror::Error)]
pub enum JunitError {
    #[error("it could not be read: {0}")]
    Unreadable(io::Error),
    #[error("its encoding, {0}, is not supported; write it as UTF-8")]
    Encoding(String),
    #[error("it is empty or holds no XML")]
    Empty,
    #[error("it is not JUnit XML: it starts with <{0}>, not <testsuites> or <testsuite>")]
    OtherFormat(String),
    #[error("it is not well-formed XML near byte {offset}: {cause}")]
    Malformed { offset: u64, cause: String },
    #[error("it ends before its last element does; the runner may have been stopped")]
    Truncated,
    #[error("its elements are nested more than {MAX_DEPTH} deep")]
    TooDeep,
    #[error("one of its elements holds more than {} MiB of text", MAX_PIECE_BYTES >> 20)]
    TooLarge,
}

/// Entities other than XML's own are never expanded.
pub fn read_junit(reader: impl BufRead) -> Result<TestReport, JunitError> {
    let mut xml = Reader::from_reader(Utf8Reader::new(reader)?);
    xml.config_mut().expand_empty_elements = true;
    xml.config_mut().allow_dangling_amp = true;
    let mut document = Document::default();
    let mut buffer = Vec::new();
    loop {
        buffer.clear();
        xml.get_mut().piece_bytes = 0;
        let read = match xml.read_event_into(&mut buffer) {
            Ok(Event::Start(tag)) => Tag::read(&tag).map(|tag| document.open(&tag)),
            Ok(Event::End(_)) => {
                document.close();
                continue;
            }
            Ok(Event::Eof) => return document.finish(),
            Ok(_) => continue,
            Err(error) => Err(error),
        };
        read.map_err(|error| explain(error, xml.buffer_position()))??;
    }
}

fn explain(error: quick_xml::Error, offset: u64) -> JunitError {
    match error {
        quick_xml::Error::Io(error) => match error.kind() {
            io::ErrorKind::FileTooLarge => JunitError::TooLarge,
            kind => JunitError::Unreadable(io::Error::new(kind, error)),
        },
        other => JunitError::Malformed {
            offset,
            cause: other.to_string(),
        },
    }
}

/// A start tag, with the attributes that matter.
#[derive(Default)]
struct Tag {
    element: String,
    name: String,
    class: String,
    status: String,
    message: String,
    tests: u64,
    failures: u64,
}

impl Tag {
    fn read(start: &BytesStart) -> quick_xml::Result<Self> {
        let mut tag = Self {
            element: start.local_name().into_inner().to_owned(),
            ..Self::default()
        };
        for attribute in start.attributes().with_checks(false) {
            let attribute = attribute?;
            let value = || match attribute.normalized_value(XmlVersion::Implicit1_0) {
                Ok(value) => value.into_owned(),
                Err(_) => attribute.value.to_string(),
            };
            match attribute.key.into_inner() {
                "name" => tag.name = value(),
                "classname" => tag.class = value(),
                "message" => tag.message = value(),
                "status" | "result" if tag.status.is_empty() || tag.status == "run" => {
                    tag.status = value().to_ascii_lowercase();
                }
                "tests" => tag.tests = number(value().trim()).unwrap_or(0),
                "failures" | "errors" => tag.failures += number(value().trim()).unwrap_or(0),
                _ => {}
            }
        }
        Ok(tag)
    }
}

enum Element {
    Suite {
        /// The failures that the suite's own attributes admit, and those found before it began.
        declared: u64,
        found_before: u64,
    },
    Case {
        name: String,
        /// `None` for a module that could not be loaded, which is no test.
        outcome: Option<TestOutcome>,
        is_file: bool,
    },
    Other,
}

#[derive(Default)]
struct Document {
    open: Vec<Element>,
    has_root: bool,
    producer: Option<&'static str>,
    results: Results,
    build_errors: u64,
    declared_tests: u64,
    /// Failures seen so far, of any kind, including those that a rerun made good.
    explained: u64,
    /// Some suite declares a failure and holds no test case that shows it.
    has_hidden_failure: bool,
}

impl Document {
    fn open(&mut self, tag: &Tag) -> Result<(), JunitError> {
        if self.open.len() >= MAX_DEPTH {
            return Err(JunitError::TooDeep);
        }
        let element = match tag.element.as_str() {
            "testsuites" | "testsuite" => self.suite(tag),
            other if self.open.is_empty() => {
                return Err(JunitError::OtherFormat(other.chars().take(40).collect()));
            }
            "testcase" => case(tag),
            _ => {
                self.detail(tag);
                Element::Other
            }
        };
        self.open.push(element);
        Ok(())
    }

    fn suite(&mut self, tag: &Tag) -> Element {
        self.has_root = true;
        if self.open.len() <= 1 && self.results.counts.total() == 0 {
            let known = PRODUCERS.iter().find(|(name, _)| *name == tag.name);
            self.producer = self.producer.or(known.map(|(_, runner)| *runner));
        }
        if tag.element == "testsuite" {
            self.declared_tests += tag.tests;
        }
        Element::Suite {
            declared: tag.failures,
            found_before: self.explained,
        }
    }

    /// Maven's `flaky…` and `rerun…` elements are earlier attempts, and decide nothing.
    fn detail(&mut self, tag: &Tag) {
        let is_failure = matches!(tag.element.as_str(), "failure" | "error");
        let is_attempt = tag.element.starts_with("flaky") || tag.element.starts_with("rerun");
        self.explained += u64::from(is_failure || is_attempt);
        match self.open.last_mut() {
            Some(Element::Case { outcome, .. }) if is_failure => {
                *outcome = (tag.message != "collection failure").then_some(TestOutcome::Failed);
            }
            Some(Element::Case { outcome, .. }) if tag.element == "skipped" => {
                // ctest files a test whose program is missing as skipped, and fails the run.
                if tag.message == "Unable to find executable" {
                    *outcome = None;
                } else if *outcome == Some(TestOutcome::Passed) {
                    *outcome = Some(TestOutcome::Skipped);
                }
            }
            Some(Element::Suite { .. }) if is_failure => self.has_hidden_failure = true,
            _ => {}
        }
    }

    fn close(&mut self) {
        match self.open.pop() {
            Some(Element::Case {
                is_file: true,
                outcome,
                ..
            }) => self.build_errors += u64::from(outcome == Some(TestOutcome::Failed)),
            Some(Element::Case { name, outcome, .. }) => self.count(&name, outcome),
            Some(Element::Suite {
                declared,
                found_before,
            }) => self.has_hidden_failure |= declared > 0 && self.explained == found_before,
            _ => {}
        }
    }

    fn count(&mut self, name: &str, outcome: Option<TestOutcome>) {
        self.explained += u64::from(outcome.is_none_or(|outcome| outcome == TestOutcome::Failed));
        match outcome {
            // pytest leaves a nameless case for the test that was interrupted.
            Some(TestOutcome::Passed) if name.is_empty() && self.producer == Some("pytest") => {}
            Some(outcome) => self.results.add(name, outcome),
            None => self.build_errors += 1,
        }
    }

    fn finish(mut self) -> Result<TestReport, JunitError> {
        if !self.has_root {
            return Err(JunitError::Empty);
        }
        if !self.open.is_empty() {
            return Err(JunitError::Truncated);
        }
        let has_extra_cases = self.results.counts.total() > self.declared_tests;
        if self.producer == Some("pytest") && has_extra_cases && self.results.is_fully_named() {
            self.results = without_reruns(self.results.named);
        }
        let mut counts = self.results.counts;
        counts.failed = counts.failed.max(u64::from(self.has_hidden_failure));
        let mut report = (self.results).report(self.producer.unwrap_or(UNKNOWN_PRODUCER), counts);
        report.build_errors = self.build_errors;
        Ok(TestReport::sum([report]).unwrap_or_default())
    }
}

fn case(tag: &Tag) -> Element {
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
    Element::Case {
        name,
        outcome: Some(outcome),
        // Node's class is always "test".
        is_file: tag.class == "test" && is_test_file(&tag.name),
    }
}

/// pytest files each attempt that was rerun as one more case, which looks like a pass.
fn without_reruns(named: Vec<(String, TestOutcome)>) -> Results {
    let mut tests = BTreeMap::new();
    for (name, outcome) in named {
        let kept = tests.entry(name).or_insert(outcome);
        if *kept == TestOutcome::Passed || outcome == TestOutcome::Failed {
            *kept = outcome;
        }
    }
    tests.into_iter().collect::<Vec<_>>().iter().collect()
}
