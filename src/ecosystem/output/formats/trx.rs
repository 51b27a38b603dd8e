//! TRX, which `dotnet test` and Visual Studio write.

use super::error::ReportError;
use super::tag::StartTag;
use super::tally::Tally;
use super::xml_document::XmlDocument;
use crate::ecosystem::output::report::TestReport;
use crate::ecosystem::output::results::{MAX_NAMES_BYTES, Results, stored_size};
use crate::model::receipt::TestOutcome;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

pub(super) const NAME: &str = "trx";

/// The hash of a test's id, which takes less room than the id.
type TestId = u64;

#[derive(Default)]
pub(super) struct TrxDocument {
    tally: Tally,
    /// Innermost last.
    open: Vec<OpenElement>,
    /// The test of each named result.
    ids: Vec<TestId>,
    /// Definitions can come before the results or after them.
    classes: HashMap<TestId, String>,
    classes_bytes: usize,
    /// Includes the results that only hold others.
    results_seen: u64,
    declared_results: u64,
    /// CppUnit's files have the same root.
    has_trx_section: bool,
}

enum OpenElement {
    ResultList,
    Result(TestResult),
    Definition(TestId),
    Other,
}

struct TestResult {
    id: TestId,
    name: String,
    outcome: TestOutcome,
    /// The rows of a data-driven test are counted in its place, as `dotnet test` counts them.
    has_rows: bool,
}

impl XmlDocument for TrxDocument {
    fn open(&mut self, tag: &StartTag) {
        let element = match (tag.element, self.open.last_mut()) {
            (_, Some(OpenElement::ResultList)) => self.open_result(tag),
            ("Results" | "InnerResults", _) => {
                self.has_trx_section = true;
                OpenElement::ResultList
            }
            ("UnitTest", _) => OpenElement::Definition(test_id(tag, "id")),
            ("TestMethod", Some(&mut OpenElement::Definition(id))) => {
                self.note_class(id, &tag.text("className"));
                OpenElement::Other
            }
            _ => {
                self.read_summary(tag);
                OpenElement::Other
            }
        };
        self.open.push(element);
    }

    fn close(&mut self, _element: &str) {
        let Some(OpenElement::Result(result)) = self.open.pop() else {
            return;
        };
        if result.has_rows {
            self.tally.admits_failure |= result.outcome == TestOutcome::Failed;
            return;
        }
        self.tally.results.add(&result.name, result.outcome);
        self.ids.resize(self.tally.results.named.len(), result.id);
    }

    fn finish(mut self: Box<Self>) -> Result<TestReport, ReportError> {
        if !self.has_trx_section {
            return Err(ReportError::OtherFormat(
                "CppUnit's XML or an empty <TestRun>",
            ));
        }
        self.tally.unfinished |= self.declared_results > self.results_seen;
        if self.tally.results.is_fully_named() && self.classes_bytes < MAX_NAMES_BYTES {
            self.tally.results = self.with_class_names();
        }
        Ok(self.tally.report(NAME))
    }
}

impl TrxDocument {
    fn open_result(&mut self, tag: &StartTag) -> OpenElement {
        self.results_seen += 1;
        if let [.., OpenElement::Result(parent), _] = self.open.as_mut_slice() {
            parent.has_rows = true;
        }

        let word = tag.word("outcome");
        self.tally.unfinished |= is_cut_short(&word);
        let outcome = match word.as_str() {
            "passed" | "passedbutrunaborted" | "completed" | "warning" => TestOutcome::Passed,
            "notexecuted" | "inconclusive" => TestOutcome::Skipped,
            other if is_cut_short(other) => TestOutcome::Skipped,
            // "Error" is the default, and is often left out.
            _ => TestOutcome::Failed,
        };
        OpenElement::Result(TestResult {
            id: test_id(tag, "testId"),
            name: tag.text("testName"),
            outcome,
            has_rows: false,
        })
    }

    /// Reads what is said of the run as a whole, such as that the test host crashed.
    fn read_summary(&mut self, tag: &StartTag) {
        let tally = &mut self.tally;
        match tag.element {
            "ResultSummary" | "RunInfo" => {
                self.has_trx_section = true;
                let word = tag.word("outcome");
                tally.admits_failure |= matches!(word.as_str(), "failed" | "error" | "notrunnable");
                tally.unfinished |= is_cut_short(&word) || word == "timeout";
            }
            "Counters" => {
                self.declared_results += tag.sum(&["total"]);
                tally.admits_failure |= tag.sum(&["failed", "error", "timeout", "notRunnable"]) > 0;
                tally.unfinished |=
                    tag.sum(&["aborted", "passedButRunAborted", "disconnected"]) > 0;
            }
            _ => {}
        }
    }

    /// Old files give the class's assembly too, after a comma.
    fn note_class(&mut self, id: TestId, class: &str) {
        let class = class.split_once(", ").map_or(class, |(class, _)| class);
        self.classes_bytes += stored_size(class);
        if self.classes_bytes < MAX_NAMES_BYTES {
            self.classes.insert(id, class.to_owned());
        }
    }

    /// MSTest and NUnit name a result by its method alone.
    fn with_class_names(&self) -> Results {
        let mut results = Results::default();
        for ((name, outcome), id) in self.tally.results.named.iter().zip(&self.ids) {
            match self.classes.get(id) {
                Some(class) if !name.starts_with(class) => {
                    results.add(&format!("{class}.{name}"), *outcome);
                }
                _ => results.add(name, *outcome),
            }
        }
        results
    }
}

fn is_cut_short(outcome: &str) -> bool {
    matches!(
        outcome,
        "aborted" | "passedbutrunaborted" | "disconnected" | "inprogress" | "pending"
    )
}

fn test_id(tag: &StartTag, key: &str) -> TestId {
    let mut hasher = DefaultHasher::new();
    tag.word(key).hash(&mut hasher);
    hasher.finish()
}
