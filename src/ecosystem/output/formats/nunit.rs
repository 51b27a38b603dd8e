//! The XML of NUnit 2 and 3.

use super::error::ReportError;
use super::tag::StartTag;
use super::tally::Tally;
use super::xml_document::XmlDocument;
use crate::ecosystem::output::report::TestReport;
use crate::model::receipt::TestOutcome;

pub(super) const NAME: &str = "nunit";

#[derive(Default)]
pub(super) struct NunitDocument {
    tally: Tally,
    /// The test case that is open, with its outcome if its attributes give one.
    case: Option<(String, Option<TestOutcome>)>,
}

impl XmlDocument for NunitDocument {
    fn open(&mut self, tag: &StartTag) {
        match tag.element {
            "test-case" => {
                self.tally.unfinished |= was_cancelled(tag);
                self.case = Some((full_name(tag), outcome(tag)));
            }
            // A fixture can fail in its set-up or tear-down, or be invalid, while no test fails.
            "test-suite" | "test-run" | "test-results" => {
                self.tally.unfinished |= was_cancelled(tag);
                self.tally.admits_failure |= outcome(tag) == Some(TestOutcome::Failed)
                    || tag.sum(&["failed", "failures", "errors", "invalid"]) > 0;
            }
            "failure" => {
                if let Some((_, outcome)) = &mut self.case {
                    outcome.get_or_insert(TestOutcome::Failed);
                }
            }
            _ => {}
        }
    }

    fn close(&mut self, element: &str) {
        if element == "test-case"
            && let Some((name, outcome)) = self.case.take()
        {
            let outcome = outcome.unwrap_or(TestOutcome::Passed);
            self.tally.results.add(&name, outcome);
        }
    }

    fn finish(self: Box<Self>) -> Result<TestReport, ReportError> {
        Ok(self.tally.report(NAME))
    }
}

/// NUnit 2 has the full name in `name`.
fn full_name(tag: &StartTag) -> String {
    let name = tag.text("fullname");
    if name.is_empty() {
        tag.text("name")
    } else {
        name
    }
}

fn was_cancelled(tag: &StartTag) -> bool {
    tag.word("label") == "cancelled" || tag.word("result") == "cancelled"
}

fn outcome(tag: &StartTag) -> Option<TestOutcome> {
    if tag.word("label") == "invalid" {
        return Some(TestOutcome::Failed);
    }
    // Unity adds the place of the result, as in `Skipped:Ignored` and `Failed(Child)`.
    let result = tag.word("result");
    match result.split([':', '(']).next()? {
        "" => outcome_before_2_5(tag),
        "passed" | "success" | "warning" => Some(TestOutcome::Passed),
        "skipped" | "ignored" | "inconclusive" | "explicit" => Some(TestOutcome::Skipped),
        _ => Some(TestOutcome::Failed),
    }
}

fn outcome_before_2_5(tag: &StartTag) -> Option<TestOutcome> {
    if tag.word("executed") == "false" {
        return Some(TestOutcome::Skipped);
    }
    match tag.word("success").as_str() {
        "" => None,
        "true" => Some(TestOutcome::Passed),
        _ => Some(TestOutcome::Failed),
    }
}
