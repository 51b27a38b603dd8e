//! CTRF, the Common Test Report Format. Its tests are counted as they are read, and not kept.

use super::error::ReportError;
use super::piece_limit::PieceLimit;
use super::tally::Tally;
use crate::ecosystem::output::report::TestReport;
use crate::ecosystem::output::results::Results;
use crate::model::receipt::TestOutcome;
use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use std::fmt;
use std::io::BufRead;

pub(super) const NAME: &str = "ctrf";

#[derive(Deserialize)]
#[serde(expecting = "an object with `results`")]
struct CtrfFile {
    results: CtrfResults,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with `summary` and `tests`")]
struct CtrfResults {
    summary: CtrfSummary,
    #[serde(deserialize_with = "count_tests")]
    tests: Results,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CtrfSummary {
    tests: u32,
    failed: u32,
}

/// Its suite is left out of its name, since some producers put a path or an id there.
#[derive(Deserialize)]
struct CtrfTest {
    name: String,
    status: CtrfStatus,
    retries: Option<u64>,
    flaky: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum CtrfStatus {
    Passed,
    Failed,
    Skipped,
    Pending,
    Other,
}

pub(super) fn read(text: impl BufRead) -> Result<TestReport, ReportError> {
    let file: CtrfFile =
        serde_json::from_reader(PieceLimit::new(text)).map_err(ReportError::from_json)?;
    let CtrfResults { summary, tests } = file.results;
    let tally = Tally {
        admits_failure: summary.failed > 0,
        unfinished: u64::from(summary.tests) > tests.counts.total(),
        results: tests,
    };
    Ok(tally.report(NAME))
}

fn count_tests<'de, D: Deserializer<'de>>(tests: D) -> Result<Results, D::Error> {
    tests.deserialize_seq(TestCounter)
}

struct TestCounter;

impl<'de> Visitor<'de> for TestCounter {
    type Value = Results;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list of tests")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut tests: A) -> Result<Results, A::Error> {
        let mut results = Results::default();
        while let Some(test) = tests.next_element::<CtrfTest>()? {
            let outcome = match test.status {
                CtrfStatus::Passed => TestOutcome::Passed,
                CtrfStatus::Failed => TestOutcome::Failed,
                CtrfStatus::Skipped | CtrfStatus::Pending | CtrfStatus::Other => {
                    TestOutcome::Skipped
                }
            };
            results.add(&test.name, outcome);

            let was_retried = test.flaky == Some(true) || test.retries.unwrap_or(0) > 0;
            if was_retried && outcome == TestOutcome::Passed {
                results.name_retried(&test.name);
            }
        }
        Ok(results)
    }
}
