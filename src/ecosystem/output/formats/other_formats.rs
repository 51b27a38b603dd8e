//! Names the formats that are not read, so that an error can say what a file is.

use super::error::ReportError;
use crate::model::text;

/// How much of an unexpected element's name an error shows.
const MAX_SHOWN_CHARS: usize = 40;

const XML_ROOTS: &[(&str, &str)] = &[
    ("Catch", "Catch2's own XML"),
    ("Catch2TestRun", "Catch2's own XML"),
    ("CoverageSession", "an OpenCover coverage report"),
    ("Site", "CTest's dashboard XML"),
    ("TestCase", "Qt Test's own XML"),
    ("TestLog", "Boost.Test's own XML"),
    ("TestResult", "Boost.Test's own XML"),
    ("checkstyle", "a Checkstyle report"),
    ("coverage", "a Cobertura or Clover coverage report"),
    ("doctest", "doctest's own XML"),
    ("events", "open-test-reporting XML"),
    ("execution", "open-test-reporting XML"),
    ("failsafe-summary", "Maven Failsafe's summary"),
    ("html", "HTML"),
    ("project", "a Maven or Ant build file"),
    ("report", "a JaCoCo coverage report"),
    ("robot", "Robot Framework's own XML"),
    ("testExecutions", "SonarQube's test XML"),
    ("testng-results", "TestNG's own XML"),
];

/// A key near the start of a JSON file, and the format that it gives away. The first match counts.
const JSON_KEYS: &[(&str, &str)] = &[
    ("numFailedTestSuites", "Jest or Vitest JSON"),
    ("numTotalTestSuites", "Jest or Vitest JSON"),
    ("numTotalTests", "Jest or Vitest JSON"),
    ("testResults", "Jest or Vitest JSON"),
    ("passes", "Mocha JSON"),
    ("elements", "Cucumber JSON"),
    ("keyword", "Cucumber JSON"),
    ("examples", "RSpec JSON"),
    ("Action", "the output of `go test -json`"),
    ("exitcode", "pytest's JSON report"),
    ("forbidOnly", "Playwright JSON"),
    ("runnerVersion", "Dart's JSON"),
    ("suiteID", "Dart's JSON"),
    ("driver", "SARIF"),
];

const TEXT_STARTS: &[(&str, &str)] = &[
    ("<!doctype html", "HTML"),
    ("<html", "HTML"),
    ("tap version ", "TAP"),
    ("1..", "TAP"),
    ("ok 1", "TAP"),
    ("not ok 1", "TAP"),
    ("tn:", "an LCOV coverage report"),
    ("sf:", "an LCOV coverage report"),
];

pub(super) fn of_root(element: &str) -> ReportError {
    match XML_ROOTS.iter().find(|(root, _)| *root == element) {
        Some((_, format)) => ReportError::OtherFormat(format),
        None => ReportError::UnknownRoot(text::clip(element, MAX_SHOWN_CHARS)),
    }
}

/// `head` is the start of a JSON file that could not be read as CTRF.
pub(super) fn of_json(head: &str) -> Option<ReportError> {
    let has_key = |key: &str| head.contains(&format!("\"{key}\""));
    if has_key("reportFormat") {
        return None;
    }
    let (_, format) = JSON_KEYS.iter().find(|(key, _)| has_key(key))?;
    Some(ReportError::OtherFormat(format))
}

/// `head` is the start of a file that is not JSON.
pub(super) fn of_text(head: &str) -> Option<ReportError> {
    let head = head.trim_start().to_ascii_lowercase();
    let mut formats = TEXT_STARTS.iter();
    let (_, format) = formats.find(|(start, _)| head.starts_with(start))?;
    Some(ReportError::OtherFormat(format))
}
