//! The XML of xUnit.net 2 and 3.

use super::error::ReportError;
use super::tag::StartTag;
use super::tally::Tally;
use super::xml_document::XmlDocument;
use crate::ecosystem::output::report::TestReport;
use crate::model::receipt::TestOutcome;

pub(super) const NAME: &str = "xunit";

#[derive(Default)]
pub(super) struct XunitDocument {
    tally: Tally,
    declared_tests: u64,
}

impl XmlDocument for XunitDocument {
    fn open(&mut self, tag: &StartTag) {
        match tag.element {
            "assembly" => {
                self.declared_tests += tag.sum(&["total"]);
                self.tally.admits_failure |= tag.sum(&["failed", "errors"]) > 0;
            }
            "test" => {
                let outcome = match tag.word("result").as_str() {
                    "pass" => TestOutcome::Passed,
                    "skip" | "notrun" => TestOutcome::Skipped,
                    _ => TestOutcome::Failed,
                };
                self.tally.results.add(&tag.text("name"), outcome);
            }
            // A failure outside any test, such as in the clean-up of a fixture.
            "error" => self.tally.admits_failure = true,
            _ => {}
        }
    }

    fn close(&mut self, _element: &str) {}

    fn finish(mut self: Box<Self>) -> Result<TestReport, ReportError> {
        self.tally.unfinished = self.declared_tests > self.tally.results.counts.total();
        Ok(self.tally.report(NAME))
    }
}
